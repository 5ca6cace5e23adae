# shellcheck shell=bash
fetch() { need_debian git; }

prepare() {
    export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=survey,EMAIL=survey@example.org}
    git init --quiet --template= --initial-branch main data
    echo old >data/notes.txt
    git -C data add notes.txt
    git -C data commit --quiet --message old
    echo new >data/notes.txt
}

run() { "$@" git -C data commit --all --message new; }

explore() { expect pass --copy data --check ./check.sh; }
