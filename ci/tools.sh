# shellcheck shell=bash
# Sourced by the jobs that need a program from conda-forge or crates.io.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/curfew

# need NAME...: puts each program on the PATH, and installs the package of that name if it must.
need() {
    local name
    for name in "$@"; do
        PATH=$PATH:$tools/$name/bin
        command -v "$name" >/dev/null && continue
        if ! command -v micromamba >/dev/null; then
            echo "$0: install $name, or micromamba to fetch it" >&2
            exit 2
        fi
        micromamba create --quiet --yes --prefix "$tools/$name" -c conda-forge "$name" ||
            { echo "$0: micromamba could not install $name" >&2 && exit 2; }
    done
}

# need_crate NAME...: the same for programs that Cargo builds.
need_crate() {
    local name
    for name in "$@"; do
        PATH=$PATH:$tools/$name/bin
        command -v "$name" >/dev/null || cargo install "$name" --locked --debug --root "$tools/$name"
    done
}
