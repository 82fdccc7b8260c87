//! The release archive, unpacked far from the repository.

use std::fs;

use deskwire_e2e::{Process, Sandbox, deskwire, eventually};
use tokio::process::Command;

use crate::{printed, repository};

#[tokio::test]
async fn the_unpacked_archive_runs_on_its_sample_settings() {
    let sandbox = Sandbox::new();
    let (output, elsewhere) = (sandbox.directory("output"), sandbox.directory("elsewhere"));
    let archive = printed(Command::new(repository().join("infra/release/build")).arg(output).arg(deskwire())).await;
    printed(Command::new("tar").args(["--strip-components=1", "-xf", &archive]).current_dir(&elsewhere)).await;
    for file in ["completions/deskwire.bash", "completions/_deskwire", "completions/deskwire.fish"] {
        assert!(fs::read_to_string(elsewhere.join(file)).unwrap().contains("user-center"), "{file}");
    }

    // The unit's own command, with the archive's files where it expects the installed ones.
    let unit = fs::read_to_string(elsewhere.join("deskwire@.service")).unwrap();
    let command = unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap().replace("%i", "standalone");
    let here = elsewhere.to_str().unwrap();
    let command = command.replace("/etc/deskwire", here).replace("/usr/local/bin", here);
    let words: Vec<_> = command.split(' ').collect();
    let ports = ["BOSS_LISTEN", "WS", "SERVICE_LISTEN", "SERVICE_WS", "ADMIN", "HEARTBEAT"]
        .map(|name| (format!("DESKWIRE_{name}_PORT"), sandbox.port().to_string()));

    let mut server = Process::new(&sandbox, "server", words[0].as_ref());
    server.command.args(&words[1..]).envs(ports.clone());
    server.spawn();
    let cli = |arguments: &[&str]| {
        let mut command = Command::new(words[0]);
        command.args(arguments).envs(ports.clone()).current_dir(server.directory());
        command
    };
    eventually("the server is ready", async || cli(&["health"]).output().await.unwrap().status.success()).await;
    assert!(!printed(&mut cli(&["token", "C1"])).await.is_empty());
    assert!(server.terminate().await.success());
}
