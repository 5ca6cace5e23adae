# shellcheck shell=bash
fetch() { from_debian tomcat10-user default-jre-headless; }

prepare() {
    export CATALINA_BASE=$PWD JAVA_OPTS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData'
    mkdir logs temp
    cp /usr/share/tomcat10/skel/conf/{catalina.properties,logging.properties,web.xml} conf
    make_pages webapps/ROOT
}

run() { "$@" /usr/share/tomcat10/bin/catalina.sh run; }

explore() {
    expect 'is lost' --after 'Server startup' --client two-pages.sh --check 'all-stored.sh logged.sh'
    variant=hook expect 'did not stop' --after 'Server startup' --client two-pages.sh --check ./stopped.sh
}

confirm() {
    # It closes the access log while a request that has been answered is still to be logged.
    launch
    await has_said 'Server startup'
    slow_threads http-nio --inject=write:delay_exit=4s
    two-pages.sh >>said &
    await has_said 'ack 1'
    stop
    finds 'is lost' all-stored.sh logged.sh

    # It serves, and says that it has started, before it adds its hook.
    slowed --seccomp-bpf --trace=write --inject=write:delay_exit=500ms
    await has_said 'Server startup'
    stop
    finds 'did not stop' ./stopped.sh
}
