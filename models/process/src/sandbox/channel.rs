//! Messages between the sandbox's processes, with descriptors and process ids attached.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use curfew_report::suite::{Error, Result};
use nix::errno::Errno;
use nix::libc::ucred;
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, UnixCredentials, recvmsg, sendmsg, setsockopt,
    sockopt,
};
use nix::unistd::{Pid, getgid, getuid};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_DESCRIPTORS: usize = 16;
const TIME_TO_HANG_UP: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Channel(UnixStream);

pub(super) struct Received<T> {
    pub message: T,
    pub descriptors: Vec<OwnedFd>,
    /// The sender, or the process that it named, by its id in the receiver's namespace.
    pub process: Option<Pid>,
}

impl Channel {
    /// The first end learns process ids.
    pub fn pair() -> io::Result<(Self, Self)> {
        let (ours, theirs) = UnixStream::pair()?;
        setsockopt(&ours, sockopt::PassCred, &true)?;
        Ok((Self(ours), Self(theirs)))
    }

    pub fn send(&self, message: &impl Serialize, descriptors: &[BorrowedFd]) -> io::Result<()> {
        let numbers: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
        self.send_with(message, ControlMessage::ScmRights(&numbers))
    }

    /// The kernel translates the id. That needs the rights of an init in its own namespaces.
    pub fn send_naming(&self, message: &impl Serialize, process: Pid) -> io::Result<()> {
        let who = ucred { pid: process.as_raw(), uid: getuid().into(), gid: getgid().into() };
        self.send_with(message, ControlMessage::ScmCredentials(&who.into()))
    }

    fn send_with(&self, message: &impl Serialize, attached: ControlMessage) -> io::Result<()> {
        let body = serde_json::to_vec(message)?;
        let bytes = [&body.len().to_ne_bytes(), &body[..]].concat();
        let (socket, parts) = (self.0.as_raw_fd(), [IoSlice::new(&bytes)]);
        let sent = retry(|| sendmsg::<()>(socket, &parts, &[attached], MsgFlags::empty(), None))?;
        (&self.0).write_all(&bytes[sent..])
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<Received<T>> {
        let mut length = [0; size_of::<usize>()];
        let mut space = nix::cmsg_space!([RawFd; MAX_DESCRIPTORS], UnixCredentials);
        let (read, attached) = retry(|| {
            let (parts, flags) = (&mut [IoSliceMut::new(&mut length)], MsgFlags::MSG_CMSG_CLOEXEC);
            let head = recvmsg::<()>(self.0.as_raw_fd(), parts, Some(&mut space), flags)?;
            Ok((head.bytes, head.cmsgs()?.collect::<Vec<_>>()))
        })?;
        if read == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let (mut descriptors, mut process) = (Vec::new(), None);
        for attachment in attached {
            match attachment {
                ControlMessageOwned::ScmRights(numbers) => {
                    // SAFETY: the kernel has just opened each of these for this process.
                    descriptors.extend(numbers.iter().map(|&n| unsafe { OwnedFd::from_raw_fd(n) }));
                }
                ControlMessageOwned::ScmCredentials(who) => {
                    process = Some(Pid::from_raw(who.pid()))
                }
                _ => {}
            }
        }
        (&self.0).read_exact(&mut length[read..])?;
        let mut body = vec![0; usize::from_ne_bytes(length)];
        (&self.0).read_exact(&mut body)?;
        Ok(Received { message: serde_json::from_slice(&body)?, descriptors, process })
    }

    /// Answers a request. An error travels as its text.
    pub fn answer<T: Serialize>(&self, result: io::Result<T>) -> io::Result<()> {
        self.send(&result.map_err(|error| error.to_string()), &[])
    }

    pub fn ask<T: DeserializeOwned>(
        &self,
        request: &impl Serialize,
        descriptors: &[BorrowedFd],
    ) -> Result<Received<T>> {
        self.send(request, descriptors).map_err(super::lost)?;
        self.await_answer()
    }

    pub fn await_answer<T: DeserializeOwned>(&self) -> Result<Received<T>> {
        let Received { message, descriptors, process } =
            self.receive::<std::result::Result<T, String>>().map_err(super::lost)?;
        Ok(Received { message: message.map_err(Error::new)?, descriptors, process })
    }

    /// Says that no more will come, and gives the other side a moment to close its end.
    pub fn hang_up(&self) {
        // These fail only if it has done so already.
        let _ = self.0.shutdown(Shutdown::Write);
        let _ = self.0.set_read_timeout(Some(TIME_TO_HANG_UP));
        let _ = (&self.0).read(&mut [0]);
    }
}

/// Makes a call again if a signal interrupts it.
pub(super) fn retry<T>(mut call: impl FnMut() -> nix::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(Errno::EINTR) => {}
            result => return Ok(result?),
        }
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl From<OwnedFd> for Channel {
    fn from(socket: OwnedFd) -> Self {
        Self(socket.into())
    }
}

impl From<Channel> for OwnedFd {
    fn from(channel: Channel) -> Self {
        channel.0.into()
    }
}
