//! A worker that never learns that it is to stop, so that the join never returns.

use curfew_sim::sync::atomic::{AtomicBool, Ordering::SeqCst};
use curfew_sim::sync::{Arc, Condvar, Mutex, mpsc};
use curfew_sim::thread::{self, JoinHandle};
use curfew_sim::time::Duration;
use curfew_sim::{Runtime, record};

use crate::{Version, assert_finds_bug, assert_passes_fix, model};

/// cppalliance/capy#199: a pool sets its stop flag without the queue's mutex, so the notification
/// can fall between a worker's test of the flag and its wait.
#[test]
fn a_stop_flag_set_without_the_mutex_loses_its_notification() {
    #[derive(Default)]
    struct Pool {
        jobs: Mutex<Vec<&'static str>>,
        changed: Condvar,
        stopping: AtomicBool,
    }

    impl Pool {
        fn next_job(&self) -> Option<&'static str> {
            let mut jobs = self.jobs.lock().unwrap();
            while jobs.is_empty() && !self.stopping.load(SeqCst) {
                jobs = self.changed.wait(jobs).unwrap();
            }
            jobs.pop()
        }
    }

    fn main(_: &Runtime, version: Version) {
        let pool = Arc::new(Pool::default());
        let worker = thread::spawn({
            let pool = Arc::clone(&pool);
            move || {
                while let Some(job) = pool.next_job() {
                    record(job);
                }
            }
        });
        pool.jobs.lock().unwrap().push("job");
        pool.changed.notify_one();

        let jobs = (version == Version::Fixed).then(|| pool.jobs.lock().unwrap());
        pool.stopping.store(true, SeqCst);
        drop(jobs);
        pool.changed.notify_all();
        worker.join().unwrap();
    }

    let model = model().always("the job is run", |end| end.has("job"));
    assert_finds_bug(
        &model,
        main,
        &[
            "Deadlock, proven",
            "notifies all on Condvar 1: nobody waits",
            "for a notification on Condvar 1",
        ],
    );
    assert_passes_fix(&model, main);
}

/// Conflux-Chain/conflux-rust#1714: a worker's `Drop` sets a flag and joins, but a thread that is
/// blocked in `recv` does not look at the flag. The fix here closes the channel first.
#[test]
fn a_drop_that_joins_before_closing_the_channel_hangs() {
    struct Worker {
        jobs: Option<mpsc::Sender<&'static str>>,
        closing: Arc<AtomicBool>,
        thread: Option<JoinHandle<()>>,
        version: Version,
    }

    impl Drop for Worker {
        fn drop(&mut self) {
            self.closing.store(true, SeqCst);
            if self.version == Version::Fixed {
                self.jobs = None;
            }
            self.thread.take().unwrap().join().unwrap();
        }
    }

    fn main(_: &Runtime, version: Version) {
        let (jobs, inbox) = mpsc::channel();
        let closing = Arc::new(AtomicBool::new(false));
        let thread = thread::spawn({
            let closing = Arc::clone(&closing);
            move || {
                while !closing.load(SeqCst) {
                    let Ok(job) = inbox.recv() else { break };
                    record(job);
                }
            }
        });
        jobs.send("job").unwrap();
        let _worker = Worker { jobs: Some(jobs), closing, thread: Some(thread), version };
    }

    let model = model()
        .sometimes("the job is run", |end| end.has("job"))
        .sometimes("the flag stops the worker first", |end| !end.has("job"));
    assert_finds_bug(
        &model,
        main,
        &["Deadlock, proven", "stores to AtomicBool 1: true", "for a message on channel 1"],
    );
    assert_passes_fix(&model, main);
}

/// cdapio/cdap#3683: a worker sets `running` on its own thread, which undoes a stop that came first.
#[test]
fn a_poller_that_sets_its_own_running_flag_never_stops() {
    fn main(_: &Runtime, version: Version) {
        let running = Arc::new(AtomicBool::new(version == Version::Fixed));
        let poller = thread::spawn({
            let running = Arc::clone(&running);
            move || {
                if version == Version::Buggy {
                    running.store(true, SeqCst);
                }
                let mut has_polled = false;
                while running.load(SeqCst) {
                    has_polled = true;
                    thread::sleep(Duration::from_millis(100));
                }
                has_polled
            }
        });
        running.store(false, SeqCst);
        if poller.join().unwrap() {
            record("polled");
        }
    }

    let model = model()
        .sometimes("the stop comes first", |end| !end.has("polled"))
        .sometimes("the poller gets going", |end| end.has("polled"));
    assert_finds_bug(&model, main, &["livelock", "for a change that would end its loop"]);
    assert_passes_fix(&model, main);
}
