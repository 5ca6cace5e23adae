//! Work that is accepted, and that the shutdown then leaves undone.

use std::collections::VecDeque;
use std::mem;

use curfew_sim::parking_lot::Mutex;
use curfew_sim::sync::Arc;
use curfew_sim::sync::atomic::{AtomicBool, Ordering::SeqCst};
use curfew_sim::thread::{self, JoinHandle};
use curfew_sim::time::Duration;
use curfew_sim::{Runtime, record};

use crate::{Version, assert_finds_bug, assert_passes_fix, model};

/// loonfs/loonfs#246: a task passes the test of the shutdown flag, `close` drains an empty list, and
/// only then is the task started. The fix tests the flag and lists the task under one lock.
#[test]
fn a_task_is_accepted_after_the_drain() {
    #[derive(Default)]
    struct Background {
        is_closed: bool,
        tasks: Vec<JoinHandle<()>>,
    }

    fn submit(background: &Mutex<Background>, version: Version) {
        let mut state = background.lock();
        if state.is_closed {
            return record("refused");
        }
        if version == Version::Buggy {
            drop(state);
            state = background.lock();
        }
        state.tasks.push(thread::spawn(|| record("compacted")));
    }

    fn close(background: &Mutex<Background>) {
        let mut state = background.lock();
        state.is_closed = true;
        let tasks = mem::take(&mut state.tasks);
        drop(state);
        for task in tasks {
            task.join().unwrap();
        }
        record("closed");
    }

    fn main(_: &Runtime, version: Version) {
        let background = Mutex::default();
        thread::scope(|scope| {
            scope.spawn(|| submit(&background, version));
            close(&background);
        });
    }

    let model = model()
        .always("a task is refused, or done before close returns", |end| {
            end.has("refused") || end.lines() == ["compacted", "closed"]
        })
        .sometimes("a task is refused", |end| end.has("refused"))
        .sometimes("a task is done", |end| end.has("compacted"));
    assert_finds_bug(&model, main, &["not always so that a task is refused", "closed, end exit 0"]);
    assert_passes_fix(&model, main);
}

/// bylins/mud#267: the log's thread leaves its loop once the stop flag is set, whatever is still in
/// its queue. The fix leaves only on finding the queue empty after it has seen the flag.
#[test]
fn a_polling_writer_stops_with_lines_in_its_queue() {
    #[derive(Default)]
    struct Log {
        queue: Mutex<VecDeque<&'static str>>,
        stopping: AtomicBool,
    }

    fn write_lines(log: &Log, version: Version) {
        loop {
            let is_stopping = log.stopping.load(SeqCst);
            if is_stopping && version == Version::Buggy {
                return;
            }
            let line = log.queue.lock().pop_front();
            match line {
                Some(line) => record(line),
                None if is_stopping => return,
                None => thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    fn main(_: &Runtime, version: Version) {
        let log = Arc::new(Log::default());
        let writer = thread::spawn({
            let log = Arc::clone(&log);
            move || write_lines(&log, version)
        });
        log.queue.lock().push_back("started");
        log.queue.lock().push_back("failed");
        log.stopping.store(true, SeqCst);
        writer.join().unwrap();
    }

    let model =
        model().always("both lines are written", |end| end.lines() == ["started", "failed"]);
    assert_finds_bug(
        &model,
        main,
        &["not always so that both lines are written", "loads AtomicBool 1: true"],
    );
    assert_passes_fix(&model, main);
}
