#!/bin/sh
# Follows the events for as long as the server sends them, as a browser's tab does.
exec curl --disable --silent --no-buffer --noproxy '*' http://127.0.0.1:18080/events
