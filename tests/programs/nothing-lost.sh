#!/usr/bin/env bash
# Fails unless the input has as many lines `done ...` as lines `accepted ...`.
exec awk '/^accepted/ { a++ } /^done/ { d++ } END { if (a > d) { print a " accepted, " d + 0 " done"; exit 1 } }'
