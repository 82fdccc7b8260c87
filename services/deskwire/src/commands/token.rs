//! `deskwire token`

use deskwire_schemas::v1::{Token, TokenRequest};

use super::api::Api;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    uid: String,
    /// The account is a support engineer's
    #[arg(long)]
    engineer: bool,
    /// For one device class only: 0 desktop, 1 mobile, 2 UWP
    #[arg(long)]
    class: Option<u32>,
    /// How long the token can be used to log in [default: for ever]
    #[arg(long, value_name = "MS")]
    ttl_ms: Option<u64>,
    /// What engineers are shown as the account's name
    #[arg(long)]
    name: Option<String>,
    /// The queues that an engineer serves; '*' for all [default: as before, at first all]
    #[arg(long, value_delimiter = ',', requires = "engineer")]
    queues: Vec<String>,
}

pub async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let Args { uid, engineer, class, ttl_ms, name, queues } = args;
    let profile = name.into_iter().map(|name| ("name".into(), name)).collect();
    let request = TokenRequest { uid, engineer, class, ttl_ms: ttl_ms.unwrap_or(0), profile, queues };
    let Token { token } = Api::new(settings)?.post("/v1/tokens", &request).await?;
    super::print(&format!("{token}\n"))
}
