//! The detector on a simulated clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use deskwire_liveness::EventKind::{Acquired, Beat, Dead, Lost, Reacquired};
use deskwire_liveness::{Detector, EventKind, Timing};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Source, kind, milliseconds since its previous beat, milliseconds since the start.
type Seen = (String, EventKind, u64, u64);

#[derive(Clone, Debug)]
enum Step {
    Beat(String),
    Expect(String),
    Forget(String),
    /// Time passes, and then the detector is polled. A long wait is a stall.
    Wait(u64),
}

fn run_detector(steps: &[Step]) -> Vec<Seen> {
    let start = Instant::now();
    let (mut now, mut detector, mut seen) = (start, Detector::<String>::new(Timing::default(), start), Vec::new());
    for step in steps {
        let mut events = Vec::new();
        match step {
            Step::Beat(source) => events.push((source.clone(), detector.beat(source.as_str(), now))),
            Step::Expect(source) => detector.expect(source.clone(), now),
            Step::Forget(source) => drop(detector.forget(source)),
            Step::Wait(ms) => {
                now += Duration::from_millis(*ms);
                events.extend(std::iter::from_fn(|| detector.poll(now)));
                events.sort_by(|a, b| a.0.cmp(&b.0));
            }
        }
        let ms = |span: Duration| span.as_millis() as u64;
        seen.extend(events.into_iter().map(|(source, e)| (source, e.kind, ms(e.since_previous), ms(e.at - start))));
    }
    seen
}

/// The rules as written, with a counter for each source that every wait visits.
fn run_model(steps: &[Step]) -> Vec<Seen> {
    struct Source {
        since: u64,
        silent: u64,
        ever_beat: bool,
    }
    let (mut now, mut sources, mut seen) = (0, BTreeMap::<String, Source>::new(), Vec::new());
    for step in steps {
        match step {
            Step::Beat(name) => {
                seen.push(match sources.insert(name.clone(), Source { since: now, silent: 0, ever_beat: true }) {
                    Some(old) if old.ever_beat => {
                        (name.clone(), if old.silent >= 3000 { Reacquired } else { Beat }, now - old.since, now)
                    }
                    _ => (name.clone(), Acquired, 0, now),
                });
            }
            Step::Expect(name) => {
                sources.entry(name.clone()).or_insert(Source { since: now, silent: 0, ever_beat: false });
            }
            Step::Forget(name) => drop(sources.remove(name)),
            Step::Wait(ms) => {
                now += ms;
                for (name, source) in &mut sources {
                    let before = source.silent;
                    source.silent += ms.min(&500);
                    for (kind, deadline) in [(Lost, 3000), (Dead, 5000)] {
                        if before < deadline && deadline <= source.silent {
                            let at = now - (source.silent - deadline);
                            seen.push((name.clone(), kind, at - source.since, at));
                        }
                    }
                }
                sources.retain(|_, source| source.silent < 5000);
            }
        }
    }
    seen
}

fn any_step() -> impl Strategy<Value = Step> {
    let source = || (0..4u8).prop_map(|n| format!("host{n}"));
    prop_oneof![
        6 => source().prop_map(Step::Beat),
        1 => source().prop_map(Step::Expect),
        1 => source().prop_map(Step::Forget),
        20 => (0..=5u64).prop_map(|n| Step::Wait(n * 100)),
        1 => (0..60_000u64).prop_map(Step::Wait),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn it_agrees_with_a_naive_model(steps in prop::collection::vec(any_step(), 0..300)) {
        prop_assert_eq!(run_detector(&steps), run_model(&steps));
    }
}

fn watch(ms: u64) -> Vec<Step> {
    vec![Step::Wait(50); (ms / 50) as usize]
}

#[test]
fn a_source_is_lost_after_three_seconds_and_dead_after_five() {
    let beat = || vec![Step::Beat("a".into())];
    let steps = [beat(), watch(1000), beat(), watch(4000), beat(), watch(6000), beat()].concat();
    let seen: Vec<_> = run_detector(&steps).into_iter().map(|(_, kind, since, at)| (kind, since, at)).collect();
    let expected = [
        (Acquired, 0, 0),
        (Beat, 1000, 1000),
        (Lost, 3000, 4000),
        (Reacquired, 4000, 5000),
        (Lost, 3000, 8000),
        (Dead, 5000, 10_000),
        (Acquired, 0, 11_000),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn a_stall_that_swallows_beats_blames_nobody() {
    let beat = || vec![Step::Beat("a".into())];
    let steps = [beat(), watch(1000), vec![Step::Wait(60_000)], watch(1000), beat()].concat();
    assert_eq!(run_detector(&steps).iter().map(|seen| seen.1).collect::<Vec<_>>(), [Acquired, Beat]);
}

#[test]
fn time_spent_on_a_backlog_of_beats_counts_as_a_stall() {
    let start = Instant::now();
    let mut detector = Detector::<String>::new(Timing::default(), start);
    detector.beat("its later beats were dropped", start);
    for tenth in 1..100 {
        detector.beat("backlog", start + Duration::from_millis(tenth * 100));
    }
    assert_eq!(detector.poll(start + Duration::from_secs(10)), None);
}
