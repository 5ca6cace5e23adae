# shellcheck shell=bash
fetch() { from_debian shfmt; }

prepare() {
    mkdir data
    echo 'echo   one' >data/script
    record_files
}

run() { "$@" shfmt --write data/script; }

explore() { expect 'is left behind' --copy data --check whole.sh; }

# It handles no signal.
confirm() {
    TMPDIR=$PWD/data slowed --inject=renameat:delay_enter=3s
    await has_called renameat
    stop
    finds 'is left behind' whole.sh
}
