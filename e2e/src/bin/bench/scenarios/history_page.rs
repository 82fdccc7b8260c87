//! An engineer on TCP pages and searches through a large history, one request at a time.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use deskwire_e2e::{Client, Wire};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{History, HistoryRequest};

use crate::Load;
use crate::api::Api;
use crate::archive::Archive;
use crate::figures::Sheet;
use crate::servers::{Population, Servers, Setup, Sql, System};
use crate::texts::{ABSENT_WORD, COMMON_WORD};

pub const AT_ANY_DEPTH: &str = "ms for a page at any depth, p50";

const PAGES: usize = 500;
const SEARCHES_OF_ALL: usize = 10;

pub async fn run(sql: Sql, core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let system = System::Deskwire(Setup { history: Some(sql), ..Setup::PLAIN });
    let servers = Servers::start(system, core, Population { customers: 0, agents: 0 }).await?;
    let deployment = servers.deskwire().context("only Deskwire has a history")?;
    let began = Instant::now();
    let archive = Archive::write(load.rows, deployment.records()?, &Api::new(&servers)?).await?;
    sheet.note(began.elapsed().as_secs_f64(), &format!("s to write {} rows", load.rows));
    let mut reader = Reader { engineer: deployment.agents_center.login("reader").wire(Wire::Tcp).await, archive };

    let newest = |archive: &Archive, row| HistoryRequest { uid: archive.customer_of(row), ..Default::default() };
    let up_to = |archive: &Archive, row| (archive.seq_of(row) + 1).to_string();
    let before = |archive: &Archive, row| HistoryRequest { before: up_to(archive, row), ..newest(archive, row) };
    let after = |archive: &Archive, row| HistoryRequest {
        after: (archive.seq_of(row) - 1).to_string(),
        ..newest(archive, row)
    };
    let search = |archive: &Archive, row| HistoryRequest { search: COMMON_WORD.into(), ..newest(archive, row) };
    let search_all = |word: &'static str| {
        move |archive: &Archive, row| HistoryRequest {
            search: word.into(),
            before: up_to(archive, row),
            ..Default::default()
        }
    };
    let has_the_row = |page: &History, seq| page.messages.iter().any(|message| message.seq == seq);
    let has_any = |page: &History, _| !page.messages.is_empty();
    let all_have_the_word = |page: &History, _| page.messages.iter().all(|message| message.text.contains(COMMON_WORD));

    for (p50, delays) in [
        (AT_ANY_DEPTH, reader.time(PAGES, before, has_the_row).await?),
        ("ms for a page forwards, p50", reader.time(PAGES, after, has_the_row).await?),
        ("ms for the newest page, p50", reader.time(PAGES, newest, has_any).await?),
        ("ms to search one conversation, p50", reader.time(PAGES, search, all_have_the_word).await?),
        (
            "ms to search all for a common word, p50",
            reader.time(SEARCHES_OF_ALL, search_all(COMMON_WORD), all_have_the_word).await?,
        ),
        (
            "ms for one request of a search of all for an absent word, p50",
            reader.time(SEARCHES_OF_ALL, search_all(ABSENT_WORD), |page, _| page.messages.is_empty()).await?,
        ),
    ] {
        sheet.note_delays(delays, p50, &p50.replace("p50", "p99"));
    }
    Ok(())
}

struct Reader {
    engineer: Client,
    archive: Archive,
}

impl Reader {
    /// Each request starts from a random row, whose `seq` goes to `is_right` with the page.
    async fn time(
        &mut self,
        count: usize,
        request: impl Fn(&Archive, u64) -> HistoryRequest,
        is_right: impl Fn(&History, u64) -> bool,
    ) -> anyhow::Result<Vec<Duration>> {
        let mut delays = Vec::new();
        for _ in 0..count {
            let row = rand::random_range(0..self.archive.rows);
            let (request, began) = (request(&self.archive, row), Instant::now());
            let Body::History(page) = self.engineer.ask(Request::History(request.clone())).await? else {
                bail!("no page for {request:?}");
            };
            delays.push(began.elapsed());
            ensure!(is_right(&page, self.archive.seq_of(row)), "the wrong page for {request:?}");
        }
        Ok(delays)
    }
}
