# shellcheck shell=bash
fetch() { from_crate ultraman 0.4.0; }

run() { "$@" ultraman start; }

explore() { expect pass; }
