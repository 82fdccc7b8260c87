//! Black-box tests of real processes. `e2e/test` runs them.

mod admin;
mod bad_input;
mod delivery;
mod harness;
mod idle;
mod kicks;
mod login;
mod mailbox;
mod presence;
mod protocol;
mod roles;
mod roster;
mod router;
mod sdk;
mod sending;
mod server_id;
mod settings;
mod standalone;
mod support;
