//! What a descriptor or a path stands for, in words that are the same in every execution.

use std::ffi::OsStr;
use std::fs;
use std::net::TcpStream;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use curfew_process::sandbox::descriptor_of;
use curfew_process::{proc, sockets};
use nix::libc::{self, AT_FDCWD};
use nix::sys::socket::{UnixAddr, getpeername, getsockopt, sockopt};
use nix::unistd::Pid;
use rustc_hash::FxHashMap;

use crate::tree::Tracee;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// The call names nothing.
    Nothing,
    File,
    /// The execution's own standard input and output.
    Input,
    Output,
    Pipe,
    Listener,
    Accepted,
    Connection,
    Socket,
    Signal,
    /// Nothing outside the process can tell, as with an eventfd or `/dev/null`.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    pub kind: Kind,
    /// A path or an address, or nothing.
    pub name: String,
}

pub(crate) struct Objects {
    here: PathBuf,
    output: Option<PathBuf>,
    input: Option<PathBuf>,
    /// By inode.
    sockets: FxHashMap<u64, Object>,
}

impl Object {
    pub fn new(kind: Kind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into() }
    }

    pub fn is_socket(&self) -> bool {
        matches!(self.kind, Kind::Listener | Kind::Accepted | Kind::Connection | Kind::Socket)
    }

    pub fn words(&self) -> Option<String> {
        let name = &self.name;
        Some(match self.kind {
            Kind::Nothing | Kind::Internal => return None,
            Kind::File | Kind::Signal => name.clone(),
            Kind::Input => "standard input".into(),
            Kind::Output => "standard output".into(),
            Kind::Pipe => "a pipe".into(),
            Kind::Listener => format!("the listener {name}").trim_end().into(),
            Kind::Accepted => "a client's connection".into(),
            Kind::Connection => format!("the connection to {name}"),
            Kind::Socket => "a socket".into(),
        })
    }
}

impl From<Kind> for Object {
    fn from(kind: Kind) -> Self {
        Self::new(kind, "")
    }
}

fn link(Tracee(thread): Tracee, descriptor: i32) -> Option<PathBuf> {
    fs::read_link(format!("{}/fd/{descriptor}", proc::folder(thread).display())).ok()
}

impl Objects {
    pub fn new(here: &Path, [output, input]: [Option<PathBuf>; 2]) -> Self {
        Self { here: here.into(), output, input, sockets: FxHashMap::default() }
    }

    pub fn of_descriptor(&mut self, process: Pid, tracee: Tracee, descriptor: i32) -> Object {
        let Some(link) = link(tracee, descriptor) else { return Kind::Internal.into() };
        if let Some(inode) = sockets::inode(&link) {
            if let Some(known) = self.sockets.get(&inode) {
                return known.clone();
            }
            // One that has no peer yet may get one.
            let Some(socket) = socket(process, descriptor) else { return Kind::Socket.into() };
            return self.sockets.entry(inode).or_insert(socket).clone();
        }
        let is_input = Some(&link) == self.input.as_ref();
        match link {
            _ if is_input && descriptor == 0 => Kind::Input.into(),
            _ if Some(&link) == self.output.as_ref() => Kind::Output.into(),
            // A terminal takes the output too.
            _ if is_input && link.starts_with("/dev/pts") => Kind::Output.into(),
            _ if link.as_os_str().as_bytes().starts_with(b"pipe:") => Kind::Pipe.into(),
            _ => self.file(&link),
        }
    }

    pub fn note_accepted(&mut self, tracee: Tracee, descriptor: i32) {
        let inode = link(tracee, descriptor).and_then(|link| sockets::inode(&link));
        self.sockets.extend(inode.map(|inode| (inode, Kind::Accepted.into())));
    }

    pub fn of_path(&self, tracee: Tracee, folder: i32, address: u64) -> Object {
        let bytes = tracee.read(address, libc::PATH_MAX as usize);
        let path =
            Path::new(OsStr::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or_default()));
        let folder =
            (folder != AT_FDCWD && path.is_relative()).then(|| link(tracee, folder)).flatten();
        self.file(&folder.as_ref().unwrap_or(&self.here).join(path))
    }

    fn file(&self, path: &Path) -> Object {
        let is_of_the_kernel = ["/proc", "/sys", "/dev"].iter().any(|top| path.starts_with(top));
        // The JVM and Node keep figures on themselves in these.
        let is_of_a_runtime = |name: &str| {
            ["/hsperfdata_", "/tmp/perf-", "-v8.log"].iter().any(|part| name.contains(part))
        };
        let name = path
            .strip_prefix(&self.here)
            .ok()
            .filter(|rest| *rest != Path::new(""))
            .unwrap_or(path);
        let name = name.to_string_lossy();
        if path.is_relative()
            || (is_of_the_kernel && !path.starts_with("/dev/shm"))
            || is_of_a_runtime(&name)
        {
            return Kind::Internal.into();
        }
        Object::new(Kind::File, name)
    }
}

fn socket(process: Pid, descriptor: i32) -> Option<Object> {
    let socket = TcpStream::from(descriptor_of(process, descriptor).ok()?);
    if getsockopt(&socket, sockopt::AcceptConn) == Ok(true) {
        let port = socket.local_addr().map(|address| format!("at port {}", address.port()));
        return Some(Object::new(Kind::Listener, port.unwrap_or_default()));
    }
    if let Ok(peer) = socket.peer_addr() {
        return Some(Object::new(Kind::Connection, format!("port {}", peer.port())));
    }
    let peer: UnixAddr = getpeername(socket.as_raw_fd()).ok()?;
    Some(
        peer.path().map_or(Kind::Socket.into(), |path| {
            Object::new(Kind::Connection, path.to_string_lossy())
        }),
    )
}
