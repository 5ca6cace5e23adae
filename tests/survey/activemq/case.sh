# shellcheck shell=bash
fetch() { need_debian activemq; }

explore() {
    expect pass --client './client.sh put' --copy activemq.xml --check 'all-stored.sh restarted.sh ./client.sh list'
}
