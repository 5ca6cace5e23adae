# shellcheck shell=bash
fetch() { need_debian supervisor; }

run() { "$@" supervisord --configuration supervisord.conf; }

explore() { expect pass --check 'gone.sh supervisord.pid'; }
