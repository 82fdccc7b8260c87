# Sourced by e2e/test, clients/web/check and .ci/run.

# Takes PROGRAM:PACKAGE pairs, and installs Debian's package for each program that is missing.
install_missing() {
    local pair missing=()
    for pair in "$@"; do
        PATH=$PATH:/usr/sbin command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    ((${#missing[@]})) || return 0
    install_packages "${missing[@]}"
}

install_packages() {
    local as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "Install these (the names are Debian's) and run again: $*" >&2
        return 1
    fi
    echo "Installing $*" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

# Takes conda-forge's NAME=VERSION pairs, installs them once in the user's cache, and puts them first on the PATH.
use_conda_tools() {
    local prefix
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/deskwire/$(IFS=_ && echo "${*//=/-}")
    if [[ ! -e $prefix/.complete ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "Install micromamba, which fetches $*, and run again" >&2
            return 1
        fi
        rm -rf "$prefix"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
        touch "$prefix/.complete"
    fi
    # The launcher of tsc finds its files through this.
    export CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH
}
