//! One `chromedriver` with one Chromium, and the HTTP that drives them.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use reqwest::Method;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::DESKTOP;
use crate::{Admin, PATIENCE, Process, Sandbox, eventually, loopback, server};

/// Starting is the costly part, and many at once would starve the tests that are under way.
static STARTING: Semaphore = Semaphore::const_new(2);

pub struct WebDriver {
    process: Process,
    http: Admin,
    session: String,
}

impl WebDriver {
    pub async fn start(language: &str) -> Self {
        let _turn = STARTING.acquire().await.expect("an open semaphore");
        let sandbox = Sandbox::new();
        let port = sandbox.port();
        let mut process = Process::new(&sandbox, "chromium", &server("chromedriver"));
        let directory = process.directory().to_owned();
        process.command.arg(format!("--port={port}")).env("TMPDIR", &directory).env("HOME", &directory);
        // A group of its own, to be ended as one. Ctrl-C then misses it, so it is also tied to the life of the test.
        process.run_under("setpriv", &["--pdeathsig", "KILL"]);
        process.command.process_group(0);
        process.spawn();
        let mut driver = Self { process, http: Admin::new(loopback(port)), session: "/session".into() };
        eventually("chromedriver listens", async || driver.http.status("/status").await.is_some()).await;

        let capabilities = json!({ "capabilities": { "alwaysMatch": driver.capabilities(language) } });
        let session = driver.call(Method::POST, "", Some(capabilities)).await.expect("Chromium starts");
        driver.session = format!("/session/{}/", session["sessionId"].as_str().expect("a session"));
        driver
    }

    fn capabilities(&self, language: &str) -> Value {
        let size = format!("--window-size={},{}", DESKTOP.0, DESKTOP.1);
        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            // Chromium then ends when its driver does.
            "--remote-debugging-pipe",
            "--no-proxy-server",
            "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            &size,
        ];
        // Chromium's sandbox does not start as root.
        arguments.extend(geteuid().is_root().then_some("--no-sandbox"));
        let preferences = json!({ "intl.accept_languages": language, "download.default_directory": self.downloads() });
        json!({
            "goog:chromeOptions": { "binary": server("chromium"), "args": arguments, "prefs": preferences },
            "goog:loggingPrefs": { "browser": "SEVERE" },
            "timeouts": { "script": PATIENCE.as_millis() as u64 },
        })
    }

    pub fn downloads(&self) -> PathBuf {
        self.process.directory().join("downloads")
    }

    pub async fn get(&self, path: &str) -> Value {
        self.call(Method::GET, path, None).await.unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub async fn delete(&self, path: &str) {
        self.call(Method::DELETE, path, None).await.unwrap_or_else(|error| panic!("{path}: {error}"));
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.try_post(path, body).await.unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub async fn try_post(&self, path: &str, body: Value) -> Result<Value, String> {
        self.call(Method::POST, path, Some(body)).await
    }

    async fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value, String> {
        let mut request = self.http.request(method, &format!("{}{path}", self.session)).timeout(3 * PATIENCE);
        if let Some(body) = body {
            request = request.json(&body);
        }
        let response = request.send().await.expect("an answer from chromedriver");
        let succeeded = response.status().is_success();
        let value = response.json::<Value>().await.expect("JSON from chromedriver")["value"].take();
        if succeeded { Ok(value) } else { Err(value["message"].as_str().unwrap_or_default().into()) }
    }
}

impl Drop for WebDriver {
    fn drop(&mut self) {
        // The driver has not been waited for, so the group's id is still its own.
        if let Some(group) = Pid::from_raw(self.process.pid() as i32) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
