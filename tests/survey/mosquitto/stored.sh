#!/bin/sh
mosquitto_sub -h 127.0.0.1 -p 18080 --topic 'orders/#' -W 1 2>/dev/null
# It always ends by its time-out.
[ $? = 27 ]
