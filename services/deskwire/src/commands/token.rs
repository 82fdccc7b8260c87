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
}

pub async fn run(Args { uid, engineer, class, ttl_ms }: Args, settings: &Settings) -> anyhow::Result<()> {
    let request = TokenRequest { uid, engineer, class, ttl_ms: ttl_ms.unwrap_or(0) };
    let Token { token } = Api::new(settings)?.post("/v1/tokens", &request).await?;
    super::print(&format!("{token}\n"))
}
