//! The library on real loopback sockets.

use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

use deskwire_heartbeat::EventKind::{Acquired, Beat, Dead, Lost};
use deskwire_heartbeat::{Dropped, EventKind, Monitor, Sender, Settings, Timing};
use tokio::sync::mpsc;
use tokio::time::timeout;

const NEVER: Timing = Timing { lost_after: Duration::from_secs(3600), dead_after: Duration::from_secs(7200) };
const QUICK: Timing = Timing { lost_after: Duration::from_millis(300), dead_after: Duration::from_millis(500) };

fn monitor(timing: Timing, max_unregistered: usize) -> Monitor {
    Monitor::new(Settings { ip: Ipv4Addr::LOCALHOST.into(), timing, max_unregistered, ..Settings::default() })
}

/// From a new source port each time.
fn send(port: u16, datagram: impl AsRef<[u8]>) {
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(datagram.as_ref(), ("127.0.0.1", port)).unwrap();
}

async fn expect(monitor: &mut Monitor, events: &[(&str, EventKind)]) {
    for &expected in events {
        let (source, event) = timeout(Duration::from_secs(20), monitor.next()).await.unwrap();
        assert_eq!((&*source, event.kind), expected);
    }
}

#[tokio::test]
async fn bad_datagrams_are_dropped_and_counted() {
    let mut monitor = monitor(NEVER, 10);
    let (port, longest) = (monitor.hosts().listen(0).unwrap(), "x".repeat(1024));
    for datagram in [&b""[..], &[b'x'; 1025], &[b'x'; 9000], b"\xff\xfe", longest.as_bytes()] {
        send(port, datagram);
    }
    expect(&mut monitor, &[(&longest, Acquired)]).await;
    assert_eq!(monitor.hosts().dropped(), Dropped { empty: 1, oversized: 2, not_utf8: 1, ..Dropped::default() });
}

#[tokio::test]
async fn a_flood_stays_within_the_cap_and_displaces_nobody() {
    let mut monitor = monitor(NEVER, 2);
    let (open, closed) = (monitor.hosts().listen(0).unwrap(), monitor.hosts().add("host", 0).unwrap());
    send(open, "known");
    (0..100).for_each(|number| send(open, format!("flood{number}")));
    send(open, "known");
    expect(&mut monitor, &[("known", Acquired), ("flood0", Acquired), ("known", Beat)]).await;
    send(closed, "host");
    expect(&mut monitor, &[("host", Acquired)]).await;
    assert_eq!((monitor.hosts().count(), monitor.hosts().dropped().over_cap), (3, 99));
}

#[tokio::test]
async fn a_death_makes_room_under_the_cap() {
    let mut monitor = monitor(QUICK, 1);
    let port = monitor.hosts().listen(0).unwrap();
    send(port, "first");
    expect(&mut monitor, &[("first", Acquired), ("first", Lost), ("first", Dead)]).await;
    send(port, "second");
    expect(&mut monitor, &[("second", Acquired)]).await;
}

#[tokio::test]
async fn a_host_counts_only_on_its_port_and_that_port_takes_nobody_else() {
    let mut monitor = monitor(NEVER, 10);
    let hosts = monitor.hosts();
    let (open, closed) = (hosts.listen(0).unwrap(), hosts.add("host", 0).unwrap());
    send(open, "host");
    send(open, "stranger");
    expect(&mut monitor, &[("stranger", Acquired)]).await;
    send(closed, "stranger");
    send(closed, "host");
    expect(&mut monitor, &[("host", Acquired)]).await;
    assert_eq!(hosts.dropped().unregistered, 2);
}

#[tokio::test]
async fn a_host_that_never_beats_dies_and_stays_listed_until_it_is_removed() {
    let mut monitor = monitor(QUICK, 10);
    let hosts = monitor.hosts();
    hosts.add("removed", 0).unwrap();
    hosts.add("silent", 0).unwrap();
    assert!(hosts.remove("removed"));
    expect(&mut monitor, &[("silent", Lost), ("silent", Dead)]).await;
    let listed: Vec<_> = hosts.sources(10).into_iter().map(|source| (source.identifier, source.state)).collect();
    assert_eq!(listed, [("silent".into(), None)]);
    assert!(hosts.remove("silent") && !hosts.remove("silent") && hosts.count() == 0);
}

#[tokio::test]
async fn a_listener_hears_the_burst_of_a_host_that_is_added_while_it_runs() {
    let (monitor, (heard, mut events)) = (monitor(NEVER, 0), mpsc::channel(10));
    let hosts = monitor.hosts();
    tokio::spawn(monitor.run(async move |source, event| heard.send((source, event.kind)).await.unwrap()));
    tokio::task::yield_now().await;

    let address = format!("localhost:{}", hosts.add("เครื่อง", 0).unwrap());
    tokio::spawn(Sender::connect(&address, "เครื่อง").await.unwrap().interval(Duration::from_secs(20)).run());
    for kind in [Acquired, Beat, Beat] {
        assert_eq!(timeout(Duration::from_secs(15), events.recv()).await.unwrap(), Some(("เครื่อง".into(), kind)));
    }
}

#[tokio::test]
async fn a_slow_listener_does_not_get_a_beating_host_lost() {
    let mut monitor = monitor(QUICK, 100);
    let port = monitor.hosts().listen(0).unwrap();
    (0..20).for_each(|number| drop(monitor.hosts().add(&format!("silent{number}"), 0)));
    let mut deaths = 0;
    while deaths < 20 {
        let (source, event) = monitor.next().await;
        assert!(source != "healthy" || event.kind != Lost);
        deaths += usize::from(event.kind == Dead);
        if source != "healthy" {
            // The listener's own work, during which the host beats.
            send(port, "healthy");
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
    }
}
