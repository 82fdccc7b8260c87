//! `deskwire config`

use serde_json::json;

use crate::cli::Role;
use crate::settings::{Loaded, Mode};

/// Checks all that a start would, short of opening a port or a connection.
pub fn run(role: Role, Loaded { settings, without_effect }: Loaded) -> anyhow::Result<()> {
    let mut shown = serde_json::to_value(&settings)?;
    shown["server_id"] = json!(settings.server_id(role));
    shown["admin_port"] = json!(settings.admin_address(role).port());
    shown["listen_ip"] = json!(settings.listen_address(role, 0).ip());
    if role.has_clients() {
        let tls = settings.tls()?;
        let gateway = match role {
            Role::ServiceCenter => settings.engineer_gateway(role, tls)?,
            _ => settings.user_gateway(role, tls)?,
        };
        shown["boss_listen_port"] = json!(gateway.tcp_address.port());
        shown["ws_port"] = json!(gateway.ws_address.port());
        shown["heartbeat_timeout_ms"] = json!(gateway.idle_timeout.as_millis());
        settings.pushes()?;
    }
    if role == Role::ServiceCenter || role == Role::Standalone && settings.mode == Mode::Support {
        settings.records(role)?;
        settings.destinations(role)?;
    }
    if !without_effect.is_empty() {
        eprintln!("These settings have no effect in this release: {}", without_effect.join(", "));
    }
    super::print(&format!("{shown:#}\n"))
}
