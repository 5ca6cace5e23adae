#!/bin/sh
# The next rotation works, and every line is then in some log.
logrotate --force --state data/state logrotate.conf 2>&1 || exit
for line in one two; do
    zcat --force data/app.log* 2>&1 | grep -qx "$line" || { echo "$line is lost" && exit 1; }
done
