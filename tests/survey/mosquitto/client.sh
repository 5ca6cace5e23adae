#!/bin/sh
for id in 1 2; do
    mosquitto_pub -h 127.0.0.1 -p 18080 --qos 1 --retain --topic "orders/$id" --message "$id" || exit
    echo "ack $id"
done
