# shellcheck shell=bash
# Sourced by common.sh: the ways to install a program.

is_installed() {
    local package
    for package in "$@"; do
        [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || return
    done
}

# from_debian PACKAGE...
from_debian() { is_installed "$@" || install_debian "$@"; }

# service_from_debian PACKAGE...: Debian starts a service as it installs it, unless a policy forbids that.
service_from_debian() {
    is_installed "$@" || [ -x /usr/sbin/policy-rc.d ] ||
        fail "installing $* would start a service; do that yourself, or run this in a container"
    from_debian "$@"
}

# from_conda NAME VERSION
from_conda() {
    PATH=$packages/$1-$2/bin:$PATH
    [ -d "$packages/$1-$2/bin" ] || micromamba create --quiet --yes --prefix "$packages/$1-$2" -c conda-forge "$1=$2"
}

# from_crate NAME VERSION CARGO_ARGUMENT...
from_crate() {
    PATH=$packages/$1-$2/bin:$PATH
    [ -d "$packages/$1-$2/bin" ] || CARGO_PROFILE_DEV_DEBUG=line-tables-only cargo install --quiet --debug --locked \
        --target-dir "$packages/target" --root "$packages/$1-$2" "$1@$2" "${@:3}"
}

# from_npm NAME VERSION: also sets PACKAGE to its folder.
from_npm() {
    export PACKAGE=$packages/$1-$2/node_modules/$1
    PATH=$packages/$1-$2/node_modules/.bin:$PATH
    [ -d "$PACKAGE" ] || npm install --silent --ignore-scripts --prefix "$packages/$1-$2" "$1@$2"
}

# use_jdbc JAR...: puts these jars of Debian's and the class Orders on the class path.
use_jdbc() {
    from_debian default-jdk-headless
    javac -Xlint:all -Werror -d "$work/classes" "$cases/Orders.java"
    export CLASSPATH
    CLASSPATH=$work/classes$(printf ':/usr/share/java/%s.jar' "$@")
}
