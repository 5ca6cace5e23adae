# shellcheck shell=bash
# Sourced by ci/survey, from the root. Each NAME/case.sh defines these functions:
#
#   fetch          installs the program
#   prepare        makes the files that it starts with, in a fresh copy of its folder (optional)
#   run PREFIX...  runs the program's command behind PREFIX
#   explore        calls `expect`
#   confirm        shows the finding without curfew (only if there is one)

# shellcheck source=ci/tools.sh
. ci/tools.sh

root=$PWD
cases=$root/tests/survey
work=${CARGO_TARGET_DIR:-$root/target}/survey
packages=$tools/survey
name=
# A version manager's shim would be explored too.
PATH=$cases:$root/tests/servers:$(dirname "$(command -v cargo)"):/usr/bin:/usr/sbin:$PATH

need_debian() {
    dpkg -s "$@" >/dev/null 2>&1 || apt-get -qq install --no-install-recommends "$@"
}

# from_conda NAME VERSION
from_conda() {
    PATH=$packages/$1-$2/bin:$PATH
    [ -d "$packages/$1-$2/bin" ] || micromamba create --quiet --yes --prefix "$packages/$1-$2" -c conda-forge "$1=$2"
}

# from_crate NAME VERSION CARGO_ARGUMENT...
from_crate() {
    PATH=$packages/$1-$2/bin:$PATH
    [ -d "$packages/$1-$2/bin" ] || CARGO_PROFILE_DEV_DEBUG=line-tables-only cargo install --quiet --debug --locked \
        --target-dir "$packages/target" --root "$packages/$1-$2" "$1@$2" "${@:3}"
}

# from_npm NAME VERSION: also sets PACKAGE to its folder.
from_npm() {
    export PACKAGE=$packages/$1-$2/node_modules/$1
    PATH=$packages/$1-$2/node_modules/.bin:$PATH
    [ -d "$PACKAGE" ] || npm install --silent --ignore-scripts --prefix "$packages/$1-$2" "$1@$2"
}

prepare() { :; }

run() { "$@" ./start.sh; }

# Changes to a new copy of the program's folder.
start_afresh() {
    mkdir -p "$work"
    cd "$work" || return
    rm -rf "$name"
    cp -r "$cases/$name" .
    cd "$name" || return
    prepare
}

# Records the files in `data` as they are before and after a whole run, for whole.sh.
record_files() {
    export BEFORE AFTER
    BEFORE=$(find data -type f -exec cksum {} +)
    cp -a data data.saved
    run >/dev/null
    AFTER=$(find data -type f -exec cksum {} +)
    rm -r data
    mv data.saved data
}

fail() {
    echo "$name: $1" >&2
    exit 1
}

# expect VERDICT OPTION...: VERDICT is `pass`, or words that the report of a violation has.
expect() {
    local status=0 report=$work/$name.txt
    run "$CURFEW" explore --level processes ${JOBS:+--jobs "$JOBS"} "${@:2}" -- >"$report" 2>&1 || status=$?
    if [[ $1 = pass && $status = 0 ]] || { [ "$status" = 1 ] && grep --quiet --fixed-strings "$1" "$report"; }; then
        echo "$name: $1, $(grep -oPm1 'sampled, \K[0-9,]+ \w+' "$report")"
    else
        cat "$report" >&2
        fail "expected \"$1\", and got status $status"
    fi
}

# make_pages FOLDER: for two-pages.sh.
make_pages() {
    mkdir -p "$1"
    echo 'ack 1' >"$1/1.txt"
    echo 'ack 2' >"$1/2.txt"
}

# use_jdbc JAR...: puts these jars of Debian's and the class Orders on the class path.
use_jdbc() {
    need_debian default-jdk-headless
    javac -Xlint:all -Werror -d "$work/classes" "$cases/Orders.java"
    export CLASSPATH
    CLASSPATH=$work/classes$(printf ':/usr/share/java/%s.jar' "$@")
}
