# shellcheck shell=bash
fetch() { from_debian libimage-exiftool-perl; }

prepare() {
    mkdir data
    exiftool -quiet -out data/photo.xmp -Title=old
    record_files
}

run() { "$@" exiftool -Title=new data/photo.xmp; }

explore() { expect 'failing status' --signal INT --copy data --check whole.sh; }

# Its handler exits with 1.
confirm() {
    slowed --inject=chmod:delay_exit=3s
    await has_called chmod
    fails_at INT
}
