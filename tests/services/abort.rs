//! `panic = "abort"`, with which Cargo builds no test.

use std::process::Command;

use nix::sys::signal::Signal::{SIGABRT, SIGTERM};

use crate::harness::{Child, command};

tests![a_panic_runs_no_hook_and_all_else_is_the_same];

fn a_panic_runs_no_hook_and_all_else_is_the_same() {
    let rebuild = ["rustc", "--quiet", "--bin", "aborting", "--", "-C", "panic=abort"];
    assert!(Command::new(env!("CARGO")).args(rebuild).status().unwrap().success());
    let start = |how| {
        let mut child = Child::spawn(command(env!("CARGO_BIN_EXE_aborting")).arg(how));
        child.expect("panics abort: true");
        child
    };
    start("return").end().is(0, "natural end\nlast\n");
    start("exit").end().is(3, "exit(3)\nlast\n");
    start("process").end().is(4, "process exit\nlast\n");
    start("idle").end_by(SIGTERM).is(143, "SIGTERM\nlast\n");
    start("error in a hook").end().is(1, "natural end\nlast\n");
    start("panic").end().died_by(SIGABRT, "");
    start("panic in a hook").end().died_by(SIGABRT, "natural end\n");
}
