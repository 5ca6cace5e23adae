# shellcheck shell=bash
fetch() { need_debian nats-server; }

explore() {
    expect pass --after 'Server is ready' --client './client.sh put' \
        --check 'all-stored.sh restarted.sh ./client.sh list'
}
