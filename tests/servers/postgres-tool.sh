#!/bin/sh
# Becomes one of PostgreSQL's programs, as the cluster's owner: postgres-tool.sh NAME ARGUMENT...
tool=$BUILD/postgres-bin/$1
shift
# They complain of a current folder that they may not enter.
cd / || exit
export LC_ALL=C
if [ "$(id -u)" = 0 ]; then
    # They refuse to run as root.
    exec setpriv --reuid postgres --regid postgres --clear-groups "$tool" "$@"
fi
exec "$tool" "$@"
