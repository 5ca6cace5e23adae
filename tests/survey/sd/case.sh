# shellcheck shell=bash
fetch() { from_conda sd 1.0.0; }

prepare() {
    mkdir data
    echo 'an old line' >data/notes.txt
    record_files
}

run() { "$@" sd old new data/notes.txt; }

explore() { expect 'is left behind' --copy data --check whole.sh; }

# It handles no signal.
confirm() {
    slowed --inject=msync:delay_exit=3s
    await has_called msync
    stop
    finds 'is left behind' whole.sh
}
