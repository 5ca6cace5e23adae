#!/bin/sh
for id in 1 2; do
    curl --disable --silent --fail --noproxy '*' --output /dev/null --json "{\"id\": $id}" \
        http://127.0.0.1:18080/orders || exit
    echo "ack $id"
done
