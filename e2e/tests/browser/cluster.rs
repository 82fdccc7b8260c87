//! The cluster page, as an operator uses it.

use deskwire_e2e::browser::{Browser, ENTER, named};
use deskwire_e2e::{API_KEY, Cluster, Standalone, eventually};

#[tokio::test]
async fn a_wrong_key_is_refused_and_the_right_one_shows_the_nodes_until_the_server_stops() {
    let (mut server, browser) = tokio::join!(Standalone::start(), Browser::start());
    browser.expect_errors("401");
    browser.open(&format!("http://{}/", server.node.admin().address)).await;
    browser.type_in(&named("API key"), &format!("wrong{ENTER}")).await;
    browser.sees("[role=alert]", "not this node's API key").await;
    browser.sees_no(".node").await;
    browser.screenshots("cluster-key").await;

    browser.type_in(&named("API key"), &format!("{API_KEY}{ENTER}")).await;
    browser.sees(".node.up", "solo").await;

    browser.expect_errors("net::ERR_");
    server.node.kill();
    browser.sees(".link-state", "No answer").await;
}

#[tokio::test]
async fn the_plots_follow_the_traffic_and_a_killed_node_is_shown_as_gone() {
    let (mut cluster, browser) = tokio::join!(Cluster::start(), Browser::start());
    let address = format!("http://{}/", cluster.sc.admin().address);
    browser.open(&format!("{address}#key={API_KEY}")).await;
    browser.sees_all(".node.up h3", &["uc1", "uc2", "sc", "router"]).await;
    assert_eq!(browser.eval("location.href").await, address);

    let (mut ann, _bob) = (cluster.uc1.login("ann").await, cluster.uc2.login("bob").await);
    ann.send("", "Anybody there?").await.unwrap();
    browser.sees_all(".connections strong", &["2"]).await;
    browser.sees_all(".queue strong", &["1"]).await;

    cluster.uc2.kill();
    let mut alice = cluster.sc.login("alice").await;
    eventually("a rate and a latency are shown", async || {
        alice.send("ann", "Here").await.unwrap();
        ann.receive().await;
        let figures = browser.texts(":is(.rate, .latency) strong").await;
        figures.iter().filter(|figure| !["0", "–"].contains(&figure.as_str())).count() == 2
    })
    .await;
    browser.sees_all(".node.gone h3", &["uc2"]).await;
    browser.sees(".nodes", "3 of 4 up").await;
    browser.screenshots("cluster").await;
}
