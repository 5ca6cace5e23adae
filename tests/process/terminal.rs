//! The ready-made slot 0, on a real pseudo-terminal.

use std::os::unix::process::CommandExt;
use std::{env, io, process};

use nix::pty::openpty;
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};
use nix::unistd;

use crate::harness::{Child, idle, program, ready};

tests![
    ctrl_c_restores_the_modes_before_the_hooks,
    a_background_job_ends_without_touching_the_terminal,
    a_pipe_is_refused_and_leaves_the_slot_free,
];

const COOKED: LocalFlags = LocalFlags::ECHO.union(LocalFlags::ICANON);

/// Makes standard input the controlling terminal of a new session.
#[allow(unsafe_code)]
fn log_in() {
    unistd::setsid().unwrap();
    // SAFETY: this request takes no pointer.
    assert_eq!(unsafe { libc::ioctl(0, libc::TIOCSCTTY as _, 0) }, 0);
}

fn ctrl_c_restores_the_modes_before_the_hooks() {
    let program = program(|choice| {
        if choice == "controlling" {
            log_in();
        }
        let (rt, modes) = (curfew::runtime(), || tcgetattr(io::stdin()).unwrap());
        rt.restore_terminal_on_exit(io::stdin()).unwrap();
        rt.add_hook("look", move |_| println!("{}", modes().local_flags.contains(COOKED))).unwrap();
        let mut raw = modes();
        raw.local_flags.remove(COOKED);
        tcsetattr(io::stdin(), SetArg::TCSANOW, &raw).unwrap();
        ready();
        idle()
    });
    for choice in ["controlling", "merely open"] {
        let pty = openpty(None, None).unwrap();
        let flags = || tcgetattr(&pty.slave).unwrap().local_flags;
        let before = flags();
        let mut child = Child::spawn(program.command(choice).stdin(pty.slave.try_clone().unwrap()));
        child.expect("ready");
        assert_eq!(before - flags(), COOKED);
        if choice == "controlling" {
            unistd::write(&pty.master, b"\x03").unwrap();
        } else {
            child.signal(nix::sys::signal::SIGINT);
        }
        child.end().is(130, "true\n");
        assert_eq!(flags(), before);
    }
}

fn a_background_job_ends_without_touching_the_terminal() {
    let program = program(|role| {
        if role == "job" {
            curfew::runtime().restore_terminal_on_exit(io::stdin()).unwrap();
            curfew::runtime().exit(3)
        }
        log_in();
        let mut job = process::Command::new(env::current_exe().unwrap());
        println!("{:?}", job.arg("job").process_group(0).status().unwrap().code());
    });
    let pty = openpty(None, None).unwrap();
    Child::spawn(program.command("shell").stdin(pty.slave)).end().is(0, "Some(3)\n");
}

fn a_pipe_is_refused_and_leaves_the_slot_free() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let refusal = rt.restore_terminal_on_exit(io::stdin()).unwrap_err();
        assert_eq!(refusal.raw_os_error(), Some(libc::ENOTTY));
        rt.set_slot(0, || println!("own routine")).unwrap();
        let taken = rt.restore_terminal_on_exit(openpty(None, None).unwrap().slave).unwrap_err();
        println!("{taken}");
    });
    program.run("").is(0, "the slot is taken\nown routine\n");
}
