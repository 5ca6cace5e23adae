# shellcheck shell=bash
fetch() { need_debian libzookeeper-java python3-kazoo; }

explore() {
    expect pass --client './client.py put' --copy zoo.cfg --check 'all-stored.sh restarted.sh ./client.py list'
}
