# shellcheck shell=bash
fetch() { service_from_debian mosquitto mosquitto-clients; }

explore() {
    expect 'still running' --after running --client ./client.sh --copy mosquitto.conf \
        --check 'gone.sh mosquitto.pid && all-stored.sh restarted.sh ./stored.sh'
}

# It prints "running", and then sets the flag that its handler clears.
confirm() {
    slowed --inject=write:delay_exit=1s
    await has_said running
    loses_term
}
