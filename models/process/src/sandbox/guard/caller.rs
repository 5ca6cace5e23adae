//! The thread whose call waits for the guard: its memory, and the files that it names.

use std::ffi::OsString;
use std::fs;
use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::readlink;
use nix::libc::{self, AT_FDCWD, PATH_MAX};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;

use super::calls::Target;
use crate::proc;
use crate::sandbox::protocol::Role;

/// The kernel's own limit.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug)]
pub(super) struct Caller {
    pub thread: Pid,
    pub role: Role,
}

impl Caller {
    /// Up to `length` bytes, or fewer where its memory ends.
    pub fn read(self, address: u64, length: usize) -> nix::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let remote = [RemoteIoVec { base: address as usize, len: length }];
        let read = process_vm_readv(self.thread, &mut [IoSliceMut::new(&mut bytes)], &remote)?;
        bytes.truncate(read);
        Ok(bytes)
    }

    pub fn read_word(self, address: u64) -> nix::Result<u64> {
        self.read(address, 8)?.try_into().map(u64::from_ne_bytes).or(Err(Errno::EFAULT))
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        let remote = [RemoteIoVec { base: address as usize, len: bytes.len() }];
        process_vm_writev(self.thread, &[IoSlice::new(bytes)], &remote).map(drop)
    }

    pub fn descriptor(self, number: i32) -> io::Result<OwnedFd> {
        let status = fs::read_to_string(proc::folder(self.thread).join("status"))?;
        let process =
            status.lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok());
        descriptor_of(Pid::from_raw(process.unwrap_or(0)), number)
    }

    /// The link in `/proc` that leads to one of its descriptors.
    pub fn link(self, descriptor: i32) -> PathBuf {
        proc::folder(self.thread).join(format!("fd/{descriptor}"))
    }

    /// Whether a target has no path, and so is the descriptor itself.
    pub fn is_descriptor(self, target: Target) -> bool {
        target.path == 0 || self.read(target.path, 1) == Ok(vec![0])
    }

    /// The absolute path of a target. It is `ENOENT` for what has none, such as a pipe.
    pub fn resolve(self, target: Target) -> nix::Result<PathBuf> {
        let mut text = match target.path {
            0 => Vec::new(),
            address => self.read(address, PATH_MAX as usize)?,
        };
        text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(text.len()));
        self.resolve_path(
            target.folder,
            &PathBuf::from(OsString::from_vec(text)),
            target.follows_link,
        )
    }

    pub fn resolve_path(
        self,
        folder: i32,
        path: &Path,
        follows_link: bool,
    ) -> nix::Result<PathBuf> {
        let own = proc::folder(self.thread);
        let start = match folder {
            _ if path.is_absolute() => "/".into(),
            AT_FDCWD => readlink(&own.join("cwd"))?.into(),
            number => readlink(&self.link(number))?.into(),
        };
        let path = follow(start, path, follows_link, &own)?;
        let is_deleted = path.as_os_str().as_bytes().ends_with(b" (deleted)") && !path.exists();
        if path.is_absolute() && !is_deleted { Ok(path) } else { Err(Errno::ENOENT) }
    }
}

/// A copy of a descriptor of another process. A container may forbid that.
pub fn descriptor_of(process: Pid, number: i32) -> io::Result<OwnedFd> {
    let own = |result: libc::c_long| -> io::Result<OwnedFd> {
        // SAFETY: each of the calls below gives a new descriptor, or fails.
        Ok(unsafe { OwnedFd::from_raw_fd(Errno::result(result)? as i32) })
    };
    // SAFETY: neither call takes an address.
    unsafe {
        let handle = own(libc::syscall(libc::SYS_pidfd_open, process.as_raw(), 0))?;
        own(libc::syscall(libc::SYS_pidfd_getfd, handle.as_raw_fd(), number, 0))
    }
}

/// Walks `path` from `done` as the kernel would for the thread whose folder in `/proc` is `own`. Its
/// end need not exist.
fn follow(mut done: PathBuf, path: &Path, follows_last: bool, own: &Path) -> nix::Result<PathBuf> {
    let (mut rest, mut links) = (path.to_path_buf(), 0);
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return Ok(done) };
        let mut after = parts.as_path().to_path_buf();
        match part {
            Component::ParentDir => _ = done.pop(),
            Component::CurDir => {}
            part => done.push(part),
        }
        if done == Path::new("/proc/self") || done == Path::new("/proc/thread-self") {
            done = own.into();
        }
        let is_followed = follows_last || !after.as_os_str().is_empty();
        if let Some(target) = is_followed.then(|| fs::read_link(&done).ok()).flatten() {
            links += 1;
            if links > MAX_LINKS {
                return Err(Errno::ELOOP);
            }
            done.pop();
            after = target.join(after);
        }
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_is_followed_as_the_kernel_would() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("a/b")).unwrap();
        symlink("a/b", top.join("deep")).unwrap();
        symlink(top.join("unborn"), top.join("a/dangling")).unwrap();
        symlink("loop", top.join("loop")).unwrap();
        let walk = |path: &str, last| follow(top.clone(), path.as_ref(), last, "/proc/0".as_ref());
        assert_eq!(walk("./deep/../new", true), Ok(top.join("a/new")));
        assert_eq!(walk("deep/../dangling", true), Ok(top.join("unborn")));
        assert_eq!(walk("deep/../dangling", false), Ok(top.join("a/dangling")));
        assert_eq!(walk("/proc/self/mem", true), Ok("/proc/0/mem".into()));
        assert_eq!(walk("loop", true), Err(Errno::ELOOP));
    }
}
