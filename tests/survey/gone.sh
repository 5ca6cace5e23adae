#!/bin/sh
# Passes if none of the named files exists.
for file in "$@"; do
    [ ! -e "$file" ] || { echo "$file is left behind" && exit 1; }
done
