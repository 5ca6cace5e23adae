//! The mappings, memory and files of a process that may be in other namespaces.

use std::fs;
use std::io::IoSliceMut;
use std::ops::Range;
use std::path::{Path, PathBuf};

use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

/// A mapping of code.
pub(crate) struct Mapping {
    pub addresses: Range<u64>,
    pub offset: u64,
    /// Not absolute if no file is behind it.
    pub path: PathBuf,
}

impl Mapping {
    fn parse(line: &str) -> Option<Self> {
        let hex = |word| u64::from_str_radix(word, 16).ok();
        let mut fields = line.splitn(6, ' ');
        let (start, end) = fields.next()?.split_once('-')?;
        fields.next().filter(|rights| rights.contains('x'))?;
        let offset = hex(fields.next()?)?;
        let path = fields.nth(2).unwrap_or_default().trim_start().into();
        Some(Self { addresses: hex(start)?..hex(end)?, offset, path })
    }
}

pub(crate) struct Process {
    thread: Pid,
    pub executable: PathBuf,
    pub code: Vec<Mapping>,
}

impl Process {
    /// Through any of its threads, since the first may have ended.
    pub fn of(thread: Pid) -> Option<Self> {
        let executable = fs::read_link(format!("/proc/{thread}/exe")).ok()?;
        let maps = fs::read(format!("/proc/{thread}/maps")).ok()?;
        let code = String::from_utf8_lossy(&maps).lines().filter_map(Mapping::parse).collect();
        Some(Self { thread, executable, code })
    }

    pub fn code_at(&self, address: u64) -> Option<&Mapping> {
        self.code.iter().find(|mapping| mapping.addresses.contains(&address))
    }

    /// Where we can open what the process calls `path`.
    pub fn file(&self, path: &Path) -> PathBuf {
        if path == self.executable {
            // This works even if the file is deleted.
            return format!("/proc/{}/exe", self.thread).into();
        }
        let root = PathBuf::from(format!("/proc/{}/root", self.thread));
        // After `chroot`, the kernel shows us paths with the new root in front.
        let shown = fs::read_link(&root).unwrap_or_default();
        root.join(path.strip_prefix(shown).or(path.strip_prefix("/")).unwrap_or(path))
    }

    /// What `getpid` returns in it. `NSpid` would give the thread's id.
    pub fn own_id(&self) -> Option<i32> {
        let status = fs::read(format!("/proc/{}/status", self.thread)).ok()?;
        let status = String::from_utf8_lossy(&status);
        let ids = status.lines().find_map(|line| line.strip_prefix("NStgid:"))?;
        ids.split_whitespace().last()?.parse().ok()
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        let len = bytes.len();
        let remote = [RemoteIoVec { base: address as usize, len }];
        let count = process_vm_readv(self.thread, &mut [IoSliceMut::new(bytes)], &remote);
        (count == Ok(len)).then_some(())
    }

    pub fn array<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.read(address, &mut bytes).map(|()| bytes)
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        self.array(address).map(u64::from_le_bytes)
    }

    /// At most `limit` bytes, for data whose end shows only as it is read.
    pub fn bytes(&self, address: u64, limit: u64) -> impl Iterator<Item = u8> {
        let addresses = (address..address.saturating_add(limit)).step_by(8);
        addresses.map_while(|address| self.array::<8>(address)).flatten()
    }
}
