#!/bin/sh
# Sends three orders, one after the other. The server answers "ack ID" to each that it takes.
for id in 1 2 3; do
    curl --disable --silent --fail --noproxy '*' --request POST "http://127.0.0.1:18080/$id" || exit
done
