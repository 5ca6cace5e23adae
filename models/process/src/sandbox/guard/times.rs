//! Shows the program the times of its files on its own clock.
//!
//! That clock skips every sleep, and the kernel's does not. So a file that was written after an hour's
//! sleep would look an hour old. Each time that the kernel stamps during the execution is therefore
//! replaced by what the program's clock showed then. The files themselves keep their real times, which
//! is right for children and for the check, whose clocks are real.
//!
//! Traced processes all share one clock instead, which runs as the real one does but is ahead of it.

use std::collections::{HashMap, VecDeque};
use std::ffi::CString;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::errno::Errno;
use nix::libc::{self, AT_FDCWD, AT_SYMLINK_NOFOLLOW};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::Pid;

use super::caller::Caller;
use super::listener::Answer;
use crate::proc;

/// So many paths are looked at whenever the clock jumps. Any other is dated when the program looks.
const MAX_RECENT: usize = 32;

/// Seconds and nanoseconds since 1970.
type Stamp = (i64, i64);

/// Where a structure of the kernel's has each field, in words.
struct Fields {
    words: usize,
    inode: usize,
    size: usize,
    /// Those of the last access, write and change.
    times: [usize; 3],
    birth: Option<usize>,
}

const STAT: Fields = Fields { words: 18, inode: 1, size: 6, times: [9, 11, 13], birth: None };
const STATX: Fields = Fields { words: 32, inode: 4, size: 5, times: [8, 14, 12], birth: Some(10) };

pub(super) struct Times {
    /// The one process that has a clock of its own, unless all are traced.
    pub program: Option<Pid>,
    started: Stamp,
    first_date: Duration,
    /// The time that has passed on that clock, or by which the shared one is ahead.
    time: Duration,
    /// By inode, size and real time. The size tells writes apart within one tick of the kernel's.
    own_times: HashMap<(i64, i64, Stamp), Duration>,
    /// The latest to change comes first.
    recent: VecDeque<PathBuf>,
}

impl Times {
    pub fn new(date: Duration) -> io::Result<Self> {
        Ok(Self {
            program: None,
            started: read_clock(ClockId::CLOCK_REALTIME_COARSE)?,
            first_date: date,
            time: Duration::ZERO,
            own_times: HashMap::new(),
            recent: VecDeque::new(),
        })
    }

    /// Whether it was last written before the execution.
    pub fn is_old(&self, file: &Metadata) -> bool {
        (file.mtime(), file.mtime_nsec()) < self.started
    }

    /// Whether every process is on the real clock.
    pub fn is_real(&self) -> bool {
        self.program.is_none() && self.time.is_zero()
    }

    pub fn note_write(&mut self, path: &Path) {
        for path in path.parent().into_iter().chain([path]) {
            self.note_recent(path.into());
        }
    }

    /// The file is about to be stamped again, perhaps within the same tick of the kernel's.
    pub fn forget(&mut self, path: &Path) {
        let Ok(file) = path.metadata() else { return };
        let (inode, now) = (file.ino().cast_signed(), read_clock(ClockId::CLOCK_REALTIME_COARSE));
        self.own_times
            .retain(|&(other, _, stamp), _| other != inode || now.is_ok_and(|now| stamp < now));
    }

    fn note_recent(&mut self, path: PathBuf) {
        self.recent.retain(|other| *other != path);
        self.recent.push_front(path);
        self.recent.truncate(MAX_RECENT);
    }

    /// Dates what has changed so far, and then moves the clock.
    pub fn set(&mut self, time: Duration) {
        for path in self.recent.clone() {
            let known = self.own_times.len();
            if let Ok(mut words) =
                stat(&path, AT_SYMLINK_NOFOLLOW, Some(libc::STATX_BASIC_STATS | libc::STATX_BTIME))
            {
                self.translate(&mut words, &STATX);
            }
            // A file that stays open is written with no call that the guard sees.
            if self.own_times.len() > known {
                self.note_recent(path);
            }
        }
        self.time = time;
    }

    /// Answers `stat`, or `statx` if there is a mask.
    pub fn stat(
        &mut self,
        caller: Caller,
        path: &Path,
        flags: i32,
        buffer: u64,
        mask: Option<u32>,
    ) -> nix::Result<Answer> {
        let fields = if mask.is_some() { &STATX } else { &STAT };
        let Ok(mut words) = stat(path, flags, mask) else { return Ok(Answer::Continue) };
        let is_its_thread =
            |program| proc::folder(program).join(format!("task/{}", caller.thread)).exists();
        if !self.translate(&mut words, fields) || !self.program.is_none_or(is_its_thread) {
            return Ok(Answer::Continue);
        }
        let bytes: Vec<_> =
            words[..fields.words].iter().flat_map(|word| word.to_ne_bytes()).collect();
        caller.write(buffer, &bytes).map(|()| Answer::Done)
    }

    /// Says whether any time was stamped during the execution.
    fn translate(&mut self, words: &mut [i64; STATX.words], fields: &Fields) -> bool {
        let now = read_clock(ClockId::CLOCK_REALTIME).unwrap_or(self.started);
        let (inode, size) = (words[fields.inode], words[fields.size]);
        let mut has_changed = false;
        for (at, size) in
            fields.times.map(|at| (at, size)).into_iter().chain(fields.birth.map(|at| (at, -1)))
        {
            let real = (words[at], words[at + 1]);
            if (self.started..=now).contains(&real) {
                let stamp = Duration::new(real.0.cast_unsigned(), real.1 as u32);
                let date =
                    self.program.map_or(stamp, |_| self.first_date).saturating_add(self.time);
                let own = *self.own_times.entry((inode, size, real)).or_insert(date);
                (words[at], words[at + 1]) =
                    (own.as_secs().cast_signed(), own.subsec_nanos().into());
                has_changed = true;
            }
        }
        has_changed
    }
}

fn read_clock(clock: ClockId) -> nix::Result<Stamp> {
    clock_gettime(clock).map(|time| (time.tv_sec(), time.tv_nsec()))
}

fn stat(path: &Path, flags: i32, mask: Option<u32>) -> nix::Result<[i64; STATX.words]> {
    let path = CString::new(path.as_os_str().as_bytes()).or(Err(Errno::EINVAL))?;
    let mut words = [0; STATX.words];
    // SAFETY: the path is a C string, and the words have room for either structure.
    let result = unsafe {
        match mask {
            Some(mask) => {
                libc::syscall(libc::SYS_statx, AT_FDCWD, path.as_ptr(), flags, mask, &mut words)
            }
            None => libc::syscall(libc::SYS_newfstatat, AT_FDCWD, path.as_ptr(), &mut words, flags),
        }
    };
    Errno::result(result).map(|_| words)
}
