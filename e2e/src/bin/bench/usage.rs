//! What a process has used, as Linux counts it.

use std::time::Duration;

use anyhow::Context;
use procfs::process::Process;

/// In user and kernel mode, over all threads.
pub fn cpu_time(pid: u32) -> anyhow::Result<Duration> {
    let stat = Process::new(pid.try_into()?)?.stat()?;
    Ok(Duration::from_secs(stat.utime + stat.stime) / u32::try_from(procfs::ticks_per_second())?)
}

/// Leaves out the kernel's memory for the process's sockets.
pub fn resident_kib(pid: u32) -> anyhow::Result<u64> {
    Process::new(pid.try_into()?)?.status()?.vmrss.context("the process has ended")
}
