# shellcheck shell=bash
fetch() { from_debian puma; }

run() { "$@" puma --bind tcp://127.0.0.1:18080 --workers 2 --pidfile puma.pid; }

explore() { expect 'is left behind' --after 'Use Ctrl-C' --client three-orders.sh --check 'gone.sh puma.pid && all-stored.sh'; }

# It makes the file before it registers the block that would remove it.
confirm() {
    slowed --trace-path=puma.pid --trace-path="$PWD/puma.pid" --inject=write:delay_exit=3s
    await test -s puma.pid
    stop
    finds 'is left behind' gone.sh puma.pid
}
