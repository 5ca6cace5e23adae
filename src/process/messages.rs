//! Writing reports. A report of a hang must not hang, so nothing here waits long for its reader.

use std::io::ErrorKind;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::sys;

const PATIENCE: Duration = Duration::from_secs(1);

/// Takes no lock.
pub(super) fn write_to_stderr(message: &str) {
    // POSIX promises that a pipe with any room takes this much without blocking.
    const PIPE_BUF: usize = 512;
    let text = format!("curfew: {message}\n");
    let mut rest = text.as_bytes();
    let mut deadline = Instant::now() + PATIENCE;
    while !rest.is_empty() {
        let chunk = &rest[..rest.len().min(PIPE_BUF)];
        let left = deadline.saturating_duration_since(Instant::now());
        match sys::write_to_stderr_within(chunk, left) {
            Ok(0) => return,
            Ok(written) => {
                rest = &rest[written..];
                deadline = Instant::now() + PATIENCE;
            }
            Err(error) => {
                let can_retry =
                    matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock);
                if !can_retry || left.is_zero() {
                    return;
                }
            }
        }
    }
}

/// On a thread of its own, because the caller may hold what `receiver` needs, or have lost its
/// thread-locals to an exit.
pub(super) fn send(receiver: Arc<dyn Fn(&str) + Send + Sync>, message: &str) {
    let (finishing, finished) = mpsc::channel::<()>();
    let text = message.to_owned();
    let deliver = move || {
        receiver(&text);
        drop(finishing);
    };
    match thread::Builder::new().name("messages".into()).spawn(deliver) {
        Ok(_) => _ = finished.recv_timeout(PATIENCE),
        Err(_) => write_to_stderr(message),
    }
}
