//! `deskwire chat`: a terminal client. Received messages go to stdout, and everything else to stderr.

mod commands;
mod conversation;
mod terminal;
mod tickets;

use std::io;

use anyhow::anyhow;
use deskwire_client::{Error, ErrorCode, Options};

use conversation::Chat;
use terminal::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The account to log in as
    uid: String,
    /// Its token, from `deskwire token`
    #[arg(long, env = "DESKWIRE_TOKEN", hide_env_values = true, allow_hyphen_values = true)]
    token: String,
    /// Log in as a support engineer
    #[arg(long)]
    engineer: bool,
    /// A tcp://, tls://, ws:// or wss:// address [default: tcp://127.0.0.1:13888, or port 12888 with --engineer]
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Whom to write to [default: a customer's ticket, or else whoever wrote last]
    #[arg(long, value_name = "UID")]
    to: Option<String>,
    /// The http:// or https:// address for attachments [default: the server's WebSocket port]
    #[arg(long, value_name = "URL")]
    files_url: Option<String>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let default_server = if args.engineer { "tcp://127.0.0.1:12888" } else { "tcp://127.0.0.1:13888" };
    let server = args.server.as_deref().unwrap_or(default_server);
    let mut options = Options::new(server, &args.uid, &args.token);
    if let Some(base) = &args.files_url {
        options = options.files_url(base);
    }
    let connected = options.connect().await;
    let (client, events) = connected.map_err(|error| explain_failed_login(&error, &args, server))?;
    Chat::new(client, args).converse(events).await
}

fn explain_failed_login(error: &Error, args: &Args, server: &str) -> anyhow::Error {
    let (uid, role_flag) = (&args.uid, if args.engineer { " --engineer" } else { "" });
    let roles = "Engineers log in with --engineer on the ServiceCenter's port, customers without it on a UserCenter's";
    match (error, error.code()) {
        (Error::Unreachable { cause, .. }, _) if cause.kind() == io::ErrorKind::ConnectionRefused => {
            anyhow!("nothing is listening at {server}. Start `deskwire`, or name another address with --server")
        }
        (_, Some(ErrorCode::Unauthorized)) => {
            anyhow!("wrong or expired token for {uid}. `deskwire token {uid}{role_flag}` makes a new one. {roles}")
        }
        (_, Some(ErrorCode::Forbidden)) => anyhow!("{uid} may not log in at {server}. {roles}"),
        (Error::LinkLost(_) | Error::Silent, _) => {
            anyhow!("no login at {server}: {error}. Check that the port is Deskwire's, and of that scheme")
        }
        _ => anyhow!("{}", printable(&error.to_string())),
    }
}
