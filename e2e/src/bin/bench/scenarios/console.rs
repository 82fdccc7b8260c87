//! The console in Chromium, which shares the load generator's core: its start, and its frames in a long transcript.

use std::time::Duration;

use anyhow::Context;
use deskwire_e2e::browser::{Browser, DESKTOP, named};
use deskwire_e2e::{Client, Desk, Sandbox, Standalone, message_to};
use serde_json::json;
use tokio::time::interval;

use crate::Load;
use crate::figures::Sheet;

pub const USABLE: &str = "ms from opening the link to a list of 200 conversations, with an empty cache";

const ENGINEER: &str = "alice";
const CONVERSATIONS: usize = 200;
const TRANSCRIPT: usize = 10_000;
/// Messages that one side writes before the other answers.
const TURN: usize = 20;
const ARRIVAL_INTERVAL: Duration = Duration::from_millis(50);

/// Gives the time of the first frame after the one that has every row.
const WATCH_START: &str = "
    window.usable = (rows) => new Promise(function look(done) {
        const isFull = document.querySelectorAll('.open .thread').length === rows;
        requestAnimationFrame(() => (isFull ? done(performance.now()) : look(done)));
    });";

/// Scrolls by `args[1]` pixels a frame for `args[0]` ms, and gives the time that each frame took.
const TIME_FRAMES: &str = "
    const [scroller, times] = [visible('.scroller')[0], []];
    const frame = () => new Promise(requestAnimationFrame);
    for (let last = await frame(), end = last + args[0]; last < end; last += times.at(-1)) {
        scroller.scrollTop += args[1];
        times.push((await frame()) - last);
    }
    return times;";

pub async fn run(core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let settings = json!({ "send_rate_limit": 0, "engineer_capacity": CONVERSATIONS });
    let mut server = Standalone::on(&Sandbox::pinned(core), settings);
    server.node.start().await;
    let desk = server.desk();
    let mut talker = fill_desk(&desk).await?;

    let browser = Browser::start().await;
    browser.resize(DESKTOP).await;
    let source = format!("{WATCH_START} window.usableAt = usable({CONVERSATIONS});");
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source })).await;
    let token = desk.sc.account(ENGINEER).await;
    browser.open(&format!("http://{}/#uid={ENGINEER}&token={token}", desk.sc.websocket)).await;
    sheet.note(browser.eval("usableAt").await.as_f64().context("no time")?, USABLE);

    // The way to the first message loads all the others.
    browser.type_in(&named("Search"), "first of all").await;
    browser.click(".matches .thread").await;
    browser.sees(".found", "The first of all").await;
    browser.click(&named("End the search")).await;
    let frames = time_frames(&browser, &mut talker, load.length(), 100).await?;
    sheet.note_delays(frames, "ms a frame, scrolling and receiving, p50", "ms a frame, scrolling and receiving, p99");

    browser.click(&named("Latest messages")).await;
    let frames = time_frames(&browser, &mut talker, load.length(), 0).await?;
    sheet.note_delays(frames, "ms a frame, following what arrives, p50", "ms a frame, following what arrives, p99");
    talker.send("", "The last of all").await?;
    browser.sees(".bubble", "The last of all").await;
    Ok(())
}

/// Gives the engineer all the conversations. Returns the customer of the long one.
async fn fill_desk(desk: &Desk) -> anyhow::Result<Client> {
    let mut engineer = desk.sc.login(ENGINEER).await;
    for number in 1..CONVERSATIONS {
        desk.uc1.login(&format!("customer{number}")).await.send("", &sentence(number)).await?;
    }
    let mut talker = desk.uc1.login("talker").await;
    talker.send("", "The first of all").await?;
    take(&mut engineer, CONVERSATIONS).await;
    for _ in 0..TRANSCRIPT / TURN / 2 {
        engineer.submit_all((0..TURN).map(|number| message_to("talker", &sentence(number)))).await;
        take(&mut talker, TURN).await;
        talker.submit_all((0..TURN).map(|number| message_to("", &sentence(number)))).await;
        take(&mut engineer, TURN).await;
    }
    // A read of the history waits for the database to catch up, which the console is not to be timed for.
    desk.admin.get("/v1/users/talker/history").await;
    Ok(talker)
}

async fn take(client: &mut Client, count: usize) {
    for _ in 1..count {
        client.message().await;
    }
    client.receive().await;
    client.backlog.clear();
}

/// Of one to three lines in the transcript.
fn sentence(number: usize) -> String {
    "The printer is still on fire. ".repeat(1 + number % 7)
}

async fn time_frames(
    browser: &Browser,
    talker: &mut Client,
    length: Duration,
    pixels_a_frame: u32,
) -> anyhow::Result<Vec<Duration>> {
    let mut timing = std::pin::pin!(browser.run(TIME_FRAMES, json!([length.as_millis() as u64, pixels_a_frame])));
    let mut arrivals = interval(ARRIVAL_INTERVAL);
    loop {
        tokio::select! {
            times = &mut timing => {
                let times: Vec<f64> = serde_json::from_value(times)?;
                return Ok(times.into_iter().map(|ms| Duration::from_secs_f64(ms / 1e3)).collect());
            }
            _ = arrivals.tick() => drop(talker.send("", &sentence(1)).await?),
        }
    }
}
