# shellcheck shell=bash
# Sourced by the jobs that need a program from conda-forge, crates.io or Debian, or that select tests by name.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/curfew
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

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

# install_debian PACKAGE...
install_debian() {
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get -qq update
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
}

# lint_python PATH
lint_python() {
    local venv=$tools/python config=$checkout/examples/python/pyproject.toml
    if [ ! -x "$venv/bin/ruff" ] || [ ! -x "$venv/bin/mypy" ]; then
        python3 -m venv "$venv"
        # The environment is shared with ci/python, so the versions are too.
        grep -oE '(ruff|mypy)==[0-9.]+' "$checkout/ci/python" |
            xargs "$venv/bin/pip" install --quiet --disable-pip-version-check
    fi
    "$venv/bin/ruff" check --quiet --no-cache --config "$config" "$1"
    "$venv/bin/ruff" format --quiet --no-cache --config "$config" --diff "$1"
    "$venv/bin/mypy" --no-error-summary --config-file "$config" --cache-dir "$venv/mypy-cache" "$1"
}

# run_tests CARGO_ARGUMENT... -- TEST_ARGUMENT...: `cargo test`, but it fails if any one of the names among
# the TEST_ARGUMENTs selects no test, or if no test is selected at all. Cargo calls both a pass.
run_tests() {
    local cargo=(cargo test --locked --quiet) options=() names=() name listed
    while [ "${1?run_tests: there is no --}" != -- ]; do
        cargo+=("$1")
        shift
    done
    while shift && [ $# -gt 0 ]; do
        case $1 in
        --skip | --test-threads) options+=("$1" "$2") && shift ;;
        -*) options+=("$1") ;;
        *) names+=("$1") ;;
        esac
    done
    for name in "${names[@]:-}"; do
        listed=$("${cargo[@]}" -- --list "${options[@]}" ${name:+"$name"}) || return
        if [[ $listed != *': test'* ]]; then
            echo "$0: no test is selected by: ${cargo[*]} -- ${options[*]} $name" >&2
            return 2
        fi
    done
    "${cargo[@]}" -- "${options[@]}" "${names[@]}"
}
