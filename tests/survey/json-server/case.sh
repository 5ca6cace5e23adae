# shellcheck shell=bash
fetch() { from_npm json-server 0.17.4; }

prepare() { echo '{"orders": []}' >db.json; }

run() { "$@" json-server --quiet --host 127.0.0.1 --port 18080 db.json; }

explore() { expect 'is lost' --client ./client.sh --copy db.json --check 'all-stored.sh ./stored.sh'; }

# It answers before it has saved, and handles no signal.
confirm() {
    slowed --seccomp-bpf --trace=rename --inject=rename:delay_enter=5s
    await nc -z 127.0.0.1 18080
    ./client.sh >>said
    stop
    finds 'is lost' all-stored.sh ./stored.sh
}
