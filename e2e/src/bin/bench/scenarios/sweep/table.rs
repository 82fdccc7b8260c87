//! The sweep's figures at both sizes, side by side.

use std::collections::BTreeMap;
use std::time::Duration;

use deskwire_e2e::Wire;

use crate::figures::{Rounded, Spread};
use crate::servers::Servers;
use crate::usage::resident_kib;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Milliseconds,
    Mebibytes,
}

/// The samples of one deployment at one size.
#[derive(Default)]
pub struct Column(BTreeMap<(Unit, String), Vec<f64>>);

impl Column {
    pub fn note(&mut self, name: &str, wire: Option<Wire>, delay: Duration) {
        let wire = match wire {
            Some(Wire::Tcp) => " (TCP)",
            Some(Wire::WebSocketProtobuf) => " (WebSocket)",
            Some(Wire::WebSocketJson) => " (JSON)",
            None => "",
        };
        self.0.entry((Unit::Milliseconds, format!("{name}{wire}"))).or_default().push(delay.as_secs_f64() * 1e3);
    }

    pub fn note_memory(&mut self, servers: &Servers, when: &str) -> anyhow::Result<()> {
        for (name, pid) in servers.processes() {
            let resident = resident_kib(pid)? as f64 / 1024.0;
            self.0.insert((Unit::Mebibytes, format!("{name}, {when} the requests")), vec![resident]);
        }
        Ok(())
    }

    fn median(&self, key: &(Unit, String)) -> Option<f64> {
        Some(Spread::of(self.0.get(key)?.clone())?.median)
    }
}

pub struct Row {
    unit: Unit,
    deployment: &'static str,
    name: String,
    usual: f64,
    tenfold: f64,
}

impl Row {
    fn ratio(&self) -> f64 {
        self.tenfold / self.usual
    }
}

pub fn rows(deployment: &'static str, usual: &Column, tenfold: &Column) -> Vec<Row> {
    let row = |key: &(Unit, String)| {
        Some(Row {
            unit: key.0,
            deployment,
            name: key.1.clone(),
            usual: usual.median(key)?,
            tenfold: tenfold.median(key)?,
        })
    };
    usual.0.keys().filter_map(row).collect()
}

/// The times and then the memory, each with what grew most first.
pub fn print(mut rows: Vec<Row>) {
    rows.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()));
    for (unit, title) in [(Unit::Milliseconds, "median ms"), (Unit::Mebibytes, "resident MiB")] {
        println!("\n{:>8}{:>10}{:>11}  {title}", "Ratio", "Usual", "Ten times");
        for row in rows.iter().filter(|row| row.unit == unit) {
            let (usual, tenfold) = (Rounded(row.usual), Rounded(row.tenfold));
            println!("{:>8.2}{usual:>10}{tenfold:>11}  {:<12}{}", row.ratio(), row.deployment, row.name);
        }
    }
}
