# shellcheck shell=bash
fetch() { from_debian make; }

prepare() {
    mkdir data
    record_files
}

run() { "$@" make; }

# The window of a torn target lies inside a system call, so it shows only by chance.
explore() { expect 'No child processes|is torn' --copy data --check whole.sh; }

confirm() {
    # Its handler waits for a child that it has just reaped, and deletes that child's finished target.
    slowed --inject=wait4:delay_exit=3s
    await has_called 'WEXITSTATUS.*DELAYED'
    exits_at_term 2

    # It looks for a half-made target before it waits for the recipe, which can still make one.
    slowed --trace-path=data/target --inject=openat:delay_enter=3s
    await has_called openat
    stop
    finds 'is torn' whole.sh
}
