# shellcheck shell=bash
fetch() { service_from_debian supervisor; }

run() { "$@" supervisord --configuration supervisord.conf; }

explore() { expect pass --check 'gone.sh supervisord.pid'; }
