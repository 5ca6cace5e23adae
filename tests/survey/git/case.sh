# shellcheck shell=bash
fetch() { from_debian git; }

prepare() {
    export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=survey,EMAIL=survey@example.org}
    git init --quiet --template= --initial-branch main data
    echo old >data/notes.txt
    git -C data add notes.txt
    git -C data commit --quiet --message old
    echo new >data/notes.txt
}

run() { "$@" git -C data commit --all --message new; }

explore() { expect 'is left behind' --copy data --check ./check.sh; }

# It makes the lock before it installs the handler that would remove it.
confirm() {
    slowed --trace-path="$PWD/data/.git/index.lock" --inject=openat:delay_exit=3s
    await test -e data/.git/index.lock
    stop
    finds 'index.lock is left behind' ./check.sh
}
