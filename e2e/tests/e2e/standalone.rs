//! `deskwire` with no role: everything in one process, with nothing installed.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use deskwire_e2e::{Node, Sandbox, Standalone, eventually, in_time, message_to};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Platform, Send, Status};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn it_is_the_default_command_and_has_a_name_too() {
    let mut standalone = Standalone::on(&Sandbox::new(), json!({}));
    assert_eq!(standalone.node.command.get_args().len(), 0);
    let desk = standalone.desk();

    for arguments in [&[][..], &["standalone"]] {
        standalone.node.command.args(arguments);
        standalone.node.start().await;
        assert_eq!(desk.uc1.login("C1").await.welcome.server_id, "solo");
        assert_eq!(desk.sc.login("alice").await.welcome.server_id, "solo-service");
        assert!(standalone.node.terminate().await.success());
    }
}

/// Linux routes all of 127/8 to loopback, so a port is free on 127.0.0.2 unless it was bound on every address.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn it_binds_only_loopback_by_default() {
    let standalone = Standalone::start_with(json!({ "listen_ip": null })).await;
    for setting in ["boss_listen_port", "ws_port", "service_listen_port", "service_ws_port", "admin_port"] {
        let port = standalone.node.port(setting);
        assert!(TcpListener::bind(("127.0.0.1", port)).is_err(), "{setting} is not bound");
        assert!(TcpListener::bind(("127.0.0.2", port)).is_ok(), "{setting} is bound on every address");
    }
}

#[tokio::test]
async fn it_keeps_its_data_across_a_kill() {
    let mut standalone = Standalone::start().await;
    let desk = standalone.desk();
    let mut alice = desk.sc.login("alice").await;
    let mut phone = desk.uc1.login("C1").platform(Platform::Ios).push_id("apns-1").await;
    assert_no_more_mail(&mut alice, "C1", &mut phone).await;
    let unread = Send { client_id: "once".into(), ..message_to("C1", "unread") };
    let receipt = alice.submit(unread.clone()).await.unwrap();

    standalone.node.kill();
    standalone.node.start().await;

    // The tokens are those from before the kill.
    let mut alice = desk.sc.login("alice").await;
    let presence = &alice.presence(&["C1"]).await.unwrap()[0];
    assert_eq!((presence.status(), presence.pushable), (Status::Offline, true));
    assert_eq!(alice.submit(unread).await.unwrap(), receipt);
    let mut user = desk.uc1.login("C1").await;
    assert_eq!(user.receive().await.message_id, receipt.message_id);
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
    assert_no_more_mail(&mut user, "alice", &mut alice).await;
}

#[tokio::test]
async fn it_makes_an_api_key_at_its_first_start_and_keeps_it() {
    let mut standalone = Standalone::start_with(json!({ "api_key": null, "data_dir": "my-data" })).await;
    let key_file = standalone.node.directory().join("my-data/api-key");
    assert_eq!(fs::metadata(&key_file).unwrap().permissions().mode() & 0o077, 0, "others can read the key");
    let mut admin = standalone.node.admin();
    assert_eq!(admin.post("/v1/tokens", json!({ "uid": "C1" })).await.0, 401);
    admin.key = fs::read_to_string(&key_file).unwrap().trim().into();
    assert!(admin.key.len() >= 32, "{}", admin.key);

    standalone.node.kill();
    standalone.node.start().await;
    admin.issue_token(json!({ "uid": "C1" })).await;

    let other = Standalone::start_with(json!({ "api_key": null })).await;
    let other_key = fs::read_to_string(other.node.directory().join("deskwire-data/api-key")).unwrap();
    assert_ne!(other_key.trim(), admin.key);
}

#[tokio::test]
async fn it_prints_how_to_try_it_and_the_token_command_works_as_it_is() {
    let mut standalone = Standalone::start_with(json!({ "api_key": null })).await;
    let desk = standalone.desk();
    eventually("the advice is printed", async || standalone.node.log().contains(" chat ")).await;
    assert!(standalone.node.log().contains(&desk.uc1.websocket.to_string()));

    let user_token = printed_token(&standalone.node, &["token", "C1"]).await;
    let engineer_token = printed_token(&standalone.node, &["token", "alice", "--engineer"]).await;
    let mut user = desk.uc1.login("C1").token(&user_token).await;
    let mut alice = desk.sc.login("alice").token(&engineer_token).await;
    assert_no_more_mail(&mut user, "alice", &mut alice).await;
    assert_refused(desk.sc.login("C1").token(&user_token).attempt().await, ErrorCode::Forbidden);

    assert_token_command_fails(&standalone.node, &["token", "C1", "--engineer"]).await;
    standalone.node.kill();
    assert_token_command_fails(&standalone.node, &["token", "C2"]).await;
}

async fn printed_token(node: &Node, arguments: &[&str]) -> String {
    let output = in_time("the command ends", node.cli(arguments).output()).await.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().strip_suffix('\n').expect("one line").into()
}

/// Nothing goes to stdout, so `$(deskwire token …)` never takes an error for a token.
async fn assert_token_command_fails(node: &Node, arguments: &[&str]) {
    let output = in_time("the command ends", node.cli(arguments).output()).await.unwrap();
    assert!(!output.status.success() && output.stdout.is_empty() && !output.stderr.is_empty(), "{output:?}");
}
