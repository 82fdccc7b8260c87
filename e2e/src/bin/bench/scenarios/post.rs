//! A backend posts messages to connected customers, who ack them.

use std::sync::Arc;
use std::time::Instant;

use deskwire_schemas::v1::{MessageRequest, Receipt};
use tokio::task::JoinSet;

use super::conversation::{Talk, TimedRun};
use super::{CHECKED, WARM_UP};
use crate::Load;
use crate::api::Api;
use crate::figures::{RATE, Sheet};
use crate::servers::{Setup, System};
use crate::traffic::Books;

const CONCURRENT_POSTS: usize = 64;

pub async fn run(core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let (servers, mut traffic) = Talk::USUAL.gather(System::Deskwire(Setup::PLAIN), core, load).await?;
    let (api, until) = (Api::new(&servers)?, Instant::now() + WARM_UP + load.length());
    let mut posters = JoinSet::new();
    for first in 0..CONCURRENT_POSTS {
        // A customer has one poster, which keeps their messages in order.
        let to_customers = (1..traffic.books.lanes()).step_by(2).skip(first).step_by(CONCURRENT_POSTS);
        posters.spawn(post(api.clone(), traffic.books.clone(), to_customers.collect(), until));
    }
    let timed = TimedRun::take(&servers, &mut traffic, load.length()).await;
    posters.join_all().await.into_iter().collect::<anyhow::Result<()>>()?;
    timed?.note(sheet, RATE);
    sheet.note(traffic.settle(&servers).await? as f64, CHECKED);
    Ok(())
}

async fn post(api: Api, books: Arc<Books>, lanes: Vec<usize>, until: Instant) -> anyhow::Result<()> {
    for (number, &lane) in lanes.iter().cycle().enumerate() {
        if Instant::now() >= until {
            break;
        }
        let (to, text) = books.compose(lane);
        let (from, to, client_id) = ("backend".into(), to.into(), number.to_string());
        let message = MessageRequest { from, to, client_id, text, ..MessageRequest::default() };
        api.post("/v1/messages").json(&message).send().await?.error_for_status()?.json::<Receipt>().await?;
        books.confirm(1);
    }
    Ok(())
}
