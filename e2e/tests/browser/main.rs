//! The pages and the JavaScript SDK, in a real Chromium. `e2e/test` runs them.

mod cluster;
mod console;
mod harness;
mod sdk;
mod widget;
