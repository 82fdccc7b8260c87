//! Black-box tests of real processes. `e2e/test` runs them.

mod harness;
mod sdk;
