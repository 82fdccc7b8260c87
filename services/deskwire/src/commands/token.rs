//! `deskwire token`

use deskwire_schemas::v1::{Token, TokenRequest};
use reqwest::Method;

use super::api;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    uid: String,
    /// The account is a support engineer's
    #[arg(long)]
    engineer: bool,
}

pub async fn run(Args { uid, engineer }: Args, settings: &Settings) -> anyhow::Result<()> {
    let request = TokenRequest { uid, engineer, ..Default::default() };
    let Token { token } = api::call(settings, Method::POST, "/v1/tokens", &request).await?;
    println!("{token}");
    Ok(())
}
