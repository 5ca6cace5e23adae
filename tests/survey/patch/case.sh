# shellcheck shell=bash
fetch() { from_debian patch; }

prepare() {
    mkdir data
    echo old >data/notes.txt
    printf '%s\n' '--- data/notes.txt' '+++ data/notes.txt' '@@ -1 +1 @@' -old +new >change.diff
    record_files
}

run() { "$@" patch --strip 0 --input change.diff; }

explore() { expect 'is left behind' --copy data --check whole.sh; }

# Its handler knows of the temporary file only once `openat` has returned.
confirm() {
    slowed --inject=openat:delay_exit=1s
    await has_called 'notes.txt.o.*O_EXCL'
    stop
    finds 'is left behind' whole.sh
}
