#!/bin/sh
curl --disable --silent --fail --noproxy '*' --output /dev/null http://127.0.0.1:18080/__admin/mappings \
    --json '{"persistent": true, "request": {"url": "/1"}, "response": {"body": "1"}}' && echo 'ack 1'
