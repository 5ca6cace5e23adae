# shellcheck shell=bash
fetch() { from_conda sd 1.0.0; }

prepare() {
    mkdir data
    echo 'an old line' >data/notes.txt
    record_files
}

run() { "$@" sd old new data/notes.txt; }

explore() { expect pass --copy data --check whole.sh; }
