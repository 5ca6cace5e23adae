# shellcheck shell=bash
fetch() { need_debian logrotate; }

prepare() {
    mkdir --mode 755 data
    echo two >data/app.log
    echo one | gzip >data/app.log.1.gz
    echo "$PWD/data/app.log {
        rotate 5
        compress
        create
    }" >logrotate.conf
    chmod 644 logrotate.conf
}

run() { "$@" logrotate --force --state data/state logrotate.conf; }

explore() { expect pass --copy data --check ./check.sh; }
