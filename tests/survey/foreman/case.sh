# shellcheck shell=bash
fetch() { from_debian ruby-foreman; }

run() { "$@" foreman start; }

explore() { expect pass; }
