//! The Rust client for Deskwire. It keeps one session alive through lost links and restarted servers, so that each
//! message you send arrives once and in order, and each message sent to you is handed over once.
//!
//! ```no_run
//! use deskwire_client::{Event, Options};
//!
//! # async fn talk() -> Result<(), deskwire_client::Error> {
//! let (client, mut events) = Options::new("tcp://127.0.0.1:13888", "C42", "a token").connect().await?;
//! client.send_to_ticket("My printer is on fire").await?;
//! loop {
//!     if let Event::Message(message) = events.next().await? {
//!         println!("{}: {}", message.from, message.text);
//!     }
//! }
//! # }
//! ```

#![warn(missing_docs)]

mod backoff;
mod catch_up;
mod client;
mod desk;
mod driver;
mod endpoint;
mod error;
mod events;
mod files;
mod inbox;
mod intake;
mod keepalive;
mod link;
mod login;
mod options;
mod requests;
mod ticket_order;
mod tickets;

pub use client::{Client, Draft, PendingReceipt};
pub use deskwire_schemas::ErrorCode;
pub use deskwire_schemas::v1::{
    Attachment, Conversation, Device, Engineer, Error as Refusal, Goodbye, History, HistoryRequest, Message,
    OtherLogin, Platform, PresenceEntry, Read, Receipt, Signal, Status, Ticket, TicketState, Tickets, Upload, User,
    Welcome,
};
pub use error::Error;
pub use events::{Event, Events};
pub use options::Options;

fn random_id() -> String {
    format!("{:032x}", rand::random::<u128>())
}
