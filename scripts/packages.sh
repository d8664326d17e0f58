# Sourced by the scripts that need a program from the system's packages.

# provide FINDER PACKAGES ADVICE...
#
# Prints what the command FINDER prints. If that fails, installs the Debian PACKAGES and tries
# again. If that fails too, gives the lines of ADVICE.
provide() {
    "$1" || { install_packages "$2" >&2 && "$1"; } || {
        printf '%s\n' "${@:3}" >&2
        return 1
    }
}

install_packages() {
    local packages
    read -ra packages <<<"$1"
    apt_get update && apt_get install --no-install-recommends "${packages[@]}"
}

apt_get() {
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo -n)
    command -v apt-get >/dev/null && "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y "$@"
}
