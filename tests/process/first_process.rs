//! Process 1 of a container, to which the kernel gives no signal's default action.
#![allow(unsafe_code)]

use std::process;

use curfew::{AfterSignal, Options};
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal::{SIGINT, SIGKILL, SIGTERM};
use nix::sys::signal::kill;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork};

use crate::harness::{Child, idle, pause, program, ready, skip};

tests![process_1_runs_its_hooks_and_ends_on_every_signal];

/// In a child: carries on as process 1 of a new namespace, once the test has been told its id. The
/// child itself stays outside, and passes the status on.
fn become_process_1() {
    if unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWPID).is_err() {
        println!("refused");
        process::exit(0);
    }
    // SAFETY: there is one thread.
    if let ForkResult::Parent { child } = unsafe { fork() }.unwrap() {
        println!("{child}");
        let WaitStatus::Exited(_, status) = waitpid(child, None).unwrap() else {
            panic!("process 1 was killed")
        };
        process::exit(status);
    }
    set_pdeathsig(SIGKILL).unwrap();
    assert_eq!(process::id(), 1);
    pause();
}

fn process_1_runs_its_hooks_and_ends_on_every_signal() {
    let program = program(|how| {
        become_process_1();
        let after =
            if how.contains("reraise") { AfterSignal::Reraise } else { AfterSignal::default() };
        let rt = Options::new().after_signal(after).second_signal_halts().install().unwrap();
        rt.add_hook("hook", |cause| println!("{cause}")).unwrap();
        if how.contains("stuck") {
            rt.add_hook("stuck", |_| idle()).unwrap();
        }
        ready();
        match how {
            "return" => {}
            "crash" => {
                rt.set_default_handler(rt.crash_handler());
                rt.spawn("crashes", || panic!("on purpose")).unwrap();
                idle()
            }
            _ => idle(),
        }
    });
    let start = |how| {
        let mut child = Child::spawn(&mut program.command(how));
        let Ok(id) = child.line().parse() else { skip("this user may not make namespaces") };
        child.proceed();
        child.expect("ready");
        (child, Pid::from_raw(id))
    };
    start("return").0.end().is(0, "process exit\n");
    start("crash").0.end().is(137, "");
    for how in ["idle", "reraise"] {
        let (mut child, first) = start(how);
        kill(first, SIGTERM).unwrap();
        child.end().is(143, "SIGTERM\n");
    }
    let (mut child, first) = start("stuck, reraise");
    kill(first, SIGTERM).unwrap();
    child.expect("SIGTERM");
    kill(first, SIGINT).unwrap();
    child.end().is(130, "");
}
