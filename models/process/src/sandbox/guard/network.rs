//! Decides the calls that name an address, and notes whether the program has a client.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek};
use std::net::{IpAddr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc::{self, AT_FDCWD};
use nix::unistd::Pid;

use super::caller::Caller;
use super::calls::NetworkCall;
use super::files::{Effect, Files};
use super::listener::Answer;
use crate::sandbox::layout::Layer;
use crate::sandbox::observed::{Denial, Observed};
use crate::sandbox::protocol::{Confinement, Role, Setup};
use crate::{proc, sockets};

const DNS_PORT: u16 = 53;
/// The C library tries these for any program, and does without. So refusing them changes no verdict.
const OPTIONAL_SERVICES: [&str; 6] = [
    "/dev/log",
    "/run/nscd",
    "/run/systemd/journal",
    "/run/systemd/resolve",
    "/run/systemd/userdb",
    "/var/lib/sss/pipes",
];

enum Address {
    Internet(SocketAddr),
    Path(PathBuf),
    Abstract(Vec<u8>),
    /// The kernel itself, or no address at all.
    Kernel,
    OtherFamily(u16),
}

pub(super) struct Network<'a> {
    setup: &'a Setup,
    pub controllers_ports: Vec<u16>,
    /// A program may call itself to wake a thread in `accept`, which is no client.
    pub is_signalled: bool,
    pub has_called_out: bool,
    /// Whether anything has been bound, or has called an Internet address other than the controller's.
    pub is_used: bool,
    /// The machine's tables of sockets. They stay the machine's in another namespace.
    host_tables: Vec<File>,
    own_ports: HashSet<u16>,
    own_names: BTreeSet<Vec<u8>>,
}

impl<'a> Network<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            controllers_ports: Vec::new(),
            is_signalled: false,
            has_called_out: false,
            is_used: false,
            host_tables: sockets::tables(Path::new("/proc/self")).collect(),
            own_ports: HashSet::new(),
            own_names: BTreeSet::new(),
        }
    }

    pub fn decide(
        &mut self,
        caller: Caller,
        call: NetworkCall,
        files: &mut Files,
        seen: &mut Observed,
    ) -> nix::Result<Answer> {
        let (address, length) = match call {
            NetworkCall::Listen { socket } => {
                self.is_used = true;
                // The kernel's tables have the port too, but take milliseconds to read.
                let address =
                    caller.descriptor(socket).and_then(|it| TcpListener::from(it).local_addr());
                self.own_ports
                    .extend(address.ok().map(|address| address.port()).filter(|&port| port != 0));
                seen.has_listened |= caller.role == Role::Program;
                return Ok(Answer::Continue);
            }
            NetworkCall::Bind { address, length } => {
                self.is_used = true;
                return Ok(match read_address(caller, address, length, false)? {
                    Address::Path(path) => files.apply(caller, &path, Effect::Create, seen),
                    address => self.bind(address, seen),
                });
            }
            NetworkCall::Reach { address, length } => (address, length),
            NetworkCall::ReachWith { header } => {
                (caller.read_word(header)?, caller.read_word(header + 8)?)
            }
        };
        let address = read_address(caller, address, length, true)?;
        let is_own = match &address {
            Address::Internet(to)
                if self.controllers_ports.contains(&to.port()) && is_local(to) =>
            {
                return Ok(Answer::Continue);
            }
            Address::Internet(to) => is_local(to) && self.is_own(to.port()),
            Address::Path(path) => {
                path.metadata().is_ok_and(|socket| !files.times.is_old(&socket))
                    && path.ancestors().any(|part| seen.written.contains(part))
            }
            Address::Abstract(name) => self.own_names.contains(name),
            Address::Kernel | Address::OtherFamily(_) => false,
        };
        self.is_used |= matches!(address, Address::Internet(_));
        if !is_own {
            return Ok(self.reach_out(address, seen));
        }
        seen.has_client |= seen.has_listened && !self.is_signalled && caller.role == Role::Program;
        Ok(Answer::Continue)
    }

    fn bind(&mut self, address: Address, seen: &mut Observed) -> Answer {
        match address {
            Address::Abstract(name) => _ = self.own_names.insert(name),
            Address::Internet(at) => {
                let is_unavailable = if self.is_private() {
                    !is_local(&at) && !at.ip().is_multicast()
                } else {
                    at.port() != 0 && self.is_on_the_machine(at.port()) && !self.is_own(at.port())
                };
                if is_unavailable {
                    return seen.deny(Denial::Listening(at.to_string()), Errno::EADDRINUSE);
                }
                self.own_ports.extend(Some(at.port()).filter(|&port| port != 0));
            }
            _ => {}
        }
        Answer::Continue
    }

    /// Where nobody listens on the machine either, the call fails just as it would there.
    fn reach_out(&mut self, address: Address, seen: &mut Observed) -> Answer {
        let is_socket =
            |path: &Path| path.metadata().is_ok_and(|file| file.file_type().is_socket());
        let is_optional = |path: &Path| OPTIONAL_SERVICES.iter().any(|top| path.starts_with(top));
        let name = match address {
            Address::Path(path) if !is_socket(&path) => return Answer::Continue,
            Address::Kernel => return Answer::Continue,
            // The C library connects to port 0 to sort the addresses of a name, and sends nothing.
            Address::Internet(to) if to.port() == 0 => return Answer::Continue,
            Address::Internet(to) if is_local(&to) && !self.is_on_the_machine(to.port()) => {
                return Answer::Continue;
            }
            Address::Path(path) if self.setup.has_host_network => {
                self.has_called_out |= !is_optional(&path);
                let layer = self.setup.layout.layer_of(&path);
                if layer.is_some_and(|(_, layer)| layer != Layer::Bound) {
                    seen.wanted_sockets.insert(path.into());
                }
                return Answer::Continue;
            }
            _ if self.setup.has_host_network => {
                self.has_called_out = true;
                return Answer::Continue;
            }
            Address::Path(path) if is_optional(&path) => return Answer::Fail(Errno::ECONNREFUSED),
            Address::Path(path) => path.display().to_string(),
            Address::Abstract(name) => format!("@{}", String::from_utf8_lossy(&name)),
            Address::OtherFamily(family) => format!("an address of family {family}"),
            Address::Internet(to) if to.port() == DNS_PORT => format!("the name server at {to}"),
            Address::Internet(to) => to.to_string(),
        };
        seen.deny(Denial::Connection(name), Errno::ECONNREFUSED)
    }

    fn is_private(&self) -> bool {
        self.setup.confinement == Confinement::Namespaces && !self.setup.has_host_network
    }

    fn is_on_the_machine(&mut self, port: u16) -> bool {
        let text = |mut table: &File| table.rewind().and_then(|()| io::read_to_string(table));
        self.host_tables
            .iter()
            .flat_map(text)
            .any(|table| sockets::servers(&table, port).next().is_some())
    }

    /// Whether a process of the execution's listens there. The kernel may have chosen the port.
    fn is_own(&mut self, port: u16) -> bool {
        if self.own_ports.contains(&port) {
            return true;
        }
        let own: HashSet<_> = proc::family(Pid::this()).into_iter().flat_map(sockets::of).collect();
        let mut tables = sockets::tables(Path::new("/proc/self")).flat_map(io::read_to_string);
        let is_own =
            tables.any(|table| sockets::servers(&table, port).any(|s| own.contains(&s.inode)));
        self.own_ports.extend(is_own.then_some(port));
        is_own
    }
}

fn is_local(address: &SocketAddr) -> bool {
    address.ip().is_loopback() || address.ip().is_unspecified()
}

fn read_address(
    caller: Caller,
    address: u64,
    length: u64,
    follows_link: bool,
) -> nix::Result<Address> {
    let length = (length as u32 as usize).min(size_of::<libc::sockaddr_storage>());
    let bytes =
        if address == 0 || length == 0 { Vec::new() } else { caller.read(address, length)? };
    let Some((family, rest)) = bytes.split_first_chunk() else { return Ok(Address::Kernel) };
    let internet = |ip: IpAddr| {
        Address::Internet((ip.to_canonical(), u16::from_be_bytes([rest[0], rest[1]])).into())
    };
    let family = u16::from_ne_bytes(*family);
    Ok(match (family.into(), rest) {
        (libc::AF_INET, &[_, _, a, b, c, d, ..]) => internet([a, b, c, d].into()),
        (libc::AF_INET6, [_, _, _, _, _, _, host @ ..]) => {
            internet(Ipv6Addr::from(*host.first_chunk::<16>().ok_or(Errno::EINVAL)?).into())
        }
        (libc::AF_UNIX, [0, name @ ..]) => Address::Abstract(name.into()),
        (libc::AF_UNIX, [_, ..]) => {
            let path = OsStr::from_bytes(rest.split(|&byte| byte == 0).next().unwrap_or_default());
            Address::Path(caller.resolve_path(AT_FDCWD, path.as_ref(), follows_link)?)
        }
        (
            libc::AF_UNSPEC | libc::AF_UNIX | libc::AF_INET | libc::AF_INET6 | libc::AF_NETLINK,
            _,
        ) => Address::Kernel,
        _ => Address::OtherFamily(family),
    })
}
