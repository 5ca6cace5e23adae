# shellcheck shell=bash
fetch() { from_crate funzzy 2.0.1 --bin fzz --ignore-rust-version; }

prepare() { mkdir src && touch src/main.c; }

run() { "$@" fzz; }

explore() { expect pass --after Watching --client 'echo edit >src/main.c' --check 'gone.sh control.sock'; }
