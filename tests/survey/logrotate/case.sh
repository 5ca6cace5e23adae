# shellcheck shell=bash
fetch() { service_from_debian logrotate; }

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

explore() { expect 'is lost' --copy data --check ./check.sh; }

# It handles no signal, and its next run puts the empty log over the one that it had not yet compressed.
confirm() {
    slowed --inject=rename:delay_exit=2s
    await test -e data/app.log.1
    stop
    echo three >data/app.log
    finds 'two is lost' ./check.sh
}
