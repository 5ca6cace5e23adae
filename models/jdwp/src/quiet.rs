//! Asks the kernel whether any thread of the JVM can move. No answer depends on how long anything took.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::time::Duration;

use curfew_process::proc::{BlockedCall, Stat, State};
use nix::sys::resource::{Resource, getrlimit, rlim_t};

use crate::error::{Error, Result};

/// A thread that is found in a nap so often in a row is a profiler's, and naps for good.
const MAX_NAPS: u32 = 200;
/// The start of the name of the flight recorder's thread, which is known to.
const SAMPLER: &str = "(JFR ";

/// The limit in milliseconds, if it is `poll` or a relative of it. It is negative if there is none.
fn poll_limit(call: BlockedCall) -> Option<i32> {
    match call.number as libc::c_long {
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        libc::SYS_poll => Some(call.arguments[2] as i32),
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        libc::SYS_epoll_wait => Some(call.arguments[3] as i32),
        #[cfg(target_os = "linux")]
        libc::SYS_epoll_pwait => Some(call.arguments[3] as i32),
        // Its limit is behind a pointer, so all that is known is whether it has one.
        #[cfg(target_os = "linux")]
        libc::SYS_ppoll => Some(if call.arguments[2] == 0 { -1 } else { i32::MAX }),
        _ => None,
    }
}

/// The JVM naps while it waits for its own threads, for example at a safepoint. A sleep of the
/// program's is a timed wait on a futex instead.
fn is_nap(call: BlockedCall) -> bool {
    #[cfg(target_os = "linux")]
    let naps = [libc::SYS_nanosleep, libc::SYS_clock_nanosleep];
    #[cfg(not(target_os = "linux"))]
    let naps: [libc::c_long; 0] = [];
    naps.contains(&(call.number as libc::c_long))
}

/// A file in `/proc` that is read again and again.
enum Source {
    Open(File),
    /// It is opened for each reading, since a JVM may have more threads than we may have descriptors.
    Closed(PathBuf),
}

impl Source {
    fn new(path: PathBuf) -> io::Result<Self> {
        let file = File::open(&path)?;
        let (limit, _) = getrlimit(Resource::RLIMIT_NOFILE)?;
        // A new descriptor has the lowest number that is free.
        let is_scarce = file.as_raw_fd() as rlim_t > limit / 2;
        Ok(if is_scarce { Self::Closed(path) } else { Self::Open(file) })
    }
}

struct Task {
    stat: Source,
    /// Some sandboxes hide it.
    call: Option<Source>,
    /// At how many looks in a row it has been in a nap.
    naps: u32,
}

impl Task {
    fn is_asleep(&self) -> bool {
        let stat = read(&self.stat).and_then(|text| Stat::parse(&text));
        stat.is_some_and(|stat| stat.state == State::Sleeping)
    }

    fn is_blocked(&mut self) -> bool {
        let Some(line) = self.call.as_ref().and_then(read) else { return self.is_asleep() };
        let Some(call) = BlockedCall::parse(&line) else { return false };
        self.naps = if is_nap(call) { self.naps.saturating_add(1) } else { 0 };
        let is_sampler = || read(&self.stat).is_some_and(|stat| stat.contains(SAMPLER));
        self.naps == 0 || self.naps > MAX_NAPS || is_sampler()
    }
}

fn read(source: &Source) -> Option<String> {
    let mut bytes = [0; 192];
    let length = match source {
        Source::Open(file) => file.read_at(&mut bytes, 0),
        Source::Closed(path) => File::open(path).and_then(|file| file.read_at(&mut bytes, 0)),
    };
    let length = length.ok()?;
    Some(String::from_utf8_lossy(&bytes[..length]).into_owned())
}

/// The threads of a process, as the kernel knows them.
pub struct Tasks {
    pid: u32,
    folder: PathBuf,
    /// By their ids. The one that was last found awake comes first, as it is the likeliest to be again.
    open: Vec<(u32, Task)>,
    /// A process that answers their system calls. They may be asleep only until it has.
    supervisor: Option<Task>,
}

impl Tasks {
    /// Those of any process of this user's.
    pub fn of(pid: u32) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Error::Unsupported("controlling a JVM needs Linux".into()));
        }
        let folder = format!("/proc/{pid}/task").into();
        Ok(Self { pid, folder, open: Vec::new(), supervisor: None })
    }

    pub(crate) fn set_supervisor(&mut self, pid: u32) -> Result<()> {
        self.supervisor = Some(Task {
            stat: Source::new(format!("/proc/{pid}/stat").into())?,
            call: None,
            naps: 0,
        });
        Ok(())
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn processor_time(&self) -> Result<Duration> {
        let mut clock = 0;
        let mut time = libc::timespec::default();
        // SAFETY: each call writes only to the variable that it is given.
        #[allow(unsafe_code)]
        let is_read = unsafe {
            libc::clock_getcpuclockid(self.pid.cast_signed(), &mut clock) == 0
                && libc::clock_gettime(clock, &mut time) == 0
        };
        if !is_read {
            return Err(Error::Ended);
        }
        Ok(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn processor_time(&self) -> Result<Duration> {
        Err(Error::Unsupported(format!("process {} has no clock", self.pid)))
    }

    /// Whether none of them can move, at one look. It is [`Error::Ended`] once the process is gone.
    pub fn are_quiet(&mut self) -> Result<bool> {
        self.all_asleep_since(self.processor_time()?)
    }

    /// Threads are looked at one after another, so one that was seen asleep may be woken by one that
    /// is then seen asleep too. Looking twice, with no processor time used meanwhile, rules that out.
    pub(crate) fn all_asleep_since(&mut self, processor_time: Duration) -> Result<bool> {
        // A folder has two links, and one for each folder in it.
        let links = fs::metadata(&self.folder).map_err(|_| Error::Ended)?.nlink();
        if links != self.open.len() as u64 + 2 {
            self.list()?;
        }
        // `syscall` alone would not do: it shows a thread that is being woken as blocked.
        if let Some(awake) = self.open.iter().position(|(_, task)| !task.is_asleep()) {
            self.open[..=awake].rotate_right(1);
            // It may have ended while another started.
            if read(&self.open[0].1.stat).is_none() {
                self.list()?;
            }
            return Ok(false);
        }
        Ok(self.supervisor.as_ref().is_none_or(Task::is_asleep)
            && self.open.iter_mut().all(|(_, task)| task.is_blocked())
            && self.processor_time()? == processor_time)
    }

    /// The limits of the polls in which they are blocked, once they are quiet.
    pub(crate) fn poll_limits(&self) -> Vec<i32> {
        let lines = self.open.iter().filter_map(|(_, task)| read(task.call.as_ref()?));
        lines.filter_map(|line| poll_limit(BlockedCall::parse(&line)?)).collect()
    }

    fn list(&mut self) -> Result<()> {
        let mut known: HashMap<_, _> = self.open.drain(..).collect();
        for entry in fs::read_dir(&self.folder).map_err(|_| Error::Ended)?.flatten() {
            let Ok(id) = entry.file_name().to_string_lossy().parse() else { continue };
            let task = match known.remove(&id) {
                Some(task) => task,
                None => match Source::new(entry.path().join("stat")) {
                    Ok(stat) => {
                        Task { stat, call: Source::new(entry.path().join("syscall")).ok(), naps: 0 }
                    }
                    Err(_) if !entry.path().exists() => continue,
                    Err(error) => return Err(error.into()),
                },
            };
            self.open.push((id, task));
        }
        Ok(())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_process_that_waits_for_input_becomes_quiet() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let mut tasks = Tasks::of(child.id()).unwrap();
        while !tasks.are_quiet().unwrap() {
            std::thread::yield_now();
        }
        child.wait().unwrap();
        assert!(matches!(tasks.processor_time(), Err(Error::Ended)));
    }

    #[test]
    fn a_process_that_runs_is_never_quiet() {
        let mut tasks = Tasks::of(std::process::id()).unwrap();
        assert!((0..100).all(|_| !tasks.are_quiet().unwrap()));
    }
}
