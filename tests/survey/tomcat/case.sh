# shellcheck shell=bash
fetch() { need_debian tomcat10-user; }

prepare() {
    export CATALINA_BASE=$PWD JAVA_OPTS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData'
    mkdir logs temp
    cp /usr/share/tomcat10/skel/conf/{catalina.properties,logging.properties,web.xml} conf
    make_pages webapps/ROOT
}

run() { "$@" /usr/share/tomcat10/bin/catalina.sh run; }

explore() { expect pass --after 'Server startup' --client two-pages.sh --check 'all-stored.sh logged.sh'; }
