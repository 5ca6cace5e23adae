//! What a model checker relies on in `curfew::platform`.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use curfew::platform::{self, End, Monitor, Native, NativeMonitor, Platform, Reaction};
use curfew::{Lock, Options, Runtime, Signal};

#[track_caller]
fn assert_refused<R>(name: &str, real_use: impl FnOnce() -> R) {
    platform::refuse_real_use(Some(|what| panic::resume_unwind(Box::new(what))));
    let result = panic::catch_unwind(AssertUnwindSafe(real_use));
    platform::refuse_real_use(None);
    let payload = result.err().expect("it should have been refused");
    let what = payload.downcast_ref::<&str>().unwrap();
    assert!(what.contains(name), "{what}");
}

#[test]
fn each_use_of_the_real_platform_is_refused_by_name_before_any_effect() {
    let (rt, lock) = (Runtime::new(), Lock::new("lock", 0));
    assert_refused("curfew::runtime()", curfew::runtime);
    assert_refused("curfew::try_runtime()", curfew::try_runtime);
    assert_refused("curfew::install()", curfew::install);
    assert_refused("curfew::run()", || curfew::run(|_| {}));
    assert_refused("curfew::Runtime", Runtime::new);
    assert_refused("curfew::Runtime", || rt.add_hook("hook", |_| {}));
    assert_refused("curfew::Runtime", || rt.spawn("thread", || {}));
    assert_refused("curfew::Runtime", || rt.group("group", None));
    assert_refused("curfew::Runtime", || rt.request_exit(9));
    assert_refused("curfew::Runtime", || rt.halt(9));
    assert_refused("curfew::Runtime", || rt.wait_for_shutdown());
    assert_refused("curfew::Lock", || Lock::new("other", 0));
    assert_refused("curfew::Lock", || lock.lock());
    assert_refused("real thread", || Native::spawn("thread", || {}));
    assert_refused("real process", || Native::exit(End::Status(9)));
    assert_refused("real process", || Native::halt(End::Status(9)));
    assert_eq!(rt.dump(), "phase Running");
    assert_eq!(*lock.lock(), 0);
}

#[test]
fn the_options_say_what_each_signal_does() {
    let options = Options::new();
    assert_eq!(options.reaction(Signal::TERM), Reaction::ShutDown);
    assert_eq!(options.reaction(Signal::QUIT), Reaction::Dump);
    assert_eq!(options.reaction(Signal::USR1), Reaction::Default);
    let options = options.signals([Signal::QUIT, Signal::KILL]);
    assert_eq!(options.reaction(Signal::TERM), Reaction::Default);
    assert_eq!(options.reaction(Signal::QUIT), Reaction::ShutDown);
    assert_eq!(options.reaction(Signal::KILL), Reaction::Default);
}

#[test]
fn a_real_wait_with_a_limit_times_out_or_is_woken() {
    let monitor = Arc::new(NativeMonitor::new(None::<u8>));
    assert_eq!(Native::wait_for(&monitor, Duration::from_millis(1), |value| **value), None);
    let writer = Arc::clone(&monitor);
    thread::spawn(move || {
        writer.lock(|value| {
            **value = Some(7);
            value.notify_all();
        });
    });
    assert_eq!(Native::wait_for(&monitor, Duration::MAX, |value| **value), Some(7));
}
