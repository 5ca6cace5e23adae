#!/bin/sh
# Pushes three jobs to Redis, and prints "ack ID" for each that Redis takes.
for id in 1 2 3; do
    redis-cli -e -p 16379 RPUSH jobs "$id" >/dev/null || exit
    echo "ack $id"
done
