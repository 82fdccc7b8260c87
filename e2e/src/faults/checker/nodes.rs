//! Every node is ready again, but for the one ServiceCenter that stands by.

use super::{Findings, mismatch};
use crate::faults::Server;
use crate::faults::region::Region;

pub async fn check(region: &Region) -> Findings {
    let (mut findings, mut active) = (Vec::new(), 0);
    for (server, admin) in &region.admins {
        match (server, admin.status("/readyz").await) {
            (_, None) => findings.push(format!("{server} does not answer")),
            (Server::ServiceCenter(_), Some(status)) => active += usize::from(status.is_success()),
            (_, Some(status)) => findings.extend((!status.is_success()).then(|| format!("{server} is not ready"))),
        }
    }
    findings.extend(mismatch("the number of active ServiceCenters", active, 1));
    Ok(findings)
}
