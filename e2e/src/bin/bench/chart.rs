//! The conversation loop's rates as an SVG bar chart.

use std::fmt::Write;

use anyhow::Context;

use crate::figures::{RATE, Results, Rounded};

const OWN: &str = "#2563eb";
const PEER: &str = "#9ca3af";

/// Scenario, name, what that server does with a message, and colour.
const BARS: [(&str, &str, &str, &str); 5] = [
    ("conversation-tcp", "Deskwire, TCP", "stored, across nodes, acked", OWN),
    ("conversation-ws", "Deskwire, JSON on WebSocket", "stored, across nodes, acked", OWN),
    ("conversation-mosquitto", "Mosquitto, QoS 1", "not stored, one node, acked", PEER),
    ("conversation-jetstream", "JetStream, republish", "stored, one node, not acked", PEER),
    ("conversation-ejabberd", "ejabberd, XEP-0198", "not stored, one node, acked", PEER),
];

const WIDTH: usize = 720;
const TOP: usize = 48;
const ROW: usize = 42;
const BARS_LEFT: f64 = 230.0;
const LONGEST_BAR: f64 = 410.0;

pub fn draw(results: &Results) -> anyhow::Result<String> {
    let measured = |bar: (_, _, _, _)| Some((results.figure(bar.0, RATE)?.median, bar));
    let mut bars: Vec<_> = BARS.into_iter().filter_map(measured).collect();
    bars.sort_by(|a, b| b.0.total_cmp(&a.0));
    let fastest = bars.first().context("the chart needs a conversation scenario")?.0;

    let (title, height) = ("Conversation loop: messages a second on one core", TOP + ROW * bars.len() + 6);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img"
  font-family="system-ui, sans-serif" font-size="13" fill="#111827">
<title>{title}</title>
<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>
<text x="16" y="28" font-size="15" font-weight="600">{title}</text>
"##
    );
    for (row, (rate, (_, name, promise, colour))) in bars.into_iter().enumerate() {
        let (top, length) = (TOP + ROW * row, LONGEST_BAR * rate / fastest);
        writeln!(svg, r#"<g transform="translate(0 {top})">"#)?;
        writeln!(svg, r#"  <text x="16" y="12">{name}</text>"#)?;
        writeln!(svg, r##"  <text x="16" y="27" font-size="11" fill="#6b7280">{promise}</text>"##)?;
        writeln!(svg, r#"  <rect x="{BARS_LEFT}" y="2" width="{length:.0}" height="24" rx="2" fill="{colour}"/>"#)?;
        writeln!(svg, r#"  <text x="{:.0}" y="19">{}</text>"#, BARS_LEFT + length + 8.0, Rounded(rate.round()))?;
        writeln!(svg, "</g>")?;
    }
    Ok(svg + "</svg>\n")
}
