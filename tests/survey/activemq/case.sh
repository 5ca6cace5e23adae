# shellcheck shell=bash
fetch() { service_from_debian activemq; from_debian default-jre-headless; }

explore() {
    expect pass --client './client.sh put' --copy activemq.xml --check 'all-stored.sh restarted.sh ./client.sh list'
}
