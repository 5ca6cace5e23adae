# shellcheck shell=bash
fetch() { from_crate kibi 0.3.3; }

prepare() {
    mkdir data
    echo 'a line' >data/notes.txt
}

run() { "$@" kibi data/notes.txt; }

explore() { expect pass --copy data --check 'grep -qx "a line" data/notes.txt'; }
