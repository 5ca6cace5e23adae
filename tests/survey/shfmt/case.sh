# shellcheck shell=bash
fetch() { need_debian shfmt; }

prepare() {
    mkdir data
    echo 'echo   one' >data/script
    record_files
}

run() { "$@" shfmt --write data/script; }

explore() { expect pass --copy data --check whole.sh; }
