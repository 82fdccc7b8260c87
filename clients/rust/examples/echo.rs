//! An engineer who answers every message with its own text. With `deskwire` running:
//!
//!     DESKWIRE_TOKEN=$(deskwire token echo --engineer) cargo run -p deskwire-client --example echo

use std::env;

use deskwire_client::{Event, Options};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = env::args().nth(1).unwrap_or_else(|| "tcp://127.0.0.1:12888".into());
    let token = env::var("DESKWIRE_TOKEN").map_err(|_| "set DESKWIRE_TOKEN to a token of the engineer `echo`")?;
    let (client, mut events) = Options::new(server, "echo", token).connect().await?;
    loop {
        match events.next().await? {
            Event::Connected(welcome) => println!("connected to {}", welcome.server_id),
            Event::Disconnected(cause) => println!("reconnecting: {cause}"),
            Event::Message(message) => match client.send(&message.from, message.text).await {
                Ok(_) => println!("answered {}", message.from),
                Err(error) => println!("could not answer {}: {error}", message.from),
            },
            _ => {}
        }
    }
}
