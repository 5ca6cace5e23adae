# shellcheck shell=bash
fetch() { from_npm concurrently 9.2.5; from_debian procps; }

run() { "$@" concurrently 'sleep infinity' 'sleep infinity'; }

explore() { expect 'failing status'; }

# It counts the commands that it has stopped as failed.
confirm() {
    slowed --seccomp-bpf --trace=rt_sigaction,pause,clock_nanosleep
    await has_called 'pause(\|clock_nanosleep('
    await has_called 'rt_sigaction(SIGHUP, {sa_handler=0x'
    fails_at TERM
}
