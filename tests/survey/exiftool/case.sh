# shellcheck shell=bash
fetch() { from_debian libimage-exiftool-perl; }

prepare() {
    mkdir data
    exiftool -quiet -out data/photo.xmp -Title=old
    record_files
}

run() { "$@" exiftool -Title=new data/photo.xmp; }

explore() { expect 'is lost' --signal INT --copy data --check whole.sh; }

# Its handler removes the new file, though the old one has been renamed to make room for that.
confirm() {
    slowed --inject=rename:delay_exit=3s
    await test -e data/photo.xmp_original
    stop INT
    finds 'is lost' whole.sh
}
