//! A flush that is left to a destructor, which the end of the process does not wait for.

use std::cell::RefCell;

use curfew_sim::sync::mpsc;
use curfew_sim::thread::{self, JoinHandle};
use curfew_sim::{Runtime, process, record, thread_local};

use crate::{Version, assert_finds_bug, assert_passes_fix, model};

/// hove-io/mimirsbrunn#254: `process::exit` skips the destructor that flushes an asynchronous
/// logger, so the error that explains the exit is lost. The fix exits once the logger is gone.
#[test]
fn an_exit_skips_the_guard_that_flushes_the_log() {
    struct Logger(Option<(mpsc::Sender<&'static str>, JoinHandle<()>)>);

    impl Logger {
        fn start() -> Self {
            let (sender, lines) = mpsc::channel();
            Self(Some((sender, thread::spawn(move || lines.into_iter().for_each(record)))))
        }

        fn log(&self, line: &'static str) {
            let (sender, _) = self.0.as_ref().unwrap();
            sender.send(line).unwrap();
        }
    }

    impl Drop for Logger {
        fn drop(&mut self) {
            let (sender, writer) = self.0.take().unwrap();
            drop(sender);
            writer.join().unwrap();
        }
    }

    fn main(_: &Runtime, version: Version) {
        let logger = Logger::start();
        logger.log("no such file");
        if version == Version::Fixed {
            drop(logger);
        }
        process::exit(1);
    }

    let model = model()
        .always("a failure is logged", |end| end.status() != Some(1) || end.has("no such file"))
        .sometimes("the program fails", |end| end.status() == Some(1));
    assert_finds_bug(
        &model,
        main,
        &["not always so that a failure is logged", "sends to channel 1", "end exit 1"],
    );
    assert_passes_fix(&model, main);
}

/// rust-lang/rust#116179: the end of a scope does not wait for the destructors of its threads'
/// thread-locals, as an explicit join does. Here such a destructor flushes a buffer.
#[test]
fn a_scope_ends_before_a_thread_local_buffer_is_flushed() {
    struct Buffer(Vec<&'static str>);

    impl Drop for Buffer {
        fn drop(&mut self) {
            self.0.drain(..).for_each(record);
        }
    }

    thread_local! {
        static SPANS: RefCell<Buffer> = const { RefCell::new(Buffer(Vec::new())) };
    }

    fn main(_: &Runtime, version: Version) {
        thread::scope(|scope| {
            let worker = scope.spawn(|| SPANS.with_borrow_mut(|spans| spans.0.push("span")));
            if version == Version::Fixed {
                worker.join().unwrap();
            }
        });
    }

    let model = model().always("the span is flushed", |end| end.has("span"));
    assert_finds_bug(&model, main, &["not always so that the span is flushed", "leaves scope 1"]);
    assert_passes_fix(&model, main);
}
