//! A real Chromium, used as a person would use it.
//!
//! A target is a CSS selector, which also reaches into shadow roots, or `named("Send")` for a control by its name.
//! Every step waits until its target is visible. An error in the console, which includes each violation of a
//! Content-Security-Policy, fails the test.

mod site;
mod webdriver;

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};
pub use site::Site;
use webdriver::WebDriver;

use crate::{PATIENCE, eventually};

pub const ENTER: &str = "\u{E007}";
pub const ESCAPE: &str = "\u{E00C}";
pub const TAB: &str = "\u{E004}";
/// Held to the end of the keys that it is typed with.
pub const SHIFT: &str = "\u{E008}";

pub const DESKTOP: (u32, u32) = (1280, 800);
pub const PHONE: (u32, u32) = (390, 780);

/// Names the directory that screenshots go to. Without it none are taken.
const SCREENSHOTS: &str = "E2E_SCREENSHOTS";
/// Defines `all(target)` and `visible(target)` for every script.
const FINDERS: &str = include_str!("finders.js");
const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";

/// The target for a button, link or field with this accessible name.
pub fn named(name: &str) -> String {
    format!("name={name}")
}

pub struct Tab(String);

/// A browser with a profile of its own. It reaches only loopback, where every host under `.test` also leads.
pub struct Browser {
    driver: WebDriver,
    expected_errors: Mutex<Vec<String>>,
}

impl Browser {
    pub async fn start() -> Self {
        Self::start_in("en-US").await
    }

    pub async fn start_in(language: &str) -> Self {
        Self { driver: WebDriver::start(language).await, expected_errors: vec!["/favicon.ico".into()].into() }
    }

    pub async fn open(&self, url: &str) {
        self.driver.post("url", json!({ "url": url })).await;
    }

    pub async fn reload(&self) {
        self.driver.post("refresh", json!({})).await;
    }

    pub async fn tab(&self) -> Tab {
        Tab(text_of(self.driver.get("window").await))
    }

    /// Opens a tab and switches to it.
    pub async fn open_tab(&self, url: &str) -> Tab {
        let tab = Tab(text_of(self.driver.post("window/new", json!({ "type": "tab" })).await["handle"].take()));
        self.switch_to(&tab).await;
        self.open(url).await;
        tab
    }

    pub async fn switch_to(&self, tab: &Tab) {
        self.driver.post("window", json!({ "handle": tab.0 })).await;
    }

    /// Closes the current tab.
    pub async fn close_tab_for(&self, next: &Tab) {
        self.driver.delete("window").await;
        self.switch_to(next).await;
    }

    /// Runs the body of an async function in the page, with `args`, `all(target)` and `visible(target)` in scope.
    pub async fn run(&self, body: &str, args: Value) -> Value {
        let script = format!("{FINDERS} return (async (...args) => {{ {body} }})(...arguments);");
        self.driver.post("execute/sync", json!({ "script": script, "args": args })).await
    }

    pub async fn eval(&self, expression: &str) -> Value {
        self.run(&format!("return {expression};"), json!([])).await
    }

    pub async fn until(&self, expression: &str) {
        self.wait(expression, async || self.eval(&format!("Boolean({expression})")).await == true).await;
    }

    /// The text, or a field's value, of each visible match.
    pub async fn texts(&self, target: &str) -> Vec<String> {
        let script = "return visible(args[0]).map((it) => it.matches('input, textarea') ? it.value : it.innerText);";
        serde_json::from_value(self.run(script, json!([target])).await).expect("texts")
    }

    /// Waits for a match that contains `text`.
    pub async fn sees(&self, target: &str, text: &str) {
        let holds = async || self.texts(target).await.iter().any(|seen| seen.contains(text));
        self.wait(&format!("{target} shows {text:?}"), holds).await;
    }

    /// Waits until the matches have exactly these texts.
    pub async fn sees_all(&self, target: &str, texts: &[&str]) {
        self.wait(&format!("{target} shows just {texts:?}"), async || self.texts(target).await == texts).await;
    }

    pub async fn sees_no(&self, target: &str) {
        self.sees_all(target, &[]).await;
    }

    pub async fn click(&self, target: &str) {
        self.act(target, "click", json!({})).await;
    }

    pub async fn type_in(&self, target: &str, keys: &str) {
        self.act(target, "value", json!({ "text": keys })).await;
    }

    /// Types into whatever has the focus.
    pub async fn press(&self, keys: &str) {
        let down = keys.chars().map(|key| json!({ "type": "keyDown", "value": key }));
        let up = keys.chars().rev().map(|key| json!({ "type": "keyUp", "value": key }));
        let actions: Vec<_> = down.chain(up).collect();
        self.driver.post("actions", json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] })).await;
    }

    /// Sends the key that ends a composition as Safari does: after it, and marked only by its code.
    pub async fn press_for_input_method(&self, key: &str) {
        // The browser itself does nothing with such a key, as it would with an Escape in a search field.
        self.eval("addEventListener('keydown', (event) => event.preventDefault(), { capture: true, once: true })")
            .await;
        let event = json!({ "type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229 });
        self.devtools("Input.dispatchKeyEvent", event).await;
    }

    /// Writes in the textbox named "Message", and presses Enter.
    pub async fn say(&self, text: &str) {
        self.type_in(&named("Message"), &format!("{text}{ENTER}")).await;
    }

    /// Picks a file in the page's file input.
    pub async fn choose_file(&self, file: &Path) {
        let input = self.eval("all('input[type=file]')[0]").await;
        let path = format!("element/{}/value", text_of(input[ELEMENT_KEY].clone()));
        self.driver.post(&path, json!({ "text": file })).await;
    }

    /// Where the browser saves files.
    pub fn downloads(&self) -> PathBuf {
        self.driver.downloads()
    }

    /// A command of the Chrome DevTools Protocol, for the current tab.
    pub async fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.driver.post("goog/cdp/execute", json!({ "cmd": command, "params": parameters })).await
    }

    /// `frozen` or `active`, for the current tab.
    pub async fn set_lifecycle(&self, state: &str) {
        self.devtools("Page.setWebLifecycleState", json!({ "state": state })).await;
    }

    pub async fn resize(&self, (width, height): (u32, u32)) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", metrics).await;
    }

    /// `light` or `dark`.
    pub async fn prefer_scheme(&self, scheme: &str) {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.devtools("Emulation.setEmulatedMedia", json!({ "features": features })).await;
    }

    /// Saves the page at both widths and in both schemes, if `E2E_SCREENSHOTS` names a directory.
    pub async fn screenshots(&self, name: &str) {
        let Some(directory) = env::var_os(SCREENSHOTS).map(PathBuf::from) else { return };
        fs::create_dir_all(&directory).expect("a directory for screenshots");
        for (device, size) in [("phone", PHONE), ("desktop", DESKTOP)] {
            self.resize(size).await;
            for scheme in ["dark", "light"] {
                self.prefer_scheme(scheme).await;
                self.eval("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))").await;
                let picture = BASE64_STANDARD.decode(text_of(self.driver.get("screenshot").await)).expect("base64");
                fs::write(directory.join(format!("{name}-{device}-{scheme}.png")), picture).expect("a screenshot");
            }
        }
    }

    /// Lets console errors that contain `text` pass, such as "WebSocket connection" while a server is down.
    pub fn expect_errors(&self, text: &str) {
        self.expected_errors.lock().push(text.into());
    }

    /// Repeats while the target is missing, covered or being replaced.
    async fn act(&self, target: &str, action: &str, body: Value) {
        let done = async || {
            let element = self.run("return visible(args[0]).find((it) => !it.disabled);", json!([target])).await;
            let Some(id) = element[ELEMENT_KEY].as_str() else { return false };
            self.driver.try_post(&format!("element/{id}/{action}"), body.clone()).await.is_ok()
        };
        self.wait(&format!("{target} takes a {action}"), done).await;
    }

    /// `eventually`, which says what the page shows if it fails.
    async fn wait(&self, what: &str, mut holds: impl AsyncFnMut() -> bool) {
        let began = Instant::now();
        eventually(what, async || {
            if holds().await {
                return true;
            }
            self.check_console().await;
            if began.elapsed() > PATIENCE {
                eprintln!("---- the page ----\n{}", self.texts("body, :host > *").await.join("\n"));
            }
            false
        })
        .await;
    }

    async fn check_console(&self) {
        let log = self.driver.post("se/log", json!({ "type": "browser" })).await;
        let expected = self.expected_errors.lock();
        let errors: Vec<_> = (log.as_array().expect("a log").iter())
            .filter_map(|entry| entry["message"].as_str().filter(|_| entry["level"] == "SEVERE"))
            .filter(|error| !expected.iter().any(|text| error.contains(text)))
            .collect();
        assert!(errors.is_empty(), "errors in the browser's console: {errors:#?}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if thread::panicking() {
            return;
        }
        // The test may have dropped its server first.
        self.expect_errors("net::ERR_");
        self.expect_errors("WebSocket connection");
        // On a thread of its own, because the test's runtime cannot be entered again.
        let check = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
            runtime.block_on(self.check_console());
        };
        thread::scope(|scope| scope.spawn(check).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
}

fn text_of(value: Value) -> String {
    serde_json::from_value(value).expect("a string")
}
