# shellcheck shell=bash
fetch() { need_debian mosquitto mosquitto-clients; }

explore() {
    expect pass --after running --client ./client.sh --copy mosquitto.conf \
        --check 'gone.sh mosquitto.pid && all-stored.sh restarted.sh ./stored.sh'
}
