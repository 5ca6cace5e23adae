# shellcheck shell=bash
fetch() { need_debian libimage-exiftool-perl; }

prepare() {
    mkdir data
    exiftool -quiet -out data/photo.xmp -Title=old
    record_files
}

run() { "$@" exiftool -Title=new data/photo.xmp; }

explore() { expect pass --signal INT --copy data --check whole.sh; }
