# shellcheck shell=bash
fetch() { need_debian puma; }

run() { "$@" puma --bind tcp://127.0.0.1:18080 --workers 2 --pidfile puma.pid; }

explore() { expect pass --after 'Use Ctrl-C' --client three-orders.sh --check 'gone.sh puma.pid && all-stored.sh'; }
