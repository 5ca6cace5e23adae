#!/bin/sh
# Gets the pages 1.txt and 2.txt, each of which says "ack ID".
exec curl --disable --no-buffer --silent --fail --noproxy '*' 'http://127.0.0.1:18080/[1-2].txt'
