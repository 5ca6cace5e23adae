#!/bin/sh
# Starts the server again, runs a command once that listens at port 18080, and kills the server.
#
#   restarted.sh COMMAND...
./start.sh >restart.log 2>&1 &
server=$!
until nc -z 127.0.0.1 18080; do
    if ! kill -0 "$server" 2>/dev/null; then
        echo 'The server does not start again:' >&2
        tail -n 5 restart.log >&2
        exit 1
    fi
    sleep 0.1
done
"$@"
status=$?
kill -s KILL "$server"
exit "$status"
