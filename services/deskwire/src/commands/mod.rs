//! The commands that are not a role.

pub mod api;
pub mod chat;
pub mod token;
