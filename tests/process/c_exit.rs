//! Sharing the end of the process with the C library: its `exit`, its exit handlers and its streams.

use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{process, thread};

use curfew::platform::{Identity, Native, Platform};
use curfew::{AfterSignal, Options};
use nix::sys::signal::Signal::SIGTERM;

use crate::c_library;
use crate::harness::{Ended, Program, add_reporter, idle, pause, program, ready, skip};

tests![
    a_second_exit_does_not_cut_the_hooks_short,
    a_second_exit_does_not_cut_an_exit_handler_short,
    exits_during_the_hooks_tear_no_library_down,
    a_library_set_up_before_a_hook_outlasts_it,
    a_library_set_up_after_a_hook_outlasts_it,
    the_thread_locals_of_main_go_before_the_hooks_or_not_at_all,
    exit_handlers_run_and_streams_are_flushed_at_every_end,
    an_exit_that_a_signal_overtakes_gives_the_signals_status,
    a_thread_in_getchar_does_not_hold_the_end_up,
    a_thread_that_reads_any_other_stream_does_not_either,
    a_stream_that_is_locked_for_good_is_still_flushed,
    hooks_run_for_a_thread_whose_handle_is_gone,
];

/// In a child: returns once `thread` waits in its exit. Some C libraries stop it before curfew sees
/// it, so this does not insist.
fn await_stall(thread: &Identity) {
    let started = Instant::now();
    while thread.wait().is_none() && started.elapsed() < Duration::from_millis(500) {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Says whether curfew has seen that thread's exit.
fn call_c_exit_on_another_thread() -> bool {
    let (sender, identity) = mpsc::channel();
    thread::spawn(move || {
        sender.send(Native::current()).unwrap();
        c_library::exit(7)
    });
    let thread = identity.recv().unwrap();
    await_stall(&thread);
    thread.wait().is_some()
}

/// In a child: installs the runtime for a way of ending.
fn install(how: &str) -> &'static curfew::Runtime {
    let after = if how.contains("reraise") { AfterSignal::Reraise } else { AfterSignal::default() };
    Options::new().after_signal(after).install().unwrap()
}

fn end(how: &str) {
    let rt = curfew::runtime();
    ready();
    match how {
        "return" => return,
        "signal, return" | "signal, reraise, return" => {
            rt.wait_for_shutdown();
            return;
        }
        "exit" => rt.exit(3),
        "process" => process::exit(3),
        "C" => c_library::exit(3),
        "process, on a thread of curfew's" => _ = rt.spawn("exits", || process::exit(3)),
        "process, on a thread of std's" => _ = thread::spawn(|| process::exit(3)),
        "C, on a thread of std's" => _ = thread::spawn(|| c_library::exit(3)),
        _ => {}
    }
    idle()
}

const SIGNALS: [&str; 4] =
    ["signal", "signal, return", "signal, reraise", "signal, reraise, return"];
const ON_KNOWN_THREADS: [&str; 4] = ["return", "process", "C", "process, on a thread of curfew's"];
const ON_OTHER_THREADS: [&str; 2] = ["process, on a thread of std's", "C, on a thread of std's"];

fn every_end() -> impl Iterator<Item = &'static str> {
    SIGNALS.into_iter().chain(["exit"]).chain(ON_KNOWN_THREADS).chain(ON_OTHER_THREADS)
}

/// Runs a child that calls [`end`], and asserts the status of that end and the output.
#[track_caller]
fn assert_ends(program: &Program, how: &str, stdout: &str) {
    let mut child = program.start(how);
    if how.starts_with("signal") {
        child.signal(SIGTERM);
    }
    let ended = child.end();
    let ended = Ended { stderr: format!("{how}: {}", ended.stderr), ..ended };
    match how {
        "return" => ended.is(0, stdout),
        _ if how.contains("reraise") => ended.died_by(SIGTERM, stdout),
        _ if how.starts_with("signal") => ended.is(143, stdout),
        _ => ended.is(3, stdout),
    };
}

/// In a child: if `main` is going to return, the hook waits until it is inside `exit`.
fn add_hook(how: &str) {
    let main = how.ends_with(", return").then(Native::current);
    let hook = move |_| {
        main.inspect(await_stall);
        println!("hook");
    };
    curfew::runtime().add_hook("hook", hook).unwrap();
}

extern "C" fn tear_down() {
    println!("torn down");
}

fn a_second_exit_does_not_cut_the_hooks_short() {
    let program = program(|how| {
        let hook = |_| {
            (0..3).for_each(|_| _ = call_c_exit_on_another_thread());
            println!("finished");
        };
        install(how).add_hook("hook", hook).unwrap();
        end(how);
    });
    for how in ["return", "process", "exit", "signal", "signal, reraise", "C, on a thread of std's"]
    {
        assert_ends(&program, how, "finished\n");
    }
}

fn a_second_exit_does_not_cut_an_exit_handler_short() {
    extern "C" fn slow() {
        call_c_exit_on_another_thread();
        println!("finished");
    }
    let program = program(|how| {
        c_library::at_exit(slow);
        install(how);
        end(how);
    });
    for how in ["return", "signal"] {
        assert_ends(&program, how, "finished\n");
    }
}

fn exits_during_the_hooks_tear_no_library_down() {
    const MORE_THAN_THE_CHECKPOINTS: usize = 64;
    let program = program(|how| {
        let hook = |_| {
            _ = (0..MORE_THAN_THE_CHECKPOINTS).all(|_| call_c_exit_on_another_thread());
            println!("hook");
        };
        install(how).add_hook("hook", hook).unwrap();
        c_library::at_exit(tear_down);
        end(how);
    });
    for how in ["signal", "exit"] {
        assert_ends(&program, how, "hook\ntorn down\n");
    }
}

fn a_library_set_up_before_a_hook_outlasts_it() {
    let program = program(|how| {
        install(how);
        c_library::at_exit(tear_down);
        add_hook(how);
        end(how);
    });
    for how in every_end() {
        assert_ends(&program, how, "hook\ntorn down\n");
    }
}

fn a_library_set_up_after_a_hook_outlasts_it() {
    let program = program(|how| {
        install(how);
        add_hook(how);
        c_library::at_exit(tear_down);
        end(how);
    });
    for how in SIGNALS.into_iter().chain(["exit"]) {
        assert_ends(&program, how, "hook\ntorn down\n");
    }
    // Only glibc runs anything of curfew's before the newest exit handler.
    if cfg!(target_env = "gnu") {
        for how in ON_KNOWN_THREADS {
            assert_ends(&program, how, "hook\ntorn down\n");
        }
    }
}

fn the_thread_locals_of_main_go_before_the_hooks_or_not_at_all() {
    struct Buffer;
    impl Drop for Buffer {
        fn drop(&mut self) {
            println!("flushed");
        }
    }
    thread_local!(static BUFFER: Buffer = const { Buffer });
    let program = program(|_| {
        BUFFER.with(|_| {});
        // The main thread never calls curfew.
        thread::spawn(|| add_hook("")).join().unwrap();
        c_library::at_exit(tear_down);
    });
    let is_glibc = cfg!(target_env = "gnu");
    program
        .run("")
        .is(0, if is_glibc { "flushed\nhook\ntorn down\n" } else { "torn down\nhook\n" });
}

fn exit_handlers_run_and_streams_are_flushed_at_every_end() {
    extern "C" fn say_goodbye() {
        c_library::buffer(c"buffered by C\n");
    }
    let program = program(|how| {
        c_library::at_exit(say_goodbye);
        install(how);
        add_hook(how);
        end(how);
    });
    for how in every_end() {
        assert_ends(&program, how, "hook\nbuffered by C\n");
    }
}

fn an_exit_that_a_signal_overtakes_gives_the_signals_status() {
    // It is newer than curfew's, and on a thread that curfew does not know it runs first.
    extern "C" fn linger() {
        ready();
        pause();
    }
    let program = program(|_| {
        curfew::runtime().set_slot(9, || println!("last slot")).unwrap();
        c_library::at_exit(linger);
        thread::spawn(|| process::exit(3));
        idle()
    });
    let mut child = program.start("");
    child.signal(SIGTERM);
    child.expect("last slot");
    // Either order must pass. This favours the sequence ending before curfew sees the exit.
    thread::sleep(Duration::from_millis(50));
    child.proceed();
    child.end().is(143, "");
}

fn a_thread_in_getchar_does_not_hold_the_end_up() {
    let program = program(|how| {
        install(how);
        add_hook(how);
        c_library::buffer(c"buffered by C\n");
        c_library::block_a_thread_in_getchar();
        end(how);
    });
    for how in SIGNALS.into_iter().chain(["exit"]) {
        assert_ends(&program, how, "hook\nbuffered by C\n");
    }
    // musl waits for the reader in an `exit` that curfew did not call, as it does without curfew.
    if cfg!(target_env = "gnu") {
        for how in ON_KNOWN_THREADS.into_iter().chain(ON_OTHER_THREADS) {
            assert_ends(&program, how, "hook\nbuffered by C\n");
        }
    }
}

fn needs_glibc() {
    if !cfg!(target_env = "gnu") {
        skip("only glibc lists its streams");
    }
}

fn a_thread_that_reads_any_other_stream_does_not_either() {
    let program = program(|how| {
        install(how);
        add_hook(how);
        c_library::buffer(c"buffered by C\n");
        c_library::block_a_thread_in_fgetc();
        end(how);
    });
    needs_glibc();
    for how in every_end() {
        assert_ends(&program, how, "hook\nbuffered by C\n");
    }
}

fn a_stream_that_is_locked_for_good_is_still_flushed() {
    let program = program(|how| {
        install(how);
        add_hook(how);
        c_library::hold_a_stream_with_output();
        end(how);
    });
    needs_glibc();
    for how in ["signal", "signal, reraise", "return"] {
        assert_ends(&program, how, "hook\nbuffered by C\n");
    }
}

fn hooks_run_for_a_thread_whose_handle_is_gone() {
    let program = program(|thread| {
        add_reporter("hook");
        let is_known = thread == "has used curfew";
        thread::spawn(move || {
            if is_known {
                curfew::runtime().current();
            }
            c_library::exit_without_thread_handle();
        });
        idle()
    });
    for thread in ["has used curfew", "has not"] {
        assert_eq!(program.run(thread).is(5, "hook: process exit\n"), "");
    }
}
