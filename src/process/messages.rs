//! Writing reports. A report of a hang must not hang, so nothing here waits long for its reader.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::sys;

const PATIENCE: Duration = Duration::from_secs(1);

/// Takes no lock.
pub(super) fn write_to_stderr(message: &str) {
    let write = |chunk: &[u8], limit| sys::write_within(io::stderr().as_fd(), chunk, limit);
    write_while_read(format!("curfew: {message}\n").as_bytes(), write);
}

fn write_while_read(mut rest: &[u8], mut write: impl FnMut(&[u8], Duration) -> io::Result<usize>) {
    // POSIX promises that a pipe with any room takes this much without blocking.
    const PIPE_BUF: usize = 512;
    let mut deadline = Instant::now() + PATIENCE;
    while !rest.is_empty() {
        let chunk = &rest[..rest.len().min(PIPE_BUF)];
        let left = deadline.saturating_duration_since(Instant::now());
        match write(chunk, left) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_reader_is_waited_for_at_every_part() {
        let mut read = Vec::<u8>::new();
        write_while_read(b"text", |chunk, limit| {
            let taken = usize::from(!limit.is_zero());
            read.extend(&chunk[..taken]);
            Ok(taken)
        });
        assert_eq!(read, b"text");
    }

    #[test]
    fn only_an_error_that_may_pass_is_tried_again() {
        let mut errors =
            [ErrorKind::Interrupted, ErrorKind::WouldBlock, ErrorKind::BrokenPipe].into_iter();
        write_while_read(b"text", |_, _| Err(errors.next().expect("it should give up").into()));
        assert_eq!(errors.len(), 0);
    }
}
