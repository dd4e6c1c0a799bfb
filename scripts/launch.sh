# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
#
# Sourced by the entry points, which set $scripts to this folder.

# Debian's modules (pytest, venv) belong to this Python, whatever PATH says.
python=/usr/bin/python3

# install_packages GROUP...: host_packages.py, for a host with no Python.
install_packages() {
    # shellcheck source=/dev/null
    system=$(. /etc/os-release && echo "$ID-$VERSION_ID")
    case $system in
        debian-1[23] | ubuntu-2[24].04) ;;
        *)
            echo "vpmu: cannot set up on this system, but only on Debian 12" \
                "or 13 and Ubuntu 22.04 or 24.04. The tarball that" \
                "scripts/package makes there runs on any Linux: see" \
                "docs/installing.rst" >&2
            exit 125 ;;
    esac
    hosts="$(uname -m)\|${system%-*}\|$system"
    packages=$(for group; do
        sed -n "s/^$group\(:\($hosts\)\)\{0,1\} //p" \
            "${scripts:?}/host-packages.txt"
    done | tr ' ' '\n' | sort -u | tr '\n' ' ')
    # One unreachable third-party source fails the whole update.
    install="apt-get update; apt-get install -y --no-install-recommends"
    install="$install ${packages% }"
    sudo=
    [ "$(id -u)" = 0 ] || sudo="sudo -n"
    if ! $sudo true 2>/dev/null ||
       ! $sudo env DEBIAN_FRONTEND=noninteractive sh -c "$install" \
            </dev/null >&2; then
        echo "vpmu: packages are missing. Install them with:" >&2
        echo "  sudo sh -c '$install'" >&2
        exit 125
    fi
}

# launch MODULE "GROUP..." ARGUMENT...
launch() {
    module=$1 groups=$2
    shift 2
    # A package brings its own.
    if [ -x "${scripts:?}/../bin/python3" ]; then
        exec "$scripts/../bin/python3" -BIS "$scripts/launch.py" "$module" "$@"
    fi
    # python3-minimal has the interpreter but only part of the library.
    if [ ! -x "$python" ] || [ ! -e /usr/bin/pydoc3 ]; then
        # shellcheck disable=SC2086
        install_packages $groups
    fi
    exec "$python" -I "$scripts/launch.py" "$module" "$@"
}
