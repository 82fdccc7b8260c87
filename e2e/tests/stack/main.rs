//! Tests of what is shipped: the Compose stack and the release archive. `e2e/stack-test` runs them.

mod archive;
mod compose;
mod desk;
mod exposure;
mod monitoring;
mod region;
mod scenario;
mod traffic;

use std::path::Path;
use std::time::Duration;

/// The limit on a wait that includes starting containers, or a client's longest backoff.
const LONG: Duration = Duration::from_secs(90);

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// What a command that must succeed prints.
async fn printed(command: &mut tokio::process::Command) -> String {
    let output = tokio::time::timeout(2 * LONG, command.kill_on_drop(true).output()).await;
    let arguments: Vec<_> = command.as_std().get_args().collect();
    let output = output.unwrap_or_else(|_| panic!("{arguments:?} hangs")).unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}
