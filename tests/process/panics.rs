//! User code that panics, or calls back into the runtime.

use std::panic;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use curfew::{Options, Panic};
use nix::sys::signal::Signal::SIGKILL;

use crate::harness::{add_reporter, idle, program};

tests![
    a_panic_anywhere_harms_nothing_else,
    user_code_never_runs_under_the_lock,
    the_nearest_handler_hears_of_a_panic,
    the_crash_handler_kills_as_android_does,
];

/// Panics when dropped.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("destructor");
    }
}

fn a_panic_anywhere_harms_nothing_else() {
    let program = program(|_| {
        curfew::run(|rt| {
            let bomb = Bomb;
            rt.add_hook("removed", move |_| drop(bomb)).unwrap().remove().unwrap();
            let bomb = Bomb;
            rt.set_default_handler(move |_| _ = &bomb);
            rt.set_default_handler(|_| panic::panic_any(Bomb));
            rt.set_slot(0, || panic!("slot")).unwrap();
            rt.add_hook("text", |_| panic!("hook")).unwrap();
            rt.add_hook("payload", |_| panic::panic_any(Bomb)).unwrap();
            add_reporter("same stage");
            rt.add_hook_in_stage(1, "next", |_| println!("next stage")).unwrap();
            rt.add_finalizer(|| println!("finalizer"));
            rt.add_finalizer(|| panic!("finalizer"));
            rt.set_finalizers_on_exit(true).unwrap();
        })
    });
    let stderr = program.run("").is(0, "same stage: natural end\nnext stage\nfinalizer\n");
    assert_eq!(stderr.matches("\ndestructor\n").count(), 5, "{stderr}");
}

/// Takes the runtime's lock, which is not re-entrant, when it is woken or dropped.
struct Probe(&'static str);

impl Drop for Probe {
    fn drop(&mut self) {
        curfew::runtime().phase();
        println!("{}", self.0);
    }
}

// Not `Waker::noop`, since it is the drop that counts. Only newer versions of Clippy have this lint.
#[allow(unknown_lints, clippy::manual_noop_waker)]
impl Wake for Probe {
    fn wake(self: Arc<Self>) {}
}

fn probing<T>(name: &'static str) -> impl Fn(T) + Send + Sync {
    let probe = Probe(name);
    move |_| _ = &probe
}

fn probing_handler(name: &'static str) -> impl Fn(&Panic) + Send + Sync {
    let probe = Probe(name);
    move |_| _ = &probe
}

fn user_code_never_runs_under_the_lock() {
    let program = program(|_| {
        let policy = |_| !curfew::runtime().dump().is_empty();
        let rt = Options::new().policy(policy).install().unwrap();
        rt.add_hook("hook", probing("removed hook")).unwrap().remove().unwrap();
        let probe = Probe("refused slot");
        rt.set_slot(1, || drop(probe)).unwrap_err();
        rt.set_default_handler(probing_handler("replaced handler"));
        rt.set_default_handler(|_| drop(Probe("handler")));
        rt.spawn("panics", || panic::panic_any(Probe("payload"))).unwrap().join().unwrap();
        let finished = rt.spawn("finished", || {}).unwrap();
        finished.join().unwrap();
        finished.set_handler(probing_handler("needless handler"));

        let mut begun = Box::pin(rt.shutdown_begun());
        for name in ["replaced waker", "waker"] {
            let waker = Waker::from(Arc::new(Probe(name)));
            assert!(begun.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        }
        rt.add_hook("hook", probing("hook")).unwrap();
        rt.add_hook_in_stage(1, "adds", |_| _ = rt.add_hook("late", probing("refused hook")))
            .unwrap();
        rt.exit(0)
    });
    let expected = "removed hook\nrefused slot\nreplaced handler\nhandler\npayload\n\
                    needless handler\nreplaced waker\nwaker\nhook\nrefused hook\n";
    program.run("").is(0, expected);
}

fn the_nearest_handler_hears_of_a_panic() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let handler = |level| {
            move |panic: &Panic| println!("{level}: {} {:?}", panic.thread_name(), panic.message())
        };
        let parent = rt.group("parent", None);
        let group = rt.group("child", Some(&parent));
        rt.set_default_handler(handler("default"));
        rt.set_group_handler(&parent, handler("group"));
        let own = rt.thread("a").group(&group).build(|| panic!("text"));
        own.set_handler(handler("own"));
        for thread in [own, rt.thread("b").group(&group).build(|| panic::panic_any(1))] {
            thread.start().unwrap();
            thread.join().unwrap();
        }
        rt.add_hook("c", |cause| panic!("{cause}")).unwrap();
    });
    let expected = "own: a Some(\"text\")\ngroup: b None\ndefault: c Some(\"process exit\")\n";
    program.run("").is(0, expected);
}

fn the_crash_handler_kills_as_android_does() {
    let program = program(|_| {
        let rt = curfew::runtime();
        add_reporter("hook");
        rt.set_default_handler(rt.crash_handler());
        rt.spawn("worker", || panic!("crash")).unwrap();
        idle()
    });
    assert!(program.run("").died_by(SIGKILL, "").contains("crash"));
}
