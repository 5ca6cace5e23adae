# shellcheck shell=bash
fetch() { need_debian patch; }

prepare() {
    mkdir data
    echo old >data/notes.txt
    printf '%s\n' '--- data/notes.txt' '+++ data/notes.txt' '@@ -1 +1 @@' -old +new >change.diff
    record_files
}

run() { "$@" patch --strip 0 --input change.diff; }

explore() { expect pass --copy data --check whole.sh; }
