//! What a model checker relies on in `curfew::platform`.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, RandomState};
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use curfew::platform::{self, End, Identity, Monitor, Native, NativeMonitor, Platform, Reaction};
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

#[test]
fn the_hash_of_an_identity_tells_namesakes_apart() {
    let hasher = RandomState::new();
    let [one, other] = ["twin"; 2].map(|name| hasher.hash_one(Identity::hidden::<Native>(name)));
    assert_ne!(one, other);
}

/// A user's platform, with only the methods that it must have. It notes what it deletes and warns of.
struct Minimal;

thread_local!(static NOTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

fn note(text: String) {
    NOTED.with_borrow_mut(|noted| noted.push(text));
}

impl Platform for Minimal {
    type Monitor<T: Hash + Send + 'static> = NativeMonitor<T>;

    fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        Native::spawn(name, body)
    }

    fn exit(end: End) -> ! {
        Native::exit(end)
    }

    fn halt(end: End) -> ! {
        Native::halt(end)
    }

    fn stall() -> ! {
        Native::stall()
    }

    fn sleep(duration: Duration) {
        Native::sleep(duration);
    }

    fn pick(count: usize) -> usize {
        Native::pick(count)
    }

    fn fresh_id() -> u64 {
        Native::fresh_id()
    }

    fn current() -> Identity {
        Native::current()
    }

    fn act_as<R>(thread: &Identity, body: impl FnOnce() -> R) -> R {
        Native::act_as(thread, body)
    }

    fn delete(path: &Path) {
        note(format!("deleted {}", path.display()));
    }

    fn warn(message: impl FnOnce() -> String) {
        note(message());
    }
}

#[test]
fn a_platform_with_only_the_required_methods_loses_no_work() {
    Minimal::delete_tree(Path::new("tree"));
    Minimal::warn_through(Arc::new(|_| {}), || "warned".into());
    Minimal::after_thread_locals(|| note("ended".into()));
    assert_eq!(NOTED.take(), ["deleted tree", "warned", "ended"]);
    for thread in ["one", "other"].map(Identity::hidden::<Minimal>) {
        assert_eq!(Minimal::act_as(&thread, Minimal::current_id), thread.id());
    }
}

/// Such a platform may be a model, which has to see every step.
#[test]
fn a_platform_with_only_the_required_methods_takes_no_short_cut() {
    assert!(Minimal::locks_through_monitors() && Minimal::stops_at_empty_slots());
    assert!(!Minimal::sweeps_dropped_handles());
}
