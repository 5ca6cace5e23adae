#!/bin/sh
for id in 1 2 3; do
    printf 'put 0 0 60 1\r\n%s\r\nquit\r\n' "$id" | nc 127.0.0.1 18080 | grep -q INSERTED || exit
    echo "ack $id"
done
