# shellcheck shell=bash
fetch() { from_npm wiremock 3.13.2; }

prepare() { mkdir mappings; }

explore() { expect pass --client ./client.sh --check ./check.sh; }
