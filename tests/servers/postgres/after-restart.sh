#!/bin/sh
# Prints the orders that PostgreSQL has when it starts again. Fails if it would need recovery.
if ! ../postgres-tool.sh pg_controldata "$BUILD/cluster.copy" | grep -q 'cluster state: *shut down$'; then
    echo 'the cluster was not shut down cleanly' >&2
    exit 1
fi
# With a single user it needs no port, and there is no start to wait for.
echo 'SELECT id FROM orders' |
    ../postgres-tool.sh postgres --single -D "$BUILD/cluster.copy" -c log_min_messages=fatal \
        -c log_checkpoints=off postgres |
    sed -n 's/.* id = "\([0-9]*\)".*/\1/p'
