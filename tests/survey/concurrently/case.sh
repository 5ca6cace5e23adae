# shellcheck shell=bash
fetch() { from_npm concurrently 9.2.5 && need_debian procps; }

run() { "$@" concurrently 'sleep infinity' 'sleep infinity'; }

explore() { expect pass; }
