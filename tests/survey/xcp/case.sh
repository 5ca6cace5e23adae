# shellcheck shell=bash
fetch() { from_conda xcp 0.24.2; }

prepare() {
    mkdir data
    seq 1000 >data/source
    record_files
}

run() { "$@" xcp --no-progress data/source data/copy; }

explore() { expect pass --copy data --check whole.sh; }
