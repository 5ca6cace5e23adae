# shellcheck shell=bash
fetch() { from_crate funzzy 2.0.1 --bin fzz --ignore-rust-version; }

prepare() { mkdir src && touch src/main.c; }

run() { "$@" fzz; }

explore() { expect 'still alive' --after Watching --client 'echo edit >src/main.c' --check 'gone.sh control.sock'; }

# A job that it has started, and not yet noted, outlives it.
confirm() {
    slowed --inject=clone:delay_exit=3s
    await has_said Watching
    echo edit >src/main.c
    await has_called 'execve(.*"sleep", "100"'
    stop
    local job
    job=$(grep -oPm1 '^\d+(?= +execve.*\["sleep")' calls)
    sleep 1
    kill "$job" || fail 'the job has ended'
    confirmed 'its job is left behind'
}
