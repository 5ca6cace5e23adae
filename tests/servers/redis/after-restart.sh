#!/bin/sh
# Prints the jobs that Redis has when it starts again.
redis-server ./redis.conf >restart.log &
server=$!
until [ "$(redis-cli -p 16379 PING 2>&1)" = PONG ]; do
    if ! kill -0 "$server" 2>/dev/null; then
        cat restart.log >&2
        exit 1
    fi
    sleep 0.01
done
redis-cli -e -p 16379 LRANGE jobs 0 -1
redis-cli -p 16379 SHUTDOWN NOSAVE
wait "$server"
