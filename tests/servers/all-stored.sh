#!/bin/sh
# Passes if the ID of each "ack ID" on standard input is stored.
#
#   all-stored.sh              the file `store` has the stored IDs, one a line
#   all-stored.sh COMMAND...   COMMAND prints them
acknowledged=$(sed -n 's/^ack \([0-9][0-9]*\)$/\1/p')
# Until something is acknowledged, there need not even be a store.
[ -n "$acknowledged" ] || exit 0

[ $# -gt 0 ] || set -- cat store
stored=$("$@")
status=$?
for id in $acknowledged; do
    if ! echo "$stored" | grep -qx "$id"; then
        echo "$id was acknowledged, and is lost"
        status=1
    fi
done
exit "$status"
