# shellcheck shell=bash
# Sourced by `build` and `lint`, in this folder: which programs there are, and what each needs.

# shellcheck source=ci/tools.sh
. ../../ci/tools.sh

export BUILD=${BUILD:-$(cd ../.. && pwd)/target/servers}
export CARGO_TARGET_DIR=$BUILD/cargo CGO_ENABLED=0
mkdir -p "$BUILD"

# choose [NAME...]: sets `names` to these programs, or to all.
choose() {
    local name
    names=("$@")
    if [ $# = 0 ]; then
        names=(*/explore)
        names=("${names[@]%/explore}")
    fi
    for name in "${names[@]}"; do
        [ -x "$name/explore" ] || { echo "$0: there is no program named $name" >&2 && exit 2; }
    done
}

# language NAME: prints the extension of its source files, or nothing if it has only scripts.
language() {
    local extension
    for extension in rs go c java py js; do
        [ -z "$(find "$1" -name "*.$extension" -print -quit)" ] || echo "$extension"
    done
}

# need_debian FILE PACKAGE...: installs the packages, unless FILE exists or is on the PATH.
need_debian() {
    if [[ $1 = /* && -e $1 ]] || PATH=$PATH:/usr/sbin command -v "$1" >/dev/null; then
        return
    fi
    install_debian "${@:2}"
}

# need_compiler NAME: installs what it takes to compile it, or to run its source.
need_compiler() {
    local jar
    case $(language "$1") in
    go) need go ;;
    c) need_debian gcc gcc libc6-dev ;;
    java) need_debian javac default-jdk-headless ;;
    py) need_debian python3 python3 ;;
    js) need_debian node nodejs ;;
    esac
    case $1 in
    axum_sqlite)
        need_debian pkg-config pkg-config
        need_debian /usr/include/sqlite3.h libsqlite3-dev
        ;;
    java_race) need_debian "$(jars "$1")" libpostgresql-jdbc-java ;;
    spring_pool)
        for jar in $(jars "$1"); do
            need_debian "$jar" libhikaricp-java libpostgresql-jdbc-java libtomcat10-embed-java \
                libspring-{aop,context,expression,jdbc,transaction}-java libslf4j-java \
                libjakarta-annotation-api-java
        done
        ;;
    esac
}

# jars NAME: prints the path of each of Debian's jars that it uses.
jars() {
    [ ! -e "$1/jars" ] || sed 's|^|/usr/share/java/|' "$1/jars"
}

# compile_java NAME FOLDER OPTION...
compile_java() {
    rm -rf "$2"
    mkdir -p "$2"
    javac --release 17 -d "$2" --class-path "$2:$(jars "$1" | paste -sd :)" "${@:3}" "$1"/*.java
}
