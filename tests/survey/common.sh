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

cases=$checkout/tests/survey
work=${CARGO_TARGET_DIR:-$checkout/target}/survey
packages=$tools/survey
name=
# A version manager's shim would be explored too.
PATH=$cases:$checkout/tests/servers:$(dirname "$(command -v cargo)"):/usr/bin:/usr/sbin:$PATH

# shellcheck source=tests/survey/packages.sh
. "$cases/packages.sh"
# shellcheck source=tests/survey/confirm.sh
. "$cases/confirm.sh"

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

# expect VERDICT OPTION...: VERDICT is `pass`, or a pattern that the report of a violation has. With `pass or `
# before it, the violation may be missed. Set `variant` for a program's second search.
expect() {
    local status=0 verdict report=$work/$name${variant:+-$variant}.txt
    run "$CURFEW" explore --level processes ${JOBS:+--jobs "$JOBS"} "${@:2}" -- >"$report" 2>&1 || status=$?
    # A failure before any signal would be the fault of our own scripts.
    if [[ $1 = pass* && $status = 0 ]]; then
        verdict=pass
    elif [[ $1 != pass && $status = 1 && $(<"$report") =~ $'\nAfter '.*(${1#pass or }) ]]; then
        verdict=${BASH_REMATCH[1]}
    else
        cat "$report" >&2
        fail "expected \"$1\", and got status $status"
    fi
    echo "$name: $verdict, $(grep -oPm1 'sampled, \K[0-9,]+ \w+' "$report")"
}

# make_pages FOLDER: for two-pages.sh.
make_pages() {
    mkdir -p "$1"
    echo 'ack 1' >"$1/1.txt"
    echo 'ack 2' >"$1/2.txt"
}
