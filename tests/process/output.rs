//! Standard output and error during shutdown, with and without a reader.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::Signal::{SIGABRT, SIGINT, SIGPIPE, SIGTERM};
use nix::sys::signal::{self, SigHandler};

use crate::c_library;
use crate::harness::{Child, idle, program, ready, skip};

tests![
    a_hook_that_prints_saves_though_the_reader_has_gone,
    a_hook_that_prints_saves_though_the_reader_goes_meanwhile,
    a_print_that_is_blocked_when_the_reader_goes_returns,
    a_default_sigpipe_does_not_end_the_hooks,
    a_print_right_after_the_signal_does_not_panic,
    a_write_with_no_reader_fails_until_shutdown_begins,
    other_failures_are_not_hidden,
    what_is_read_arrives_whole_and_in_order_however_the_process_ends,
    a_terminal_is_still_one_in_a_hook,
    a_thread_of_c_can_still_be_cancelled_in_a_write,
    an_unfinished_line_is_flushed_after_an_exit_from_c,
    an_unfinished_line_is_flushed_though_a_thread_is_printing,
];

const KINDS: [&str; 3] = ["pipe", "socket", "terminal"];
/// More than any of them buffers.
const LARGE: usize = 4 << 20;

/// The reader's end and the writer's.
fn connect(kind: &str) -> (OwnedFd, OwnedFd) {
    match kind {
        "pipe" => io::pipe().map(|(reader, writer)| (reader.into(), writer.into())).unwrap(),
        "socket" => UnixStream::pair().map(|(a, b)| (a.into(), b.into())).unwrap(),
        _ => {
            let pty = nix::pty::openpty(None, None).unwrap();
            fcntl(&pty.master, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
            (pty.master, pty.slave)
        }
    }
}

/// In a child: points standard output and error at a new `kind`, and gives its only reader.
///
/// Were the test to make it, another test's new child could have a copy of the reader.
fn redirect(kind: &str) -> BufReader<File> {
    let (reader, writer) = connect(kind);
    nix::unistd::dup2_stdout(&writer).unwrap();
    nix::unistd::dup2_stderr(&writer).unwrap();
    BufReader::new(reader.into())
}

/// In a child: the standard output that the test reads, which outlasts a [`redirect`].
fn line_to_test() -> File {
    nix::unistd::dup(io::stdout()).unwrap().into()
}

fn print_and_save(mut saved: File) {
    print!("saving");
    println!(" now");
    eprintln!("saving");
    writeln!(saved, "saved").unwrap();
}

fn a_hook_that_prints_saves_though_the_reader_has_gone() {
    let program = program(|how| {
        let (kind, end) = how.split_once(' ').unwrap();
        let (rt, saved) = (curfew::runtime(), line_to_test());
        rt.add_hook("save", |_| print_and_save(saved)).unwrap();
        let mut test = line_to_test();
        drop(redirect(kind));
        writeln!(test, "ready").unwrap();
        match end {
            "return" => {}
            "exit" => rt.exit(3),
            _ => idle(),
        }
    });
    for kind in KINDS {
        program.start(&format!("{kind} signal")).end_by(SIGINT).is(130, "saved\n");
        program.start(&format!("{kind} return")).end().is(0, "saved\n");
        program.start(&format!("{kind} exit")).end().is(3, "saved\n");
    }
}

fn a_hook_that_prints_saves_though_the_reader_goes_meanwhile() {
    let program = program(|kind| {
        let saved = line_to_test();
        let mut reader = redirect(kind);
        let save = move |_| {
            println!("read");
            reader.read_line(&mut String::new()).unwrap();
            drop(reader);
            print_and_save(saved);
        };
        curfew::runtime().add_hook("save", save).unwrap();
    });
    for kind in KINDS {
        program.run(kind).is(0, "saved\n");
    }
}

fn a_print_that_is_blocked_when_the_reader_goes_returns() {
    let program = program(|kind| {
        let saved = line_to_test();
        let mut reader = redirect(kind);
        thread::spawn(move || reader.fill_buf().map(drop));
        let save = |_| {
            println!("{}", "x".repeat(LARGE));
            print_and_save(saved);
        };
        curfew::runtime().add_hook("save", save).unwrap();
    });
    for kind in KINDS {
        program.run(kind).is(0, "saved\n");
    }
}

#[allow(unsafe_code)]
fn a_default_sigpipe_does_not_end_the_hooks() {
    let program = program(|when| {
        // SAFETY: no handler is installed.
        unsafe { signal::signal(SIGPIPE, SigHandler::SigDfl) }.unwrap();
        let saved = line_to_test();
        curfew::runtime().add_hook("save", |_| print_and_save(saved)).unwrap();
        drop(redirect("pipe"));
        if when == "before" {
            println!("unread");
        }
    });
    program.run("in the hook").is(0, "saved\n");
    program.run("before").died_by(SIGPIPE, "");
}

/// Ctrl-C ends the reader at the moment of the signal, and a worker's panic could poison a hook's lock.
fn a_print_right_after_the_signal_does_not_panic() {
    let program = program(|_| {
        let (printed, has_printed) = mpsc::channel::<()>();
        curfew::runtime().add_hook("wait", move |_| _ = has_printed.recv()).unwrap();
        let saved = line_to_test();
        drop(redirect("pipe"));
        signal::raise(SIGINT).unwrap();
        print_and_save(saved);
        drop(printed);
        idle()
    });
    // The listener may also begin the shutdown before the print.
    for _ in 0..20 {
        program.run("").is(130, "saved\n");
    }
}

fn a_write_with_no_reader_fails_until_shutdown_begins() {
    let program = program(|kind| {
        curfew::Options::new().no_messages().install().unwrap();
        let mut test = line_to_test();
        drop(redirect(kind));
        signal::raise(signal::SIGQUIT).unwrap();
        writeln!(test, "{}", writeln!(io::stderr(), "unread").is_err()).unwrap();
    });
    for kind in KINDS {
        program.run(kind).is(0, "true\n");
    }
}

fn other_failures_are_not_hidden() {
    let program = program(|what| {
        let (rt, (reader, writer)) = (curfew::runtime(), connect("pipe"));
        drop(reader);
        if what == "another pipe" {
            rt.add_fallible_hook("save", |_| writeln!(File::from(writer), "data")).unwrap();
        } else {
            nix::unistd::dup2_stdout(File::options().write(true).open(what).unwrap()).unwrap();
            rt.add_fallible_hook("save", |_| writeln!(io::stdout(), "data")).unwrap();
        }
    });
    assert!(program.run("another pipe").is(1, "").contains("Broken pipe"));
    if !cfg!(target_os = "linux") {
        skip("the rest needs Linux's files that cannot be written");
    }
    assert!(program.run("/dev/full").is(1, "").contains("No space left"));
    // Nothing is mapped at address 0, so this gives the error of a terminal that has hung up.
    assert!(program.run("/proc/self/mem").is(1, "").contains("os error 5"));
}

fn what_is_read_arrives_whole_and_in_order_however_the_process_ends() {
    const LINES: usize = 20_000;
    let program = program(|how| {
        let (rt, how) = (curfew::runtime(), how.to_owned());
        nix::unistd::dup2_stderr(io::stdout()).unwrap();
        let print = move |_| {
            for line in (0..LINES).step_by(2) {
                println!("{line}");
                eprintln!("{}", line + 1);
            }
            match &*how {
                "halt" => rt.halt(7),
                "abort" => process::abort(),
                "exec" => panic!("{}", Command::new("echo").arg("restarted").exec()),
                _ => {}
            }
        };
        rt.add_hook("print", print).unwrap();
    });
    let all = String::from_iter((0..LINES).map(|line| format!("{line}\n")));
    program.run("return").is(0, &all);
    program.run("halt").is(7, &all);
    program.run("exec").is(0, &format!("{all}restarted\n"));
    // In a folder of its own, for the sake of a core dump.
    let folder = tempfile::tempdir().unwrap();
    Child::spawn(program.command("abort").current_dir(&folder)).end().died_by(SIGABRT, &all);
}

fn a_terminal_is_still_one_in_a_hook() {
    let program = program(|_| {
        let (mut test, reader) = (line_to_test(), redirect("terminal"));
        let look = move |_| {
            writeln!(test, "{}", io::stdout().is_terminal()).unwrap();
            drop(reader);
        };
        curfew::runtime().add_hook("look", look).unwrap();
    });
    program.run("").is(0, "true\n");
}

fn a_thread_of_c_can_still_be_cancelled_in_a_write() {
    let program = program(|_| println!("{}", c_library::cancel_a_thread_in_write()));
    if cfg!(any(target_env = "musl", target_feature = "crt-static")) {
        skip("a static program's write goes straight to the kernel");
    }
    program.run("").is(0, "true\n");
}

fn an_unfinished_line_is_flushed_after_an_exit_from_c() {
    let program = program(|_| {
        curfew::runtime().set_slot(9, || print!(" and slot")).unwrap();
        print!("main");
        c_library::exit(3)
    });
    program.run("").is(3, "main and slot");
}

fn an_unfinished_line_is_flushed_though_a_thread_is_printing() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let (ending, is_ending) = mpsc::channel();
        rt.set_slot(9, move || ending.send(()).unwrap()).unwrap();
        let print = |_| {
            let (locked, is_locked) = mpsc::channel();
            thread::spawn(move || {
                let mut held = io::stdout().lock();
                write!(held, "unfinished").unwrap();
                locked.send(()).unwrap();
                is_ending.recv().unwrap();
                // Long enough for a process that did not wait to have ended.
                thread::sleep(Duration::from_millis(10));
            });
            is_locked.recv().unwrap();
        };
        rt.add_hook("print", print).unwrap();
        ready();
        idle()
    });
    // The flush waits only briefly, and a busy machine may not run the other thread in time.
    let mut ends = (0..20).map(|_| program.start("").end_by(SIGTERM));
    ends.find(|ended| !ended.stdout.is_empty()).expect("the line is lost").is(143, "unfinished");
}
