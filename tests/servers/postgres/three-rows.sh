#!/bin/sh
# Inserts three orders, and prints "ack ID" for each that is committed.
for id in 1 2 3; do
    ../sql.sh "INSERT INTO orders VALUES ($id)" || exit
    echo "ack $id"
done
