# shellcheck shell=bash
fetch() { need_debian make; }

prepare() {
    mkdir data
    record_files
}

run() { "$@" make; }

explore() { expect pass --copy data --check whole.sh; }
