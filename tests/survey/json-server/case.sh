# shellcheck shell=bash
fetch() { from_npm json-server 0.17.4; }

prepare() { echo '{"orders": []}' >db.json; }

run() { "$@" json-server --quiet --host 127.0.0.1 --port 18080 db.json; }

explore() { expect pass --client ./client.sh --copy db.json --check 'all-stored.sh ./stored.sh'; }
