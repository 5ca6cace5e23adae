# shellcheck shell=bash
fetch() { need_debian ruby-foreman; }

run() { "$@" foreman start; }

explore() { expect pass; }
