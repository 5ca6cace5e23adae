#!/bin/sh
# Runs one statement in PostgreSQL, and prints its rows bare.
LC_ALL=C exec "$BUILD/postgres-bin/psql" --no-psqlrc --quiet --tuples-only --no-align --command "$1" \
    'host=127.0.0.1 port=15432 user=postgres sslmode=disable gssencmode=disable'
