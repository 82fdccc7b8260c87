//! Keeps a copy of the roster true. The ServiceCenter's updates and the time go in, actions come out.

use std::time::{Duration, Instant};

use deskwire_liveness::{Detector, EventKind, Timing};
use deskwire_schemas::cluster::{RosterUpdate, SnapshotPart};
use deskwire_schemas::v1::Engineer;

const ASK_INTERVAL: Duration = Duration::from_millis(500);
/// The detector's one source.
const SERVICE_CENTER: &str = "";

#[derive(Debug, PartialEq)]
pub enum Action {
    Replace(Vec<Engineer>),
    Apply(Vec<Engineer>),
    /// The ServiceCenter is dead.
    Clear,
    AskForSnapshot,
}

pub struct Replica {
    detector: Detector<String>,
    /// The highest term heard from a ServiceCenter that is not dead.
    term: u64,
    /// The version that the copy is at; `None` while it is waiting for a snapshot.
    version: Option<u64>,
    partial: Partial,
    asked: Option<Instant>,
}

#[derive(Default)]
struct Partial {
    version: u64,
    parts: u32,
    engineers: Vec<Engineer>,
}

impl Replica {
    pub fn new(now: Instant) -> Self {
        let detector = Detector::new(Timing::default(), now);
        Self { detector, term: 0, version: None, partial: Partial::default(), asked: None }
    }

    pub fn handle(&mut self, update: RosterUpdate, now: Instant) -> Option<Action> {
        let RosterUpdate { term, version, engineers, snapshot } = update;
        if term < self.term {
            return None;
        }
        self.detector.beat(SERVICE_CENTER, now);
        if term > self.term {
            (self.term, self.version, self.partial) = (term, None, Partial::default());
        }
        match (snapshot, self.version) {
            (_, Some(current)) if version <= current => None,
            (Some(part), _) => self.assemble(version, part, engineers),
            (None, Some(current)) if version == current + 1 && !engineers.is_empty() => {
                self.version = Some(version);
                Some(Action::Apply(engineers))
            }
            (None, _) => {
                self.version = None;
                self.poll(now)
            }
        }
    }

    pub fn poll(&mut self, now: Instant) -> Option<Action> {
        if self.detector.poll(now).is_some_and(|(_, event)| event.kind == EventKind::Dead) {
            (self.term, self.version) = (0, None);
            return Some(Action::Clear);
        }
        if self.version.is_some() || self.asked.is_some_and(|asked| now < asked + ASK_INTERVAL) {
            return None;
        }
        self.asked = Some(now);
        Some(Action::AskForSnapshot)
    }

    fn assemble(&mut self, version: u64, part: SnapshotPart, engineers: Vec<Engineer>) -> Option<Action> {
        self.version = None;
        if part.index == 0 {
            self.partial = Partial { version, ..Partial::default() };
        }
        if (version, part.index) != (self.partial.version, self.partial.parts) {
            return None;
        }
        self.partial.parts += 1;
        self.partial.engineers.extend(engineers);
        (self.partial.parts == part.count).then(|| {
            self.version = Some(version);
            Action::Replace(std::mem::take(&mut self.partial).engineers)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn engineers(uids: &[&str]) -> Vec<Engineer> {
        uids.iter().map(|&uid| Engineer { uid: uid.into(), status: 1 }).collect()
    }

    fn update(term: u64, version: u64, uids: &[&str]) -> RosterUpdate {
        RosterUpdate { term, version, engineers: engineers(uids), snapshot: None }
    }

    fn part(index: u32, count: u32, version: u64, uids: &[&str]) -> RosterUpdate {
        RosterUpdate { snapshot: Some(SnapshotPart { index, count }), ..update(7, version, uids) }
    }

    fn synced(now: Instant) -> Replica {
        let mut replica = Replica::new(now);
        assert_eq!(replica.handle(part(0, 1, 3, &["a"]), now), Some(Action::Replace(engineers(&["a"]))));
        replica
    }

    #[test]
    fn a_beat_shows_a_missed_change() {
        let now = Instant::now();
        let mut replica = synced(now);
        assert_eq!(replica.handle(update(7, 4, &["b"]), now), Some(Action::Apply(engineers(&["b"]))));
        assert_eq!(replica.handle(update(7, 4, &[]), now), None);
        assert_eq!(replica.handle(update(7, 5, &[]), now), Some(Action::AskForSnapshot));
    }

    #[test]
    fn a_snapshot_counts_only_when_whole() {
        let now = Instant::now();
        let mut replica = synced(now);
        assert_eq!(replica.handle(part(0, 3, 9, &["a"]), now), None);
        assert_eq!(replica.handle(part(2, 3, 9, &["c"]), now), None);
        assert_eq!(replica.poll(now), Some(Action::AskForSnapshot));
        assert_eq!(replica.handle(part(0, 2, 9, &["a"]), now), None);
        assert_eq!(replica.handle(part(1, 2, 9, &["b"]), now), Some(Action::Replace(engineers(&["a", "b"]))));
    }

    #[test]
    fn a_deposed_service_center_neither_changes_the_roster_nor_keeps_it_alive() {
        let start = Instant::now();
        let mut replica = synced(start);
        let actions = (1..=50).flat_map(|tenth| {
            let now = start + Duration::from_millis(tenth * 100);
            [replica.handle(update(6, 4, &["b"]), now), replica.poll(now)]
        });
        assert_eq!(actions.flatten().collect::<Vec<_>>(), [Action::Clear]);
    }
}
