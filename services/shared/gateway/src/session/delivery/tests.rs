use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;

#[derive(Default)]
struct Client {
    stalled: bool,
    got: Vec<u64>,
    missed: usize,
}

impl Outlet for Client {
    fn has_room(&self) -> bool {
        !self.stalled
    }

    fn message(&mut self, stored: Bytes, seq: u64, _: Arrival) {
        assert_eq!(stored, body(seq));
        self.got.push(seq);
    }

    fn missed(&mut self) {
        self.missed += 1;
    }
}

fn body(seq: u64) -> Bytes {
    seq.to_string().into()
}

fn mail(previous: u64, seq: u64) -> Mail {
    Mail { seq, previous, body: body(seq) }
}

/// Three messages a page.
fn page(mailbox: &[u64], cursor: u64) -> Page {
    let mut rest = mailbox.iter().filter(|&&seq| seq > cursor).map(|&seq| (seq, body(seq)));
    let messages = rest.by_ref().take(3).collect();
    Page { messages, more: rest.next().is_some(), newest: mailbox.last().copied().unwrap_or(0), ..Page::default() }
}

#[derive(Clone, Debug)]
enum Happening {
    Accept(u64),
    /// The bus brings any message, any number of times.
    Arrive(Index),
    Stall(bool),
    AskStore,
    StoreAnswers,
}

fn any_happening() -> impl Strategy<Value = Happening> {
    prop_oneof![
        3 => (1..5u64).prop_map(Happening::Accept),
        6 => any::<Index>().prop_map(Happening::Arrive),
        1 => any::<bool>().prop_map(Happening::Stall),
        1 => Just(Happening::AskStore),
        1 => Just(Happening::StoreAnswers),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_message_goes_out_once_and_in_order(happenings in prop::collection::vec(any_happening(), 0..120)) {
        let (mut client, mut mailbox, mut on_its_way) = (Client::default(), Vec::new(), None);
        let mut delivery = Delivery::start(Page::default(), Arrival::Offline, &mut client);
        for happening in happenings {
            match happening {
                Happening::Accept(jump) => mailbox.push(mailbox.last().unwrap_or(&0) + jump),
                Happening::Arrive(which) if !mailbox.is_empty() => {
                    let at = which.index(mailbox.len());
                    let previous = at.checked_sub(1).map_or(0, |before| mailbox[before]);
                    delivery.handle_mail(mail(previous, mailbox[at]), &mut client);
                }
                Happening::Stall(stalled) => client.stalled = stalled,
                Happening::AskStore if on_its_way.is_none() => {
                    delivery.reading();
                    on_its_way = Some(page(&mailbox, delivery.cursor()));
                }
                Happening::StoreAnswers if on_its_way.is_some() => {
                    delivery.handle_page(on_its_way.take().unwrap(), &mut client);
                }
                _ => {}
            }
            prop_assert!(mailbox.starts_with(&client.got));
        }
        // The store's note of the newest number is all that it takes to catch up.
        client.stalled = false;
        delivery.expect(mailbox.last().copied().unwrap_or(0));
        while delivery.read_due(Instant::now()).is_some() {
            delivery.reading();
            delivery.handle_page(page(&mailbox, delivery.cursor()), &mut client);
        }
        prop_assert_eq!((client.got, client.missed), (mailbox, 0));
    }
}

#[test]
fn overtaking_messages_need_no_read() {
    let (mut client, now) = (Client::default(), Instant::now());
    let mut delivery = Delivery::start(Page::default(), Arrival::Offline, &mut client);
    delivery.handle_mail(mail(10, 20), &mut client);
    assert_eq!(delivery.read_due(now), Some(now + GAP_PATIENCE));
    delivery.handle_mail(mail(0, 10), &mut client);
    assert_eq!((client.got, delivery.read_due(now)), (vec![10, 20], None));
}

#[test]
fn a_store_that_lost_writes_does_not_hold_up_later_messages() {
    let mut client = Client::default();
    let mut delivery = Delivery::start(page(&[10, 20], 0), Arrival::Offline, &mut client);
    delivery.handle_mail(mail(10, 30), &mut client);
    assert_eq!(client.got, [10, 20, 30]);
}

#[test]
fn only_an_ack_beyond_the_cursor_is_missed() {
    let mut client = Client::default();
    let mut delivery =
        Delivery::start(Page { newest: 10, acked: 10, ..Page::default() }, Arrival::Offline, &mut client);
    assert_eq!(client.missed, 0);
    delivery.handle_page(Page { acked: 20, ..page(&[30], 10) }, &mut client);
    assert_eq!((client.missed, client.got), (1, vec![30]));
}
