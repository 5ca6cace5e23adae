//! Asks `/proc` whether a thread is asleep.
//!
//! Its state alone does not tell. A thread marks itself as sleeping before it looks for the last time at
//! what it waits for, and may lose the processor in between. The file `syscall` shows a call only once
//! the thread has really left the run queue.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use curfew_process::proc;
use nix::unistd::Pid;

use super::kept::KeptFile;

#[derive(Debug)]
pub(super) struct Probe {
    pub folder: PathBuf,
    /// `stat` and `syscall`.
    files: [KeptFile; 2],
}

impl Probe {
    pub fn new(process: Pid, thread: Pid) -> Self {
        Self {
            folder: proc::folder(process).join(format!("task/{thread}")),
            files: Default::default(),
        }
    }

    /// The letter for its state, which follows its name.
    pub fn state(&mut self) -> Option<u8> {
        let bytes = self.read(0, "stat")?;
        bytes.get(bytes.iter().rposition(|&byte| byte == b')')? + 2).copied()
    }

    pub fn has_left_run_queue(&mut self) -> bool {
        self.read(1, "syscall").is_none_or(|bytes| !bytes.starts_with(b"running"))
    }

    fn read(&mut self, position: usize, name: &str) -> Option<[u8; 64]> {
        let (open, mut bytes) = (|| File::open(self.folder.join(name)), [0; 64]);
        self.files[position].with(open, |file| file.read_at(&mut bytes, 0)).ok().map(|_| bytes)
    }
}
