# shellcheck shell=bash
fetch() { from_debian make; }

prepare() {
    mkdir data
    record_files
}

run() { "$@" make; }

explore() { expect 'is torn' --copy data --check whole.sh; }

# It looks for a half-made target before it waits for the recipe, which can still make one.
confirm() {
    slowed --trace-path=data/target --inject=openat:delay_enter=3s
    await has_called openat
    stop
    finds 'is torn' whole.sh
}
