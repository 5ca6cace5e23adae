#!/usr/bin/env bash
# Over STOMP, `put` sends one lasting message to a queue, and `list` prints those that it has.
exec 3<>/dev/tcp/127.0.0.1/18080 || exit
printf 'CONNECT\n\n\0' >&3
read -r -d '' _ <&3 || exit
if [ "$1" = put ]; then
    printf 'SEND\ndestination:/queue/orders\npersistent:true\nreceipt:1\n\n1\0' >&3
    read -r -d '' frame <&3 && [[ $frame = *RECEIPT* ]] && echo 'ack 1'
else
    printf 'SUBSCRIBE\ndestination:/queue/orders\n\n\0' >&3
    ! read -r -t 5 -d '' frame <&3 || echo "${frame##*$'\n'}"
fi
