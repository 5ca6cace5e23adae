#!/bin/sh
# Sets up the environment of a server that is itself correct, and starts it.
export PYTHONDONTWRITEBYTECODE=1
echo 'starting the server'
if [ "$1" = fixed ]; then
    exec python3 ../py_torn/server.py fixed
else
    python3 ../py_torn/server.py fixed
fi
