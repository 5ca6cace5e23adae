#!/bin/sh
# Passes if each report that the server began, with "ack ID", also reached its "end ID".
output=$(cat)
ended=$(echo "$output" | sed -n 's/^end //p')
echo "$output" | ../all-stored.sh echo "$ended"
