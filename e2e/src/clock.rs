//! Gives one process a wall clock of its own.

use std::fs;

use crate::Process;
use crate::process::command_in;

impl Process {
    /// From the next start its clock is this far ahead, or behind if negative. Needs a C compiler.
    pub fn shift_clock(&mut self, seconds: i64) {
        let library = self.directory().join("clock.so");
        fs::write(self.directory().join("clock.c"), include_str!("clock.c")).expect("a source file");
        let mut compiler = command_in(self.directory(), "cc".as_ref());
        let compiled = compiler.args(["-shared", "-fPIC", "clock.c", "-o"]).arg(&library).status();
        assert!(compiled.expect("cc runs").success(), "cc could not build clock.c");
        self.command.env("LD_PRELOAD", library).env("E2E_CLOCK_SHIFT", seconds.to_string());
        if self.command.get_program().to_string_lossy().ends_with("redis-server") {
            // That thread sleeps until a time by the shifted clock, which the kernel does not share.
            self.command.args(["--jemalloc-bg-thread", "no"]);
        }
    }
}
