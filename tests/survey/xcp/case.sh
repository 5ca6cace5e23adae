# shellcheck shell=bash
fetch() { from_conda xcp 0.24.2; }

prepare() {
    mkdir data
    seq 1000 >data/source
    record_files
}

run() { "$@" xcp --no-progress data/source data/copy; }

explore() { expect 'is torn' --copy data --check whole.sh; }

# It handles no signal. The copy has its full size by then, and holds only zeros.
confirm() {
    slowed --inject=ftruncate:delay_exit=3s
    await has_called ftruncate
    stop
    finds 'is torn' whole.sh
}
