//! The native adapter's gates, at which a thread says where it is and waits for its turn.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::sync::{Condvar, Mutex};
use std::thread;

/// The answers that no thread has taken yet.
static ANSWERS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static ANSWERED: Condvar = Condvar::new();

pub(crate) struct Gates {
    at: File,
}

impl Gates {
    /// Opens the two pipes in the folder that `CURFEW_GATES` names.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let at = File::options().write(true).open(folder.join("at"))?;
        let go = BufReader::new(File::open(folder.join("go"))?);
        thread::Builder::new().spawn(|| {
            for answer in go.lines().map_while(Result::ok) {
                ANSWERS.lock().expect("nothing panics under it").push(answer);
                ANSWERED.notify_all();
            }
            // The harness has died. An ordinary exit would run the hooks, which wait at gates.
            signal_hook::low_level::exit(2)
        })?;
        Ok(Self { at })
    }

    /// Returns when the harness has sent the same line back.
    pub fn wait(&self, place: &str) {
        // It fails only if the harness has died, which the reader is about to see.
        _ = (&self.at).write_all(format!("{place}\n").as_bytes());
        let mut answers = ANSWERS.lock().expect("nothing panics under it");
        loop {
            if let Some(index) = answers.iter().position(|answer| answer == place) {
                answers.remove(index);
                return;
            }
            answers = ANSWERED.wait(answers).expect("nothing panics under it");
        }
    }
}
