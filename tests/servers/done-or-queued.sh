#!/bin/sh
# Prints the jobs that a worker has done, and those that Redis still has for the next worker.
[ ! -e store ] || cat store
redis-cli -e -p 16379 LRANGE jobs 0 -1
