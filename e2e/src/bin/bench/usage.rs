//! What a process has used, as Linux counts it.

use std::time::{Duration, Instant};

use anyhow::Context;
use procfs::process::Process;

use crate::figures::Sheet;
use crate::servers::Servers;

/// In user and kernel mode, over all threads.
pub fn cpu_time(pid: u32) -> anyhow::Result<Duration> {
    let stat = Process::new(pid.try_into()?)?.stat()?;
    Ok(Duration::from_secs(stat.utime + stat.stime) / u32::try_from(procfs::ticks_per_second())?)
}

/// Leaves out the kernel's memory for the process's sockets.
pub fn resident_kib(pid: u32) -> anyhow::Result<u64> {
    Process::new(pid.try_into()?)?.status()?.vmrss.context("the process has ended")
}

/// A stopwatch that also follows the CPU time of the servers and of the generator.
pub struct Meter {
    began: Instant,
    servers: Vec<(&'static str, u32, Duration)>,
    generator: Duration,
}

pub struct Usage {
    pub seconds: f64,
    /// CPU seconds, with processes of the same name taken together.
    servers: Vec<(&'static str, f64)>,
    generator: f64,
}

impl Meter {
    pub fn start(servers: &Servers) -> anyhow::Result<Self> {
        let servers = servers.processes().into_iter().map(|(name, pid)| Ok((name, pid, cpu_time(pid)?)));
        let servers = servers.collect::<anyhow::Result<_>>()?;
        Ok(Self { servers, generator: cpu_time(std::process::id())?, began: Instant::now() })
    }

    pub fn stop(self) -> anyhow::Result<Usage> {
        let seconds = self.began.elapsed().as_secs_f64();
        let mut servers = Vec::new();
        for (name, pid, before) in self.servers {
            let used = (cpu_time(pid)? - before).as_secs_f64();
            match servers.last_mut() {
                Some((last, total)) if *last == name => *total += used,
                _ => servers.push((name, used)),
            }
        }
        Ok(Usage { seconds, servers, generator: (cpu_time(std::process::id())? - self.generator).as_secs_f64() })
    }
}

impl Usage {
    pub fn servers_percent(&self) -> f64 {
        100.0 * self.servers_seconds() / self.seconds
    }

    /// Notes the cost of each of `count` things done, and which of the two cores was the limit.
    pub fn note(&self, sheet: &mut Sheet, count: f64, thing: &str) {
        sheet.note(self.servers_seconds() * 1e6 / count, &format!("CPU µs a {thing} in all servers"));
        if self.servers.len() > 1 {
            for (name, used) in &self.servers {
                sheet.note(used * 1e6 / count, &format!("  in {name}"));
            }
        }
        sheet.note(self.servers_percent(), "% of the servers' core in use");
        sheet.note(100.0 * self.generator / self.seconds, "% of the generator's core in use");
    }

    fn servers_seconds(&self) -> f64 {
        self.servers.iter().map(|(_, used)| used).sum()
    }
}
