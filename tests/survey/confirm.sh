# shellcheck shell=bash
# Sourced by common.sh: what it takes to show a finding without curfew.

# launch [PREFIX...]: starts the program afresh, as process `program`. Its output goes to the file `said`.
launch() {
    start_afresh
    # A job in the background would ignore INT. The session lets `clean_up` find its children.
    run exec setsid env --default-signal "$@" >>said 2>&1 </dev/null &
    program=$!
    trap clean_up EXIT
}

# slowed STRACE_OPTION...: the same under strace, which lists the calls in the file `calls`.
slowed() { launch strace --daemonize --follow-forks --output=calls "$@"; }

# slow_threads NAME STRACE_OPTION...: has strace take on only those threads whose names begin with NAME.
slow_threads() {
    local threads
    threads=$(grep --files-with-matches "^$1" "/proc/$program/task"/*/comm | cut -d/ -f5)
    strace --output=calls --attach="$threads" "${@:2}" 2>attached &
    await grep --quiet "Process ${threads##*$'\n'} attached" attached
}

clean_up() { kill -s KILL -- "-$program" 2>/dev/null || true; }

# await COMMAND...: until it succeeds.
await() {
    local end=$((SECONDS + 120))
    until "$@" >/dev/null 2>&1; do
        [ "$SECONDS" -lt "$end" ] || fail "waited in vain for: $*"
        sleep 0.02
    done
}

has_said() { grep --quiet "$1" said; }

has_called() { grep --quiet "$1" calls; }

# stop [SIGNAL]: sends it, and waits for the end. Sets `status`.
stop() {
    status=0
    kill -s "${1:-TERM}" "$program"
    wait "$program" 2>/dev/null || status=$?
}

confirmed() { echo "$name: confirmed: $1"; }

terminate() { kill "$program"; }

outlives_term() {
    terminate
    sleep 10
    kill -0 "$program" || fail 'it has ended'
}

# A second TERM ends it, so the first was lost in a window.
loses_term() {
    outlives_term
    stop
    confirmed 'it loses the first TERM'
}

# exits_at_term STATUS
exits_at_term() {
    stop
    [ "$status" = "$1" ] || fail "it ended with $status"
    confirmed "it exits with $1 after TERM"
}

# finds WORDS CHECK...: the check fails, and prints WORDS. Its input is what `said` has.
finds() {
    local printed
    ! printed=$("${@:2}" <said 2>&1) || fail 'the check passed'
    grep --quiet "$1" <<<"$printed" || fail "the check printed: $printed"
    confirmed "$(grep -m1 "$1" <<<"$printed")"
}
