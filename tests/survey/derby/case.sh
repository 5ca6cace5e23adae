# shellcheck shell=bash
fetch() { from_debian libderby-java libderbyclient-java; use_jdbc derby derbynet derbyclient; }

prepare() { small-java.sh Orders create 'jdbc:derby:data;create=true' && rm derby.log; }

run() { "$@" small-java.sh org.apache.derby.drda.NetworkServerControl start -h 127.0.0.1 -p 18080 -noSecurityManager; }

explore() {
    expect pass --after 'ready to accept' --client 'small-java.sh Orders put jdbc:derby://127.0.0.1:18080/data' \
        --copy data --check 'all-stored.sh small-java.sh Orders list jdbc:derby:data'
}
