//! A mark that a thread hands down to every thread that it creates.
//!
//! The mark is a pattern of blocked real-time signals, which a new thread inherits whichever library
//! creates it, and which Linux shows for every thread. Elsewhere no thread has a mark.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU16, Ordering};

/// Tells one search from the others that run at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tag(u16);

/// The top two bits differ, which they do neither when no signal is blocked nor when all are.
const MARKER: u16 = 0b10 << 14;
const NUMBER: u16 = (1 << 14) - 1;

impl Tag {
    pub fn fresh() -> Self {
        static NEXT: AtomicU16 = AtomicU16::new(0);
        Self(MARKER | (NEXT.fetch_add(1, Ordering::Relaxed) & NUMBER))
    }
}

pub(super) use system::{all_threads, live_bearer, of_this_thread, this_thread, wear};

#[cfg(target_os = "linux")]
mod system {
    use std::mem::MaybeUninit;
    use std::time::Duration;
    use std::{fs, ptr, thread};

    use super::{MARKER, NUMBER, Tag};

    /// The signal of bit 0. The C library keeps the lowest ones, and Valgrind the highest.
    const FIRST_SIGNAL: i32 = 47;
    /// A thread has every signal blocked until it first runs, which may take this many milliseconds.
    const START_UP_MS: usize = 50;

    fn from_bits(bits: u16) -> Option<Tag> {
        (bits & !NUMBER == MARKER).then_some(Tag(bits))
    }

    pub fn wear(tag: Tag) {
        for (how, bits) in [(libc::SIG_BLOCK, tag.0), (libc::SIG_UNBLOCK, !tag.0)] {
            let mut set = MaybeUninit::uninit();
            // SAFETY: the set is made empty before it is read, and only this thread's mask changes.
            unsafe {
                libc::sigemptyset(set.as_mut_ptr());
                for bit in (0..16).filter(|bit| bits >> bit & 1 == 1) {
                    libc::sigaddset(set.as_mut_ptr(), FIRST_SIGNAL + bit);
                }
                libc::pthread_sigmask(how, set.as_ptr(), ptr::null_mut());
            }
        }
    }

    pub fn of_this_thread() -> Option<Tag> {
        let mut set = MaybeUninit::zeroed();
        // SAFETY: with no new mask this only writes the present one, over valid zeroes.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), set.as_mut_ptr()) };
        // SAFETY: it only reads the set.
        let is_blocked =
            |bit: &i32| unsafe { libc::sigismember(set.as_ptr(), FIRST_SIGNAL + bit) == 1 };
        from_bits((0..16).filter(is_blocked).map(|bit| 1 << bit).sum())
    }

    pub fn this_thread() -> i32 {
        // SAFETY: it touches no memory.
        unsafe { libc::gettid() }
    }

    pub fn all_threads() -> impl Iterator<Item = i32> {
        let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        threads.filter_map(|thread| thread.file_name().to_str()?.parse().ok())
    }

    /// The name of a live thread that bears `tag` and is not `known`.
    pub fn live_bearer(tag: Tag, known: impl Fn(i32) -> bool) -> Option<String> {
        let id = all_threads().filter(|id| !known(*id)).find(|id| settled_tag(*id) == Some(tag))?;
        Some(status_field(id, "Name:").unwrap_or_else(|| "unnamed".into()))
    }

    fn settled_tag(thread: i32) -> Option<Tag> {
        for _ in 0..START_UP_MS {
            let mask = u64::from_str_radix(&status_field(thread, "SigBlk:")?, 16).ok()?;
            let bits = (mask >> (FIRST_SIGNAL - 1)) as u16;
            if bits != u16::MAX || !status_field(thread, "State:")?.starts_with('R') {
                return from_bits(bits);
            }
            thread::sleep(Duration::from_millis(1));
        }
        None
    }

    fn status_field(thread: i32, name: &str) -> Option<String> {
        let status = fs::read(format!("/proc/self/task/{thread}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        Some(status.lines().find_map(|line| line.strip_prefix(name))?.trim().to_owned())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::Tag;

    pub fn wear(_tag: Tag) {}

    pub fn of_this_thread() -> Option<Tag> {
        None
    }

    pub fn this_thread() -> i32 {
        0
    }

    pub fn all_threads() -> impl Iterator<Item = i32> {
        std::iter::empty()
    }

    pub fn live_bearer(_tag: Tag, _known: impl Fn(i32) -> bool) -> Option<String> {
        None
    }
}
