#!/bin/sh
# Cargo runs rustc through this, so that the project's own flags stay as they are.
is_for_target='' is_executable='' name='' suffix='' folder='' previous=''
for argument in "$@"; do
    case "$previous $argument" in
        "--target "*) is_for_target=yes ;;
        "--crate-type bin" | *" --test" | "--cfg test") is_executable=yes ;;
        "--crate-name "*) name=$argument ;;
        "--out-dir "*) folder=$argument ;;
        "-C extra-filename="*) suffix=${argument#*=} ;;
    esac
    previous=$argument
done
# Build scripts and macros run in the build, and are left alone.
[ "$is_for_target" ] || exec "$@"

# The shim finds the C library's functions with the dynamic linker. No later flag undoes this one.
for argument; do
    shift
    while [ "${argument#*+crt-static}" != "$argument" ]; do
        argument=${argument%%+crt-static*}-crt-static${argument#*+crt-static}
    done
    set -- "$@" "$argument"
done
set -- "$@" '-Cpasses=tsan-module function(tsan)' \
    -Cllvm-args=-tsan-instrument-func-entry-exit=0 \
    -Cforce-frame-pointers=yes -Cforce-unwind-tables=yes \
    -Cdebuginfo=2 -Csplit-debuginfo=off -Cstrip=none
# Without a folder, Cargo only asks about the target.
[ "$is_executable" ] && [ "$folder" ] || exec "$@"

"$@" "-Clink-arg=$CURFEW_SHIM_OBJECT" || exit
# So Cargo links again for another shim, and keeps the libraries.
printf '# env-dep:CURFEW_SHIM_OBJECT=%s\n' "$CURFEW_SHIM_OBJECT" >>"$folder/$name$suffix.d"
