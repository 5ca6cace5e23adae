# shellcheck shell=bash
fetch() { service_from_debian jetty9; from_debian default-jre-headless; }

prepare() {
    mkdir logs
    make_pages webapps/ROOT
}

run() { "$@" small-java.sh -Djetty.home=/usr/share/jetty9 -jar /usr/share/jetty9/start.jar; }

explore() { expect pass --after 'Server:main: Started' --client two-pages.sh --check 'all-stored.sh logged.sh'; }
