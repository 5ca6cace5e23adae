# shellcheck shell=bash
fetch() { from_debian libzookeeper-java python3-kazoo default-jre-headless; }

explore() {
    expect pass --client './client.py put' --copy zoo.cfg --check 'all-stored.sh restarted.sh ./client.py list'
}
