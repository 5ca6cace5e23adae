# shellcheck shell=bash
fetch() { service_from_debian jetty9; from_debian default-jre-headless; }

prepare() {
    mkdir logs
    make_pages webapps/ROOT
}

run() { "$@" small-java.sh -Djetty.home=/usr/share/jetty9 -jar /usr/share/jetty9/start.jar; }

# Only the kernel's scheduler decides this race, so the level `processes` meets it in some searches alone.
explore() {
    expect 'pass or is lost' --after 'Server:main: Started' --client two-pages.sh --check 'all-stored.sh logged.sh'
}

# The stop does not wait until a request that has been answered is logged.
confirm() {
    launch
    await has_said 'Server:main: Started'
    slow_threads qtp --inject=writev:delay_exit=2s --inject=futex:delay_exit=200ms
    two-pages.sh >>said &
    await has_said 'ack 1'
    stop
    finds 'is lost' all-stored.sh logged.sh
}
