#!/bin/sh
# Passes if the next import could start, and this one stored what it reported.
if [ -e import.lock ]; then
    echo 'import.lock is left behind, so no import can start'
    exit 1
fi
exec ../all-stored.sh
