# Sourced by the scripts of e2e.

# Builds the server and one program of e2e in a profile, and runs that with the remaining arguments.
build_and_run() {
    local profile=$1 program=$2 built
    cargo build --locked --profile "$profile" --package deskwire
    cargo build --locked --profile "$profile" --package deskwire-e2e --bin "$program"
    built=$(target_directory)/${profile/#dev/debug}

    # A release build aborts on a panic and leaves its servers behind, so it gets a process group and a directory to remove.
    scratch=$(mktemp -d)
    set -m
    E2E_BINARY=$built/deskwire TMPDIR=$scratch "$built/$program" "${@:3}" &
    group=$!
    set +m
    trap 'kill -KILL -- "-$group" 2>/dev/null || true; rm -rf "$scratch"' EXIT
    wait "$group" || { status=$?; find "$scratch" -name log -exec tail --verbose {} + >&2; exit "$status"; }
}

target_directory() {
    cargo metadata --locked --no-deps --format-version 1 | sed -E 's/.*"target_directory":"([^"]*)".*/\1/'
}
