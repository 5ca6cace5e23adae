//! `curfew::tokio`, on both flavours of executor.

use std::process::{self, ExitCode};
use std::time::Duration;
use std::{future, thread};

use nix::sys::signal::Signal::SIGTERM;
use tokio::io::AsyncReadExt;
use tokio::sync::oneshot;
use tokio::time::sleep;

use crate::harness::{Child, command, idle, program, ready};
use crate::{FLAVOURS, executor};

tests![
    every_end_runs_async_hooks_beside_live_tasks_and_waits_for_no_blocking_one,
    async_and_other_hooks_share_their_stages,
    an_async_hook_can_fail,
    shutdown_waits_for_a_main_that_asked_for_the_token,
    the_token_needs_no_executor_and_cancels_only_downwards,
    an_exit_on_the_executor_does_not_hang,
    the_example_drains,
];

const MOMENT: Duration = Duration::from_millis(5);

/// The hook needs a task to answer it, and the task needs the executor's timers.
fn add_hook_that_needs_the_executor() {
    let (ask, asked) = oneshot::channel();
    let task = tokio::spawn(async {
        let cause: curfew::Cause = asked.await.unwrap();
        sleep(MOMENT).await;
        println!("{cause}");
    });
    let hook = async |cause| {
        _ = ask.send(cause);
        task.await
    };
    curfew::runtime().add_async_hook("ask", hook).unwrap();
}

fn every_end_runs_async_hooks_beside_live_tasks_and_waits_for_no_blocking_one() {
    let program = program(|how| {
        curfew::tokio::run(executor(how), async {
            add_hook_that_needs_the_executor();
            let (started, has_started) = oneshot::channel();
            tokio::task::spawn_blocking(|| {
                started.send(()).unwrap();
                idle()
            });
            has_started.await.unwrap();
            _ = tokio::time::timeout(MOMENT, tokio::io::stdin().read_u8()).await;
            ready();
            match how.split(' ').next().unwrap() {
                "return" => return Ok(ExitCode::SUCCESS),
                "code" => return Ok(ExitCode::from(9)),
                "error" => return Err("on purpose"),
                "panic" => panic!("on purpose"),
                "request" => curfew::runtime().request_exit(4).unwrap(),
                _ => {}
            }
            future::pending().await
        })
    });
    for flavour in FLAVOURS {
        let start = |how| program.start(&format!("{how} {flavour}"));
        for (how, status) in
            [("return", 0), ("code", 9), ("error", 1), ("panic", 101), ("request", 4)]
        {
            let stderr = start(how).end().is(status, &format!("exit({status})\n"));
            assert_eq!(stderr.contains("on purpose"), matches!(how, "error" | "panic"), "{stderr}");
        }
        assert_eq!(start("signal").end_by(SIGTERM).is(143, "SIGTERM\n"), "");
    }
}

fn async_and_other_hooks_share_their_stages() {
    let program = program(|flavour| {
        let rt = curfew::runtime();
        let say = |line| {
            async move |_| {
                sleep(MOMENT).await;
                println!("{line}");
            }
        };
        // Added where there is no executor yet.
        rt.add_async_hook_in_stage(2, "last", say("last")).unwrap();
        curfew::tokio::run(executor(flavour), async {
            let (wake, woken) = oneshot::channel();
            rt.add_async_hook_in_stage(-5, "first", say("first")).unwrap();
            rt.add_hook("plain", |_| println!("{}", woken.blocking_recv().unwrap())).unwrap();
            rt.add_async_hook("async", async |_| wake.send("met")).unwrap();
        })
    });
    for flavour in FLAVOURS {
        program.run(flavour).is(0, "first\nmet\nlast\n");
    }
}

fn an_async_hook_can_fail() {
    let program = program(|how| {
        let rt = curfew::runtime();
        if how == "no executor" {
            rt.add_async_hook("flush", async |_| {}).unwrap();
            return;
        }
        curfew::tokio::run(executor(how), async {
            let task = tokio::spawn(async { Err::<(), _>("disk full") });
            match how {
                "error" => rt.add_async_hook("flush", async |_| task.await),
                "panic" => rt.add_async_hook("flush", async |_| task.await.unwrap().unwrap()),
                _ => rt.add_async_hook("flush", async |_| future::pending::<()>().await),
            }
            .unwrap();
            if how == "stuck" {
                rt.set_stage_limit(0, MOMENT).unwrap();
            }
            rt.add_async_hook_in_stage(1, "log", async |_| println!("closed")).unwrap();
        })
    });
    for (how, stdout, message) in [
        ("error", "closed\n", "hook \"flush\" failed: disk full"),
        ("panic", "closed\n", "hook \"flush\" panicked: "),
        ("stuck", "closed\n", "going on without\n  hook \"flush\""),
        ("no executor", "", "hook \"flush\" failed: it was added outside any Tokio executor"),
    ] {
        let stderr = program.run(how).is(1, stdout);
        assert!(stderr.contains(message), "{stderr}");
    }
}

fn shutdown_waits_for_a_main_that_asked_for_the_token() {
    let program = program(|how| {
        let early = how.contains("early").then(curfew::tokio::token);
        curfew::tokio::run(executor(how), async {
            curfew::runtime().add_hook("flush", |_| println!("flushed")).unwrap();
            let token = early.unwrap_or_else(curfew::tokio::token);
            ready();
            token.cancelled().await;
            sleep(MOMENT * 4).await;
            println!("drained");
        })
    });
    for how in ["current", "multi", "early"] {
        program.start(how).end_by(SIGTERM).is(143, "drained\nflushed\n");
    }
}

fn the_token_needs_no_executor_and_cancels_only_downwards() {
    let program = program(|_| {
        let (token, cancelled) = (curfew::tokio::token(), curfew::tokio::token());
        cancelled.cancel();
        assert!(!token.is_cancelled() && !curfew::runtime().is_shutting_down());
        let hook =
            move |_| println!("{} {}", token.is_cancelled(), curfew::tokio::token().is_cancelled());
        curfew::runtime().add_hook("hook", hook).unwrap();
    });
    program.run("").is(0, "true true\n");
}

fn an_exit_on_the_executor_does_not_hang() {
    let program = program(|how| {
        let is_ours = how.contains("curfew's");
        let exit = move || if is_ours { curfew::runtime().exit(3) } else { process::exit(3) };
        curfew::tokio::run(executor(how), async {
            let _token = curfew::tokio::token();
            add_hook_that_needs_the_executor();
            curfew::runtime().add_hook_in_stage(1, "log", |_| println!("closed")).unwrap();
            if how.contains("in main") {
                exit();
            } else if how.contains("in a task") {
                let task = async move {
                    // So that the worker which exits is the one that watched the timers.
                    sleep(MOMENT).await;
                    exit();
                };
                tokio::spawn(task).await.unwrap();
            } else {
                thread::spawn(exit);
                future::pending().await
            }
        })
    });
    for (whose, cause) in [("curfew's", "exit(3)"), ("std's", "process exit")] {
        for place in
            ["multi, in main", "multi, in a task", "one worker, in main", "current, elsewhere"]
        {
            program.run(&format!("{whose}, {place}")).is(3, &format!("{cause}\nclosed\n"));
        }
        for place in ["current, in main", "current, in a task", "one worker, in a task"] {
            let stderr = program.run(&format!("{whose}, {place}")).is(1, "closed\n");
            assert!(stderr.contains("\"ask\" failed: an exit blocks the executor"), "{stderr}");
        }
    }
}

fn the_example_drains() {
    let mut service = Child::spawn(&mut command(env!("CARGO_BIN_EXE_tokio_service")));
    service.expect("serving until Ctrl-C");
    service.signal(SIGTERM);
    let mut stopped = [service.line(), service.line()];
    stopped.sort();
    assert_eq!(stopped, ["task 1 stopped", "task 2 stopped"]);
    assert_eq!(service.end().is(143, "flushed after SIGTERM\n"), "");
}
