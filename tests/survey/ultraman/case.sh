# shellcheck shell=bash
fetch() { from_crate ultraman 0.4.0; }

run() { "$@" ultraman start; }

explore() { expect 'still running'; }

# It catches TERM and does nothing about it, whenever that comes.
confirm() {
    slowed --trace=rt_sigaction
    await has_called 'rt_sigaction(SIGTERM, {sa_handler=0x'
    outlives_term
    confirmed 'it ignores TERM'
}
