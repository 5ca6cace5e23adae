# shellcheck shell=bash
fetch() { from_crate async-signal 0.2.15 --example print; }

run() { "$@" print; }

explore() { expect pass; }
