//! A shutdown that waits for something that waits for the shutdown.

use curfew_sim::sync::{Arc, mpsc};
use curfew_sim::thread::{self, JoinHandle};
use curfew_sim::{Runtime, Signal, parking_lot, process, record};

use crate::{Version, assert_finds_bug, assert_passes_fix, model};

/// aeron-io/aeron#777: an error handler exits while it holds the error stream's lock, and a hook
/// writes to that stream.
#[test]
fn an_exit_under_the_log_lock_blocks_a_hook_that_logs() {
    static STDERR: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

    fn fail(error: &str, version: Version) -> ! {
        let stderr = STDERR.lock();
        record(error);
        if version == Version::Fixed {
            drop(stderr);
        }
        process::exit(1)
    }

    fn main(rt: &Runtime, version: Version) {
        let goodbye = rt.add_hook("goodbye", |_| {
            let _stderr = STDERR.lock();
            record("closing");
        });
        if goodbye.is_ok() {
            fail("timed out", version);
        }
    }

    let model = model()
        .signal(Signal::TERM)
        .always("the hook logs on a failure", |end| end.status() != Some(1) || end.has("closing"))
        .sometimes("the failure ends the process", |end| end.status() == Some(1));
    assert_finds_bug(
        &model,
        main,
        &["goodbye waits here for Mutex 1", "cycle: main → goodbye → main"],
    );
    assert_passes_fix(&model, main);
}

/// geoparquet-io/tylertoo#362: the consumer's thread joins a producer that is blocked on a full
/// channel, and still holds the receiver whose drop would release it.
#[test]
fn a_join_while_the_receiver_lives_leaves_the_producer_blocked() {
    fn main(_: &Runtime, version: Version) {
        let (sender, batches) = mpsc::sync_channel(1);
        thread::scope(|scope| {
            let producer = scope.spawn(move || {
                if (0..3).try_for_each(|batch| sender.send(batch)).is_err() {
                    record("the producer gives up");
                }
            });
            // The writer fails on its first batch, and takes no more.
            batches.recv().unwrap();
            if version == Version::Fixed {
                drop(batches);
            }
            producer.join().unwrap();
        });
    }

    let model = model().always("the producer is told", |end| end.has("the producer gives up"));
    assert_finds_bug(
        &model,
        main,
        &["main waits here for the end of thread", "for room in channel 1"],
    );
    assert_passes_fix(&model, main);
}

/// solana-labs/solana#18563: a background thread shares the `Arc` whose `Drop` joins it. If it is the
/// last owner, it joins itself, at which std panics. The fix shares only the data.
#[test]
fn the_last_owner_of_an_arc_joins_itself() {
    struct Reader {
        buffer: Arc<parking_lot::Mutex<Vec<u8>>>,
        thread: parking_lot::Mutex<Option<JoinHandle<()>>>,
    }

    impl Drop for Reader {
        fn drop(&mut self) {
            self.thread.get_mut().take().unwrap().join().unwrap();
            record(format!("read {:?}", self.buffer.lock()));
        }
    }

    fn main(_: &Runtime, version: Version) {
        let reader = Arc::new(Reader { buffer: Arc::default(), thread: Default::default() });
        let thread = if version == Version::Fixed {
            let buffer = Arc::clone(&reader.buffer);
            thread::spawn(move || buffer.lock().push(7))
        } else {
            let reader = Arc::clone(&reader);
            thread::spawn(move || reader.buffer.lock().push(7))
        };
        *reader.thread.lock() = Some(thread);
    }

    let model = model().sometimes("the reader is closed", |end| end.has("read [7]"));
    assert_finds_bug(&model, main, &["panicked", "failed to join thread"]);
    assert_passes_fix(&model, main);
}
