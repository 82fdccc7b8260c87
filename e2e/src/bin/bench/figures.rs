//! What the runs measured, and its medians, spreads and ratios.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

pub const RATE: &str = "messages a second";
pub const P50: &str = "ms to deliver, p50";
pub const P99: &str = "ms to deliver, p99";
pub const LOGINS: &str = "logins a second";
pub const IDLE_KIB: &str = "KiB per idle connection";

/// The figures that are also shown as a ratio to the scenario's baseline.
const COMPARED: [&str; 5] = [RATE, P50, P99, LOGINS, IDLE_KIB];

/// One scenario's figures, each with a sample from every run, in the order in which they were first noted.
#[derive(Default)]
pub struct Sheet(Vec<(String, Vec<f64>)>);

impl Sheet {
    pub fn note(&mut self, sample: f64, meaning: &str) {
        match self.0.iter_mut().find(|(known, _)| known == meaning) {
            Some((_, samples)) => samples.push(sample),
            None => self.0.push((meaning.into(), vec![sample])),
        }
    }

    /// Notes the median and the 99th percentile, in milliseconds.
    pub fn note_delays(&mut self, mut delays: Vec<Duration>, p50: &str, p99: &str) {
        delays.sort_unstable();
        for (percent, meaning) in [(50, p50), (99, p99)] {
            if let Some(delay) = delays.get(delays.len() * percent / 100) {
                self.note(delay.as_secs_f64() * 1e3, meaning);
            }
        }
    }
}

/// The sheets of the scenarios that have not failed.
#[derive(Default)]
pub struct Results(pub HashMap<&'static str, Sheet>);

impl Results {
    pub fn figure(&self, scenario: &str, meaning: &str) -> Option<Spread> {
        Spread::of(self.samples(scenario, meaning)?.to_vec())
    }

    /// Divides each run by the baseline's run of the same round, so that a slow minute of the machine cancels out.
    pub fn ratio(&self, scenario: &str, baseline: &str, meaning: &str) -> Option<Spread> {
        let pairs = self.samples(scenario, meaning)?.iter().zip(self.samples(baseline, meaning)?);
        Spread::of(pairs.map(|(own, other)| own / other).collect())
    }

    pub fn print(&self, scenario: &str, baseline: Option<&str>) {
        for (meaning, _) in self.0.get(scenario).iter().flat_map(|sheet| &sheet.0) {
            if let Some(figure) = self.figure(scenario, meaning) {
                println!("{:>12}  {meaning}{}", Rounded(figure.median), figure.range());
            }
            if let Some(baseline) = baseline.filter(|_| COMPARED.contains(&meaning.as_str()))
                && let Some(ratio) = self.ratio(scenario, baseline, meaning)
            {
                println!("{:>12}    × {baseline}{}", Rounded(ratio.median), ratio.range());
            }
        }
    }

    fn samples(&self, scenario: &str, meaning: &str) -> Option<&[f64]> {
        self.0.get(scenario)?.0.iter().find(|(known, _)| known == meaning).map(|(_, samples)| &samples[..])
    }
}

#[derive(Clone, Copy)]
pub struct Spread {
    pub median: f64,
    pub least: f64,
    pub most: f64,
}

impl Spread {
    pub fn of(mut samples: Vec<f64>) -> Option<Self> {
        samples.sort_by(f64::total_cmp);
        let (&least, &most) = samples.first().zip(samples.last())?;
        Some(Self { median: samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2]), least, most })
    }

    /// To follow a figure. Empty if the runs agree.
    pub fn range(self) -> String {
        if self.least == self.most {
            String::new()
        } else {
            format!(" ({} to {})", Rounded(self.least), Rounded(self.most))
        }
    }
}

/// Shows three digits, or a whole number with its thousands set apart.
pub struct Rounded(pub f64);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.0.abs();
        let decimals =
            if self.0.fract() == 0.0 { 0 } else { [1.0, 10.0, 100.0].iter().filter(|&&step| size < step).count() };
        let mut text = format!("{size:.decimals$}");
        if decimals == 0 {
            (1..text.len()).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
        }
        f.pad(&if self.0 < 0.0 { format!("-{text}") } else { text })
    }
}
