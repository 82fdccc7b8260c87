//! Gives free memory back to the system: soon after a burst, and all of it when the machine is short.

use std::time::Duration;

use sysinfo::{MemoryRefreshKind, System};

const TIDY_INTERVAL: Duration = Duration::from_secs(1);

/// The allocator gives back what has been free for a second, but only when it is called, which an idle node never does.
pub async fn tidy() {
    loop {
        tokio::time::sleep(TIDY_INTERVAL).await;
        mimalloc::collect(false);
    }
}

/// A `threshold` of 0 is off.
pub async fn monitor(threshold: u8, interval: Duration) {
    let (1.., Ok(mut system)) = (threshold, System::new()) else { return };
    loop {
        tokio::time::sleep(interval).await;
        let used_percent = used_percent(&mut system);
        if used_percent > f64::from(threshold) {
            mimalloc::collect(true);
            tracing::info!(used_percent = used_percent.round(), "returned free memory to the system");
        }
    }
}

/// Of the host's memory or of the container's limit, whichever is tighter.
fn used_percent(system: &mut System) -> f64 {
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let percent = |used: u64, total: u64| 100.0 * used as f64 / total.max(1) as f64;
    let host = percent(system.total_memory() - system.available_memory(), system.total_memory());
    system.cgroup_limits().map_or(host, |container| host.max(percent(container.rss, container.total_memory)))
}
