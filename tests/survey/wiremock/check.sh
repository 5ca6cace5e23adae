#!/bin/sh
# It starts again with the stubs that it has saved, and has the one that it acknowledged.
served=
if [ -n "$(ls mappings)" ]; then
    served=$(restarted.sh curl --disable --silent --noproxy '*' http://127.0.0.1:18080/1) || exit
fi
all-stored.sh echo "$served"
