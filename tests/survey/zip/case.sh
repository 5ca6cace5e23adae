# shellcheck shell=bash
fetch() { from_debian zip; }

prepare() {
    mkdir data
    echo one | tee one >two
    zip -q -X data/archive.zip one
    record_files
}

run() { "$@" zip -q -X data/archive.zip two; }

explore() { expect 'is lost|is left behind' --copy data --check whole.sh; }

# It removes the old archive before it renames the new one, which a signal leaves under its temporary name.
confirm() {
    slowed --inject=unlink:delay_exit=3s:when=1
    await test ! -e data/archive.zip
    stop
    finds 'archive.zip is lost' whole.sh
}
