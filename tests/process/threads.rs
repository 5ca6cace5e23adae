//! Threads, and the ways in which they learn of the shutdown.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::Duration;

use curfew::{AddError, Lock, Phase, StartError, ThreadState};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::Signal::SIGINT;

use crate::harness::{add_reporter, idle, pause, program, ready};

tests![
    the_natural_end_waits_for_workers_and_not_for_daemons,
    a_thread_starts_once_and_its_join_can_be_interrupted,
    a_join_and_the_natural_end_wait_for_thread_locals,
    a_stage_waits_for_the_thread_locals_of_its_hooks,
    a_stuck_destructor_counts_as_its_hook,
    dropped_threads_and_groups_cost_no_memory,
    a_thread_can_be_a_hook,
    workers_ask_block_and_await,
    a_dropped_future_lets_go_of_its_waker,
    a_lock_excludes_and_waits_for_a_condition,
];

fn the_natural_end_waits_for_workers_and_not_for_daemons() {
    let program = program(|_| {
        curfew::run(|rt| {
            add_reporter("hook");
            rt.thread("daemon").daemon(true).spawn(|| idle()).unwrap();
            let main = rt.current().unwrap();
            let work = move || {
                main.join().unwrap();
                ready();
                pause();
                println!("{:?}", rt.phase());
            };
            rt.spawn("worker", work).unwrap();
        })
    });
    let mut child = program.start("");
    child.proceed();
    child.end().is(0, "Running\nhook: natural end\n");
}

fn a_thread_starts_once_and_its_join_can_be_interrupted() {
    let program = program(|_| {
        let rt = curfew::runtime();
        assert!(rt.current().is_none());
        let sleeper = rt.spawn("a name with \0 in it", || idle()).unwrap();
        let joiner = rt.thread("joiner").build(move || println!("{:?}", sleeper.join()));
        assert_eq!(joiner.state(), ThreadState::New);
        joiner.start().unwrap();
        assert!(joiner.is_alive() && !joiner.is_daemon());
        joiner.interrupt();
        joiner.join().unwrap();
        assert_eq!(joiner.state(), ThreadState::Finished);
        assert!(matches!(joiner.start(), Err(StartError::AlreadyStarted)));
    });
    program.run("").is(0, "Err(Interrupted)\n");
}

fn a_stage_waits_for_the_thread_locals_of_its_hooks() {
    static SAVED: AtomicUsize = AtomicUsize::new(0);
    struct Buffer(Cell<usize>);
    impl Drop for Buffer {
        fn drop(&mut self) {
            // Either order must pass. This favours the next stage getting ahead.
            thread::sleep(Duration::from_millis(20));
            SAVED.fetch_add(self.0.get(), Ordering::Relaxed);
        }
    }
    thread_local!(static BUFFER: Buffer = const { Buffer(Cell::new(0)) });
    let program = program(|hooks| {
        let rt = curfew::runtime();
        for _ in 0..hooks.parse().unwrap() {
            rt.add_hook("buffer", |_| BUFFER.with(|buffer| buffer.0.update(|n| n + 1))).unwrap();
        }
        rt.add_hook_in_stage(1, "count", |_| println!("{SAVED:?}")).unwrap();
    });
    for hooks in ["1", "2", "1000"] {
        program.run(hooks).is(0, &format!("{hooks}\n"));
    }
}

fn a_stuck_destructor_counts_as_its_hook() {
    struct Stuck;
    impl Drop for Stuck {
        fn drop(&mut self) {
            idle()
        }
    }
    thread_local!(static STUCK: Stuck = const { Stuck });
    let program = program(|_| {
        let rt = curfew::runtime();
        rt.add_hook("buffer", |_| STUCK.with(|_| {})).unwrap();
        rt.set_stage_limit(0, Duration::from_millis(100)).unwrap();
    });
    assert!(program.run("").is(1, "").contains("going on without\n  hook \"buffer\""));
}

fn a_join_and_the_natural_end_wait_for_thread_locals() {
    struct Buffer;
    impl Drop for Buffer {
        fn drop(&mut self) {
            let me = curfew::runtime().current().expect("the thread is still alive");
            println!("{} flushes", me.name());
        }
    }
    thread_local!(static BUFFER: Buffer = const { Buffer });
    let program = program(|_| {
        curfew::run(|rt| {
            add_reporter("hook");
            rt.spawn("joined", || BUFFER.with(|_| {})).unwrap().join().unwrap();
            println!("joined");
            rt.spawn("last", || BUFFER.with(|_| panic!("on purpose"))).unwrap();
        })
    });
    program.run("").is(0, "joined flushes\njoined\nlast flushes\nhook: natural end\n");
}

fn dropped_threads_and_groups_cost_no_memory() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let kept = rt.thread("kept").build(|| panic!("on purpose"));
        kept.set_handler(|_| println!("still handled"));
        let peak = || getrusage(UsageWho::RUSAGE_SELF).unwrap().max_rss();
        let before = peak();
        for _ in 0..300_000 {
            let thread = rt.thread("dropped").build(|| {});
            thread.set_handler(|_| {});
            thread.interrupt();
            rt.set_group_handler(&rt.group("dropped", None), |_| {});
        }
        assert!(peak() < 2 * before, "from {before} to {}", peak());
        kept.start().unwrap();
        kept.join().unwrap();
    });
    program.run("").is(0, "still handled\n");
}

fn a_thread_can_be_a_hook() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let say_name = || println!("{}", rt.current().unwrap().name());
        let [kept, removed] = ["kept", "removed"].map(|name| rt.thread(name).build(say_name));
        kept.register().unwrap();
        assert_eq!(kept.register(), Err(AddError::Duplicate));
        removed.register().unwrap();
        assert_eq!([removed.unregister(), removed.unregister()], [Ok(true), Ok(false)]);
        assert_eq!(rt.spawn("alive", || idle()).unwrap().register(), Err(AddError::Running));
    });
    program.run("").is(0, "kept\n");
}

fn workers_ask_block_and_await() {
    let program = program(|_| {
        let rt = curfew::runtime();
        assert_eq!((rt.is_shutting_down(), rt.cause(), rt.phase()), (false, None, Phase::Running));
        let blocker = rt.spawn("blocks", || println!("{}", rt.wait_for_shutdown())).unwrap();
        let awaiter = rt.thread("awaits").build(|| {
            let executor = tokio::runtime::Builder::new_current_thread().build().unwrap();
            // The future is polled before the test sends its signal.
            let both = async { tokio::join!(biased; rt.shutdown_begun(), async { ready() }) };
            println!("{}", executor.block_on(both).0);
        });
        let workers = [blocker, awaiter.clone()];
        let ask = move |_| {
            workers.iter().for_each(|worker| worker.join().unwrap());
            println!("{} {} {:?}", rt.is_shutting_down(), rt.cause().unwrap(), rt.phase());
        };
        rt.add_hook("asks", ask).unwrap();
        awaiter.start().unwrap();
        idle()
    });
    program.start("").end_by(SIGINT).is(130, "SIGINT\nSIGINT\ntrue SIGINT Hooks\n");
}

fn a_dropped_future_lets_go_of_its_waker() {
    struct Loud;
    impl Wake for Loud {
        fn wake(self: Arc<Self>) {
            println!("woken");
        }
    }
    let program = program(|_| {
        let loud = Arc::new(Loud);
        {
            let (mut begun, waker) =
                (pin!(curfew::runtime().shutdown_begun()), Waker::from(Arc::clone(&loud)));
            for _ in 0..3 {
                assert!(begun.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
            }
            println!("{}", Arc::strong_count(&loud));
        }
        println!("{}", Arc::strong_count(&loud));
    });
    program.run("").is(0, "3\n1\n");
}

fn a_lock_excludes_and_waits_for_a_condition() {
    let program = program(|_| {
        let count = Lock::new("count", 0);
        std::thread::scope(|scope| {
            for turn in 0..3 {
                let count = &count;
                let step = move |_| *count.lock_when(|count| count % 3 == turn) += 1;
                scope.spawn(move || (0..100).for_each(step));
            }
        });
        println!("{count:?} {:?} {:?}", count.lock(), curfew::runtime().shutdown_begun());
    });
    program.run("").is(0, "Lock(\"count\") 300 ShutdownBegun { .. }\n");
}
