//! Files, and text that looks like markup.

use std::fs;

use deskwire_e2e::browser::{Browser, named};
use deskwire_e2e::eventually;
use serde_json::json;

use super::{BUBBLES, Visit};

const MARKUP: &str = "<img src=x onerror=alert(1)><b>bold</b> javascript:alert(1) &amp;";

/// WebDriver can neither paste nor drop a file, so these are the events that the browser would send.
async fn give_picture(browser: &Browser, how: &str, name: &str) {
    let script = "
        const canvas = new OffscreenCanvas(480, 300);
        Object.assign(canvas.getContext('2d'), { fillStyle: 'cadetblue' }).fillRect(0, 0, 480, 300);
        const data = new DataTransfer();
        data.items.add(new File([await canvas.convertToBlob()], args[1], { type: 'image/png' }));
        if (args[0] === 'paste') all('textarea')[0].dispatchEvent(new ClipboardEvent('paste', { clipboardData: data }));
        else all('.scroller')[0].dispatchEvent(new DragEvent('drop', { dataTransfer: data, bubbles: true }));";
    browser.run(script, json!([how, name])).await;
}

#[tokio::test]
async fn files_are_picked_pasted_dropped_and_saved_and_a_large_one_is_refused() {
    let Visit { browser, mut alice, mut server, .. } = Visit::start(json!({ "attachment_bytes": 100_000 })).await;
    let directory = tempfile::tempdir().unwrap();
    let (invoice, film) = (directory.path().join("发票.pdf"), directory.path().join("film.mp4"));
    let contents: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    fs::write(&invoice, &contents).unwrap();
    fs::write(&film, [0; 100_001]).unwrap();

    server.node.freeze();
    browser.choose_file(&invoice).await;
    browser.sees(".upload:has(progress)", "发票.pdf").await;
    server.node.thaw();
    assert_eq!(alice.receive().await.attachment.unwrap().size, 100_000);
    browser.click("[data-state=sent] .file").await;
    let saved = browser.downloads().join("发票.pdf");
    eventually("the file is saved", async || fs::read(&saved).is_ok_and(|saved| saved == contents)).await;

    for (how, name) in [("paste", "pasted.png"), ("drop", "dropped.png")] {
        give_picture(&browser, how, name).await;
        assert_eq!(alice.receive().await.attachment.unwrap().name, name);
        browser.until(&format!("all('img[alt=\"{name}\"]')[0]?.naturalWidth === 480")).await;
    }

    browser.choose_file(&film).await;
    browser.sees(".upload", "Too large to send").await;
    browser.screenshots("widget-files").await;
    browser.click(&named("Remove")).await;
    browser.sees_no(".upload").await;
}

#[tokio::test]
async fn messages_names_and_file_names_stay_text() {
    let Visit { browser, mut alice, guest, server } = Visit::start(json!({})).await;
    let (sender, file) = ("<i>bot</i>", "<img src=x onerror=alert(1)>.png");
    browser.say(MARKUP).await;
    assert_eq!(alice.receive().await.text, MARKUP);
    server.desk().admin.post("/v1/messages", json!({ "from": sender, "to": guest, "text": MARKUP })).await;
    give_picture(&browser, "drop", file).await;
    alice.receive().await;

    for is_from_history in [false, true] {
        if is_from_history {
            browser.reload().await;
        }
        browser.sees_all(BUBBLES, &["Hello", MARKUP, MARKUP]).await;
        browser.sees_all(".author", &[sender]).await;
        browser.sees_all(".file bdi", &[file]).await;
        assert_eq!(browser.eval("all('.bubble p *, bdi *').length").await, 0);
    }
}
