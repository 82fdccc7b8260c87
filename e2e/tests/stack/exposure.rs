//! What the stack shows to the outside, and whom it believes.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::net::SocketAddr;
use std::os::unix::fs::OpenOptionsExt;

use deskwire_client::Options;
use deskwire_e2e::{Admin, Connection, Wire, in_time};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::compose::{Stack, docker};
use crate::region::{customer_token, log_in};

pub async fn only_client_ports_are_public(stack: &Stack) {
    let mut published = BTreeSet::new();
    for container in stack.containers().await {
        let ports = container.0["HostConfig"]["PortBindings"].as_object().into_iter().flatten();
        published.extend(ports.map(|(port, _)| format!("{} {port}", container.service())));
    }
    let haproxy = [13890, 16888, 26888, 36888, 46888, 8099].map(|port| format!("haproxy {port}/tcp"));
    let others = ["heartbeat 43210/udp".into(), "prometheus 9090/tcp".into()];
    assert_eq!(published, haproxy.into_iter().chain(others).collect());

    // The test's own stack is all on loopback, so only the file can tell which ports follow `PUBLIC_IP`.
    let file = fs::read_to_string(crate::repository().join("docker-compose.yml")).unwrap();
    let entries = file.lines().filter_map(|line| line.trim().strip_prefix("- "));
    let open = entries.filter(|entry| entry.contains("_PORT:-") && !entry.starts_with("127.0.0.1:"));
    let open: Vec<_> = open.map(|line| line.rsplit(':').next().unwrap()).collect();
    assert_eq!(open, ["16888", "26888", "36888", "46888", "43210/udp"]);
}

pub async fn no_server_runs_as_root(stack: &Stack) {
    for container in stack.containers().await {
        let status = container.shell("grep Uid: /proc/1/status").await;
        assert!(status.split_whitespace().all(|uid| uid != "0"), "{}: {status}", container.service());
    }
}

pub async fn secrets_are_needed_and_stay_with_their_services(stack: &Stack, api: &Admin) {
    let mut stranger = api.clone();
    stranger.key = "not-the-key-that-the-stack-made".into();
    assert_eq!(stranger.get("/v1/nodes").await.0, 401);
    assert!(stack.one("redis").await.shell("redis-cli ping").await.contains("NOAUTH"));

    let mut secrets = BTreeSet::new();
    for (service, files) in [
        ("user-center", "api-key nats-password redis-password"),
        ("service-center", "api-key db-password nats-password redis-password"),
        ("message-router", "nats-password"),
        ("heartbeat", "nats-password"),
    ] {
        let container = stack.one(service).await;
        assert_eq!(container.shell("cd /run/secrets && echo *").await, files);
        secrets.extend(container.shell("grep -h . /run/secrets/*").await.lines().map(String::from));
    }
    assert_eq!(secrets.len(), 7, "a key, two stores' passwords and four for NATS");
    for container in stack.containers().await {
        let shown = container.0.to_string() + &container.log().await;
        assert!(!secrets.iter().any(|secret| shown.contains(secret)), "{} shows a secret", container.service());
    }
}

pub async fn only_haproxy_is_believed_about_addresses(stack: &Stack, api: &Admin) {
    // To a container, this host is the network's gateway. HAProxy has the next address.
    let this_host = format!("{}.1", stack.variables["PROXY_NET"]);
    let token = customer_token(api, "traveller").await;
    let recorded = async || {
        serde_json::from_str::<Value>(&stack.redis("hget traveller device:0").await).unwrap()["address"].take()
    };
    for wire in [Wire::Tcp, Wire::WebSocketJson] {
        stack.visitor(wire, "traveller", &token).await.unwrap();
        assert_eq!(recorded().await, this_host, "{wire:?}");
    }

    let user_center = SocketAddr::new(stack.one("user-center").await.ip("proxy"), 13888);
    let mut socket = in_time("a direct connection", TcpStream::connect(user_center)).await.unwrap();
    socket.write_all(b"PROXY TCP4 192.0.2.7 192.0.2.8 1000 13888\r\n").await.unwrap();
    log_in(Connection::over(socket, Wire::Tcp).await, "traveller", &token).await.unwrap();
    assert_eq!(recorded().await, this_host);
}

pub async fn one_variable_turns_tls_on(stack: &mut Stack, api: &Admin) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let path = stack.directory.join("tls.pem");
    let mut file = fs::File::options().create_new(true).write(true).mode(0o600).open(&path).unwrap();
    write!(file, "{}{}", identity.cert.pem(), identity.signing_key.serialize_pem()).unwrap();

    let node = stack.one("service-center").await;
    stack.variables.insert("TLS_PEM", path.display().to_string());
    stack.compose(&["up", "--detach"]).await;
    stack.serves_with(2).await;
    let started = docker(&["inspect", "--format", "{{.State.StartedAt}}", node.id()]).await;
    assert_eq!(node.0["State"]["StartedAt"], started, "the nodes were restarted");

    for (scheme, port) in
        [("tls", "USER_TCP_PORT"), ("wss", "USER_WS_PORT"), ("tls", "ENGINEER_TCP_PORT"), ("wss", "ENGINEER_WS_PORT")]
    {
        let token = api.issue_token(json!({ "uid": port, "engineer": port.starts_with("ENGINEER") })).await;
        let options = Options::new(format!("{scheme}://{}", stack.address(port)), port, token);
        let (client, _events) = options.root_certificates(identity.cert.pem()).connect().await.unwrap();
        client.ping().await.unwrap();
    }
}
