#!/bin/sh
# Cargo runs rustc through this, so that the project's own flags stay as they are. Build scripts and
# macros get no --target, and are left alone.
for argument in "$@"; do
    if [ "$argument" = --target ]; then
        exec "$@" '-Cpasses=tsan-module function(tsan)' \
            -Cllvm-args=-tsan-instrument-func-entry-exit=0 \
            -Cforce-frame-pointers=yes -Cforce-unwind-tables=yes \
            -Cdebuginfo=1 -Csplit-debuginfo=off -Cstrip=none
    fi
done
exec "$@"
