# shellcheck shell=bash
fetch() { need_debian libhsqldb-java && use_jdbc hsqldb; }

prepare() { small-java.sh Orders create 'jdbc:hsqldb:file:data/db;shutdown=true'; }

run() { "$@" small-java.sh org.hsqldb.server.Server --address 127.0.0.1 --port 18080 --database.0 file:data/db; }

explore() {
    expect pass --after 'is online' --client 'small-java.sh Orders put jdbc:hsqldb:hsql://127.0.0.1:18080' --copy data \
        --check 'all-stored.sh small-java.sh Orders list "jdbc:hsqldb:file:data/db;hsqldb.lock_file=false"'
}
