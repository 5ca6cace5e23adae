#!/bin/sh
printf '%s\r\n' 'peek 1' 'peek 2' 'peek 3' quit | nc 127.0.0.1 18080 | tr -d '\r'
