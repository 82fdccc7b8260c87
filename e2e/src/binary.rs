//! Finds the programs under test.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Names a `deskwire` binary to use as it is. The prefix `DESKWIRE_` would make it a setting.
const OVERRIDE: &str = "E2E_BINARY";

static BINARY: LazyLock<PathBuf> = LazyLock::new(|| match env::var_os(OVERRIDE) {
    Some(path) => Path::new(&path).canonicalize().unwrap_or_else(|error| panic!("{OVERRIDE}={path:?}: {error}")),
    None => build(),
});

/// The binary that `E2E_BINARY` names, or else one built now with the profile of the running program.
pub fn deskwire() -> &'static Path {
    &BINARY
}

fn build() -> PathBuf {
    let running = env::current_exe().expect("the path of this program");
    let profile_directory = running.ancestors().skip(1).find(|path| !path.ends_with("deps")).expect("a directory");
    let profile = match profile_directory.file_name().and_then(|name| name.to_str()) {
        Some("debug") | None => "dev",
        Some(name) => name,
    };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["build", "--quiet", "--package", "deskwire", "--profile", profile]);
    // Cargo sets these for the program it runs. Build scripts that watch them would rebuild on every run.
    for name in variables_starting("CARGO_PKG_").chain(variables_starting("CARGO_MANIFEST_")) {
        cargo.env_remove(name);
    }
    assert!(cargo.status().expect("cargo runs").success(), "cargo could not build deskwire");
    profile_directory.join("deskwire")
}

pub(crate) fn variables_starting(prefix: &str) -> impl Iterator<Item = OsString> {
    env::vars_os().map(|(name, _)| name).filter(move |name| name.to_string_lossy().starts_with(prefix))
}

/// Looks in `/usr/sbin` too, where Debian puts `nats-server` and a user's `PATH` does not reach.
pub fn server(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    (env::split_paths(&path).chain(["/usr/sbin".into()]))
        .map(|directory| directory.join(name))
        .find(|program| program.is_file())
        .unwrap_or_else(|| panic!("{name} is not installed; e2e/test or e2e/bench installs it"))
}
