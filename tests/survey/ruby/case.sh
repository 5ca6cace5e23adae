# shellcheck shell=bash
fetch() { from_debian ruby; }

run() { "$@" ruby -e sleep; }

explore() { expect 'never ends'; }

# A TERM that comes while the interpreter installs its handlers is not acted on.
confirm() {
    slowed --inject=rt_sigaction:delay_exit=300ms
    await has_called 'rt_sigaction(SIGTERM, {sa_handler=0x'
    loses_term
}
