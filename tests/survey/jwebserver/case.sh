# shellcheck shell=bash
fetch() { PATH=$(ci/jdks 21)/bin:$PATH; }

prepare() { make_pages pages; }

run() { "$@" jwebserver -J-XX:TieredStopAtLevel=1 --bind-address 127.0.0.1 --port 18080 --directory "$PWD/pages"; }

# It stores nothing, so it only has to end.
explore() { expect pass --after URL --client two-pages.sh; }
