# shellcheck shell=bash
fetch() { service_from_debian rsync; }

prepare() {
    mkdir data source
    echo one >source/one
    record_files
}

run() { "$@" rsync --archive source/ data; }

explore() { expect 'is left behind' --copy data --check whole.sh; }

# Its receiver knows of the temporary file only some calls after it has made that.
confirm() {
    slowed --inject=fchmod:delay_exit=3s
    await has_called fchmod
    stop
    sleep 5
    finds 'is left behind' whole.sh
}
