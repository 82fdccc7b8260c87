# Sourced by e2e/test and .ci/run.

# Takes PROGRAM:PACKAGE pairs, and installs Debian's package for each program that is missing.
install_missing() {
    local pair missing=() as_root=()
    for pair in "$@"; do
        PATH=$PATH:/usr/sbin command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    ((${#missing[@]})) || return 0

    if ! command -v apt-get >/dev/null; then
        echo "Install these (the names are Debian's) and run again: ${missing[*]}" >&2
        return 1
    fi
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}
