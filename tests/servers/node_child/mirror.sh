#!/bin/sh
# Copies the store as it grows. The copy's existence tells the server that this is ready.
exec tail -n +1 -f store >mirror
