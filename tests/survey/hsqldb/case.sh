# shellcheck shell=bash
fetch() { from_debian libhsqldb-java; use_jdbc hsqldb; }

prepare() { small-java.sh Orders create 'jdbc:hsqldb:file:data/db;shutdown=true'; }

run() { "$@" small-java.sh org.hsqldb.server.Server --address 127.0.0.1 --port 18080 --database.0 file:data/db; }

explore() {
    expect 'is lost' --after 'is online' --client 'small-java.sh Orders put jdbc:hsqldb:hsql://127.0.0.1:18080' --copy data \
        --check 'all-stored.sh small-java.sh Orders list "jdbc:hsqldb:file:data/db;hsqldb.lock_file=false"'
}

# By default it answers a commit before it has written its log, and it has no hook that would write that.
confirm() {
    slowed --seccomp-bpf --trace=write --trace-path="$PWD/data/db.log" --inject=write:delay_enter=5s
    await has_said 'is online'
    small-java.sh Orders put jdbc:hsqldb:hsql://127.0.0.1:18080 >>said &
    await has_said 'ack 2'
    stop
    finds 'is lost' all-stored.sh small-java.sh Orders list 'jdbc:hsqldb:file:data/db;hsqldb.lock_file=false'
}
