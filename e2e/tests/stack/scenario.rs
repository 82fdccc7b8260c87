//! One stack's life. It is one test, because starting a stack takes longer than any step.

use std::collections::BTreeSet;
use std::time::Instant;

use deskwire_e2e::{Admin, Wire, eventually};
use deskwire_schemas::v1::NodeRole;
use serde_json::json;

use crate::compose::{Container, Stack, docker};
use crate::region::{customer_token, nodes};
use crate::traffic::Traffic;
use crate::{desk, exposure, monitoring};

#[tokio::test(flavor = "multi_thread")]
async fn the_stack_keeps_every_message_through_scaling_restarts_and_a_crash() {
    let start = Instant::now();
    let done = |step: &str| eprintln!("{:4} s  {step}", start.elapsed().as_secs());

    let mut stack = Stack::prepare().await;
    stack.compose(&["up", "--detach"]).await;
    stack.compose(&["up", "--detach", "prometheus"]).await;
    stack.serves_with(2).await;
    stack.healthy().await;
    done("up");

    let api = stack.api().await;
    let attachment = desk::a_ticket_with_an_attachment_is_served(&stack, &api).await;
    done("a ticket was served, and its attachment is on every UserCenter");

    let mut traffic = Traffic::start(&stack, &api).await;
    traffic.add_customers(&stack, 2).await;
    monitoring::cause_a_refusal_and_a_reconcile(&stack, &api).await;
    exposure::only_client_ports_are_public(&stack).await;
    exposure::no_server_runs_as_root(&stack).await;
    exposure::secrets_are_needed_and_stay_with_their_services(&stack, &api).await;
    exposure::only_haproxy_is_believed_about_addresses(&stack, &api).await;
    done("ports, users, secrets and addresses are as promised");

    scale(&stack, 5).await;
    traffic.add_customers(&stack, 5).await;
    let all_five = stack.server_ids("user-center").await;
    assert_eq!((&traffic.nodes_serving("tcp"), &traffic.nodes_serving("ws")), (&all_five, &all_five));
    done("five replicas have clients on both transports");

    monitoring::beats_reach_the_monitor(&stack).await;
    monitoring::every_node_is_scraped(&stack, 9).await;
    monitoring::every_panel_has_data(&stack).await;
    monitoring::every_rule_runs_and_no_role_is_down(&stack).await;
    done("Prometheus sees them all");

    scale(&stack, 2).await;
    traffic.flows().await;
    done("back to two");

    for user_center in stack.replicas("user-center").await {
        restart(&stack, &user_center).await;
        traffic.flows().await;
    }
    done("restarted each UserCenter");

    crash_a_user_center(&stack, &api, &mut traffic).await;
    done("killed one");

    clients_are_let_in_without_nats(&stack, &api).await;
    traffic.flows().await;
    done("a customer logged in while NATS was down");

    replace_the_service_center(&stack, &mut traffic, "stop", "0").await;
    replace_the_service_center(&stack, &mut traffic, "kill", "137").await;
    done("the standby took over from a ServiceCenter that drained, and from one that was killed");

    let messages = traffic.settle().await;
    presence_is_true(&stack, &api, &traffic, &all_five).await;
    traffic.close().await;
    let nats_log = stack.one("nats").await.log().await;
    assert!(nats_log.contains("Server is ready") && !nats_log.contains("Violation"), "{nats_log}");
    done(&format!("{messages} messages were each seen once, and presence is true"));

    data_survives_down_and_up(&stack, &api).await;
    desk::the_conversation_is_still_there(&stack, &api, &attachment).await;
    done("the data survived down and up");

    restore_as_the_manual_says(&stack).await;
    assert_eq!(stack.api().await.key, api.key);
    desk::the_conversation_is_still_there(&stack, &api, &attachment).await;
    done("a backup brought it back after its volumes were removed");

    exposure::one_variable_turns_tls_on(&mut stack, &api).await;
    done("TLS works on all four ports");
}

async fn scale(stack: &Stack, replicas: usize) {
    stack.compose(&["up", "--detach", "--scale", &format!("user-center={replicas}")]).await;
    stack.serves_with(replicas).await;
    assert_eq!(stack.replicas("user-center").await.len(), replicas);
}

async fn restart(stack: &Stack, node: &Container) {
    assert_eq!(node.0["Config"]["StopTimeout"], 15, "the grace must outlast the drain");
    docker(&["stop", node.id()]).await;
    assert_eq!(docker(&["wait", node.id()]).await, "0", "{} did not drain", node.server_id());
    start(stack, node).await;
}

async fn start(stack: &Stack, node: &Container) {
    docker(&["start", node.id()]).await;
    // HAProxy alone could still be reporting the node as it was before it stopped.
    stack.healthy().await;
    stack.serves_with(2).await;
}

/// Ends the active one with this Docker command, and starts it again, as the standby, once the other has taken over.
async fn replace_the_service_center(stack: &Stack, traffic: &mut Traffic, command: &str, exit_status: &str) {
    let serving = traffic.nodes_serving("engineer");
    let (active, standby): (Vec<_>, Vec<_>) =
        stack.replicas("service-center").await.into_iter().partition(|node| serving.contains(&node.server_id()));
    assert_eq!((active.len(), standby.len()), (1, 1));

    docker(&[command, active[0].id()]).await;
    assert_eq!(docker(&["wait", active[0].id()]).await, exit_status);
    traffic.flows().await;
    assert_eq!(traffic.nodes_serving("engineer"), BTreeSet::from([standby[0].server_id()]));
    start(stack, &active[0]).await;
}

async fn clients_are_let_in_without_nats(stack: &Stack, api: &Admin) {
    let nats = stack.one("nats").await;
    docker(&["stop", nats.id()]).await;
    // By then HAProxy has checked each node several times since.
    for user_center in stack.replicas("user-center").await {
        eventually("it misses the ServiceCenter", async || {
            let log = user_center.log().await;
            log.rfind("has gone silent") > log.rfind("accepting clients")
        })
        .await;
    }
    stack.visitor(Wire::Tcp, "early-bird", &customer_token(api, "early-bird").await).await.unwrap().logout().await;
    start(stack, &nats).await;
}

/// Leaves the account `ghost`, whose client was on the node and never comes back.
async fn crash_a_user_center(stack: &Stack, api: &Admin, traffic: &mut Traffic) {
    let ghost = stack.visitor(Wire::Tcp, "ghost", &customer_token(api, "ghost").await).await.unwrap();
    let server_id = &ghost.welcome.server_id;
    // HAProxy puts them where it put the ghost: on the emptier node.
    traffic.add_customers(stack, 1).await;
    assert!(traffic.nodes_serving("").contains(server_id));
    assert_eq!(stack.redis(&format!("hget {server_id} ghost:0")).await, "1");

    let victim = stack.replicas("user-center").await.into_iter().find(|node| node.server_id() == *server_id).unwrap();
    docker(&["kill", victim.id()]).await;
    traffic.flows().await;
    eventually("the dead node's presence is gone", async || stack.redis(&format!("exists {server_id}")).await == "0")
        .await;
    start(stack, &victim).await;
    traffic.flows().await;
}

async fn presence_is_true(stack: &Stack, api: &Admin, traffic: &Traffic, user_centers_ever: &BTreeSet<String>) {
    let (sessions, service_centers) = (traffic.sessions(), stack.server_ids("service-center").await);
    assert_eq!(sessions.len(), 18);
    for server_id in user_centers_ever.union(&service_centers) {
        let here = sessions.iter().filter(|(_, node)| *node == server_id).map(|(uid, _)| format!("{uid}:0"));
        let stored = stack.redis(&format!("hkeys {server_id}")).await;
        assert_eq!(stored.lines().map(String::from).collect::<BTreeSet<_>>(), here.collect(), "{server_id}");
    }

    let uids: Vec<_> = sessions.keys().map(String::as_str).chain(["ghost"]).collect();
    let (_, presence) = api.post("/v1/presence", json!({ "uids": uids })).await;
    let online = presence["entries"].as_array().unwrap().iter().filter(|entry| entry["status"] == "STATUS_ONLINE");
    assert!(online.map(|entry| entry["uid"].as_str().unwrap()).eq(sessions.keys()), "{presence}");

    let listed = nodes(api).await.into_iter().filter(|node| node.role() == NodeRole::UserCenter);
    assert_eq!(listed.map(|node| node.server_id).collect::<BTreeSet<_>>(), stack.server_ids("user-center").await);
}

async fn data_survives_down_and_up(stack: &Stack, api: &Admin) {
    let token = customer_token(api, "sleeper").await;
    let (_, receipt) = api.post("/v1/messages", json!({ "from": "bot", "to": "sleeper", "text": "Morning" })).await;
    // The one who served the ticket, and two more, each before, between and after the two takeovers.
    let ended_sessions = async || stack.sql("SELECT COUNT(logout_at) FROM engineer_log").await;
    eventually("the engineer log is complete", async || ended_sessions().await == "7").await;

    stack.compose(&["--profile", "observability", "down"]).await;
    stack.compose(&["up", "--detach"]).await;
    stack.serves_with(2).await;

    assert_eq!(stack.api().await.key, api.key);
    let mut sleeper = stack.visitor(Wire::WebSocketJson, "sleeper", &token).await.unwrap();
    assert_eq!(receipt["message_id"], sleeper.receive().await.message_id);
    assert_eq!(ended_sessions().await, "7");
}

async fn restore_as_the_manual_says(stack: &Stack) {
    let (_, section) = include_str!("../../../docs/backup.md").split_once("## The Compose stack\n").unwrap();
    let blocks: Vec<_> = section.split("```").filter_map(|block| block.strip_prefix("sh\n")).collect();
    stack.shell(&[blocks[0], "docker compose down --volumes\n", blocks[1]].concat(), &[]).await;
    stack.serves_with(2).await;
}
