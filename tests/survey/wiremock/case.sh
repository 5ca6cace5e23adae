# shellcheck shell=bash
fetch() { from_npm wiremock 3.13.2; from_debian default-jre-headless; }

prepare() { mkdir mappings; }

explore() { expect 'does not start again' --client ./client.sh --check ./check.sh; }

# It makes a stub's file and then fills it, and can end in between.
confirm() {
    launch
    await has_said 'server is started'
    slow_threads qtp --inject=write:delay_enter=3s
    ./client.sh >>said &
    await compgen -G 'mappings/*'
    stop
    finds 'does not start again' ./check.sh
}
