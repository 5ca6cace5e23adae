//! Sending curfew's messages elsewhere, or nowhere.

use std::time::Duration;

use curfew::{Lock, Options};
use nix::sys::signal::Signal::{SIGKILL, SIGQUIT, SIGTERM};

use crate::harness::{idle, pause, program, ready};

tests![
    every_kind_of_message_goes_to_the_receiver,
    messages_can_be_switched_off,
    a_receiver_that_blocks_or_panics_holds_no_deadline_up,
];

/// In a child: adds a hook that fails, and one that outlasts its stage.
fn install_with_bad_hooks(options: Options) -> &'static curfew::Runtime {
    let rt = options.install().unwrap();
    rt.add_fallible_hook_in_stage(1, "fails", |_| Err("no")).unwrap();
    rt.add_hook_in_stage(2, "slow", |_| idle()).unwrap();
    rt.set_stage_limit(2, Duration::ZERO).unwrap();
    rt
}

fn every_kind_of_message_goes_to_the_receiver() {
    let program = program(|_| {
        let first_line = |message: &str| println!("{}", message.lines().next().unwrap());
        let rt = install_with_bad_hooks(Options::new().messages_to(first_line));
        let config = &*Box::leak(Box::new(Lock::new("config", ())));
        rt.add_hook_in_stage(3, "save", |_| drop(config.lock())).unwrap();
        let _config = config.lock();
        ready();
        pause();
        rt.exit(3)
    });
    let mut child = program.start("");
    child.signal(SIGQUIT);
    child.expect("phase Running");
    child.proceed();
    child.expect("hook \"fails\" failed: no");
    child.expect("stage 2 took over 0ns; going on without");
    child.expect("shutdown is deadlocked:");
    assert_eq!(child.end_by(SIGKILL).died_by(SIGKILL, ""), "");
}

fn messages_can_be_switched_off() {
    let program = program(|_| {
        let rt = install_with_bad_hooks(Options::new().no_messages());
        let stall = |_| {
            rt.set_deadline(Duration::from_millis(50), 70).unwrap();
            rt.exit(4)
        };
        rt.add_hook_in_stage(3, "stalls", stall).unwrap();
        ready();
        idle()
    });
    let child = program.start("");
    child.signal(SIGQUIT);
    assert_eq!(child.end_by(SIGTERM).is(70, ""), "");
}

fn a_receiver_that_blocks_or_panics_holds_no_deadline_up() {
    let program = program(|how| {
        let blocks = how == "blocks";
        let receive = move |_: &str| if blocks { idle() } else { panic!("on purpose") };
        let rt = Options::new().messages_to(receive).install().unwrap();
        rt.set_deadline(Duration::from_millis(1), 70).unwrap();
        rt.add_hook("stuck", |_| idle()).unwrap();
    });
    for how in ["blocks", "panics"] {
        assert!(!program.run(how).is(70, "").contains("curfew: "));
    }
}
