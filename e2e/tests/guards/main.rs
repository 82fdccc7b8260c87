//! Clients that ask too much of a node, and a node that runs out of files or disk. Each test has a cap on the node's
//! memory, and a bystander who must not notice. They are heavy, so they take turns.

mod bystander;
mod disk;
mod files;
mod floods;
mod guesses;
mod scene;
mod silence;
mod stalled_readers;
mod storms;
#[allow(dead_code)]
#[path = "../e2e/support.rs"]
mod support;
mod transfers;
