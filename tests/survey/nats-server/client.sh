#!/usr/bin/env bash
# `put` publishes two orders to a stream, and `list` prints those that it has.
exec 3<>/dev/tcp/127.0.0.1/18080 || exit
printf 'CONNECT {"verbose":false}\r\nSUB answers 1\r\n' >&3

# request SUBJECT BODY: fails unless an answer comes that is no error.
request() {
    local line
    printf 'PUB %s answers %s\r\n%s\r\n' "$1" "${#2}" "$2" >&3
    while read -r -t 5 line <&3; do
        [[ $line = '{'* ]] || continue
        [[ $line != *'"error"'* ]]
        return
    done
    return 1
}

if [ "$1" = put ]; then
    request "\$JS.API.STREAM.CREATE.orders" '{"name":"orders"}' || exit
    for id in 1 2; do request orders "$id" && echo "ack $id"; done
else
    for id in 1 2; do ! request "\$JS.API.STREAM.MSG.GET.orders" "{\"seq\":$id}" || echo "$id"; done
fi
