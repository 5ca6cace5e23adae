# shellcheck shell=bash
fetch() { service_from_debian nats-server; }

explore() {
    expect 'fails with .exit 1' --after 'Server is ready' --client './client.sh put' \
        --check 'all-stored.sh restarted.sh ./client.sh list'
}

# It exits with 1 whenever TERM comes.
confirm() {
    launch
    await has_said 'Server is ready'
    exits_at_term 1
}
