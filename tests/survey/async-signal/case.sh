# shellcheck shell=bash
fetch() { from_crate async-signal 0.2.15 --example print; }

run() { "$@" print; }

explore() { expect 'never ends'; }

# signal-hook-registry installs the handler before it has stored what that is to do.
confirm() {
    slowed --inject=rt_sigaction:delay_exit=300ms
    await has_called 'rt_sigaction(SIGTERM, {'
    loses_term
}
