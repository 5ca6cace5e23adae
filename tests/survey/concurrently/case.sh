# shellcheck shell=bash
fetch() { from_npm concurrently 9.2.5; from_debian procps; }

run() { "$@" concurrently 'sleep infinity' 'sleep infinity'; }

explore() { expect 'never ends|still running'; }

# It lists the children of each command, and then signals them. One that starts in between stays, and
# keeps the command's output open.
confirm() {
    slowed --seccomp-bpf --trace=rt_sigaction,vfork,kill \
        --inject=vfork:delay_enter=5s --inject=kill:delay_enter=8s:when=1
    await has_called vfork
    await has_called 'rt_sigaction(SIGHUP, {sa_handler=0x'
    terminate
    await has_called 'killed by SIGTERM'
    outlives_term
    confirmed 'it never ends'
}
