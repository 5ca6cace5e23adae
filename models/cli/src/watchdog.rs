//! Runs a command's work on a thread of its own. Meanwhile the main thread shows the progress, and
//! holds the whole process to its time and memory.
//!
//! Searches keep to their limits by themselves, and this is for whatever does not. It abandons the
//! work, and the command reports what it has and ends.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use curfew_check::commands::Allowance;
use curfew_report::suite::{Error, Progress, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{output, signals};

/// How long work may go on past its deadline. The rest of the second is for the report.
const OVERTIME: Duration = Duration::from_millis(350);
/// Most of the 64 MiB that the command may hold beyond `--memory`. The rest is for the report.
const BASE_BYTES: usize = 48 << 20;
const LOOK_EVERY: Duration = Duration::from_millis(10);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;
const FIRST_LINE_AFTER: Duration = Duration::from_secs(10);
const LINE_EVERY: Duration = Duration::from_secs(30);

pub const OUT_OF_TIME: &str = "the command reached its limit on time";
const OUT_OF_MEMORY: &str = "the command reached its limit on memory";

pub enum Work<T> {
    Done(T),
    /// It is still running. This says why it was left.
    Abandoned(&'static str),
}

pub struct Watchdog {
    verb: &'static str,
    pub progress: Progress,
    pub deadline: Option<Instant>,
    most_bytes: Option<usize>,
    started: Instant,
    next_line: Duration,
}

impl Watchdog {
    /// `verb` begins each line of progress.
    pub fn new(verb: &'static str) -> Self {
        Self {
            verb,
            progress: Progress::default(),
            deadline: None,
            most_bytes: None,
            started: Instant::now(),
            next_line: FIRST_LINE_AFTER,
        }
    }

    pub fn within(verb: &'static str, allowance: &Allowance) -> Self {
        let most_bytes =
            allowance.bytes().map(|bytes| bytes.saturating_add(bytes / 8 + BASE_BYTES));
        Self { deadline: allowance.deadline(), most_bytes, ..Self::new(verb) }
    }

    /// Waits for `work`, unless a limit or a signal comes first.
    pub fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Work<T>> {
        let (sender, receiver) = mpsc::channel();
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
        // Nobody receives the result of work that was abandoned.
        let worker = worker.spawn(move || drop(sender.send(work()))).map_err(Error::new)?;
        let bar = output::progress_bar();
        // Progress would be drawn over a scenario or a trace that is being typed.
        let is_typed = io::stdin().is_terminal() && std::env::args_os().any(|word| word == "-");
        loop {
            if !is_typed {
                self.show(&bar);
            }
            let received = receiver.recv_timeout(LOOK_EVERY);
            // After a signal the work's children are killed, so its result means nothing.
            if signals::caught() {
                bar.finish_and_clear();
                signals::die_unless_reporting();
                return Ok(Work::Abandoned("interrupted"));
            }
            match received {
                Ok(result) => return result.map(Work::Done),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    signals::clean_up();
                    std::panic::resume_unwind(worker.join().expect_err("it sent no result"));
                }
            }
            if let Some(why) = self.overrun() {
                return Ok(Work::Abandoned(why));
            }
        }
    }

    /// As [`run`](Self::run), for work that is of no use unless it ends.
    pub fn finish<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self.run(work)? {
            Work::Done(result) => Ok(result),
            Work::Abandoned(why) => Err(Error::new(why)),
        }
    }

    fn overrun(&self) -> Option<&'static str> {
        if self.deadline.is_some_and(|deadline| deadline.elapsed() > OVERTIME) {
            Some(OUT_OF_TIME)
        } else if self.most_bytes.is_some_and(holds_more_than) {
            Some(OUT_OF_MEMORY)
        } else {
            None
        }
    }

    /// A bar on a terminal. Elsewhere a line now and then, since CI takes silence for a stuck job.
    fn show(&mut self, bar: &ProgressBar) {
        let (elapsed, fraction) = (self.started.elapsed(), self.progress.fraction());
        if !bar.is_hidden() {
            let template = match fraction {
                Some(_) => "{prefix} [{bar:24}] {pos}/{len} {elapsed} {wide_msg}",
                None => "{prefix} {spinner} {elapsed} {wide_msg}",
            };
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            bar.set_style(style.progress_chars("=> "));
            bar.set_prefix(self.verb);
            if let Some((done, total)) = fraction {
                bar.set_length(total);
                bar.set_position(done);
            }
            bar.set_message(self.progress.message());
            bar.tick();
        } else if elapsed >= self.next_line {
            self.next_line = elapsed + LINE_EVERY;
            let time = humantime::format_duration(Duration::from_secs(elapsed.as_secs()));
            let count = fraction.map(|(done, total)| format!("{done} of {total}"));
            let message = Some(self.progress.message()).filter(|message| !message.is_empty());
            let parts = [Some(format!("{} for {time}", self.verb)), count, message];
            output::eprint(parts.into_iter().flatten().collect::<Vec<_>>().join("; "));
        }
    }
}

fn holds_more_than(bytes: usize) -> bool {
    let resident = || memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
    if resident() <= bytes {
        return false;
    }
    // glibc keeps what a thread's earlier searches have freed, and no other thread can use it.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: it has no precondition, and takes the allocator's own locks.
    unsafe {
        nix::libc::malloc_trim(0);
    }
    resident() > bytes
}
