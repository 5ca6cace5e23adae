//! Decides the calls that name an address, and notes whether the program has a client.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::net::{IpAddr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc::{self, AT_FDCWD};
use nix::sys::socket::{SockType, getsockopt, sockopt};
use nix::sys::stat::fstat;

use super::caller::Caller;
use super::calls::NetworkCall;
use super::files::{Effect, Files};
use super::listener::Answer;
use super::openings::Openings;
use super::servers::Servers;
use crate::sandbox::layout::Layer;
use crate::sandbox::observed::{Denial, Observed};
use crate::sandbox::protocol::{Confinement, Role, Setup};
use crate::sockets;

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

#[derive(PartialEq, Eq, Hash)]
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
    /// Whether a client has tried to reach an Internet address.
    pub has_client_called: bool,
    /// Whether anything has been bound, or has called an Internet address other than the controller's.
    pub is_used: bool,
    /// How often each role has begun to listen.
    pub listeners: HashMap<Role, usize>,
    /// Whether the program has listened anywhere but at a port that the kernel chose.
    pub has_fixed_address: bool,
    /// The ports that have been asked for by number.
    fixed_ports: HashSet<u16>,
    servers: Servers,
    openings: Openings,
    /// The paths of the Unix sockets that the execution has made.
    own_paths: HashSet<PathBuf>,
    /// Whoever calls one of these is no client of the program's.
    of_services: HashSet<Address>,
}

impl<'a> Network<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            controllers_ports: Vec::new(),
            is_signalled: false,
            has_called_out: false,
            has_client_called: false,
            is_used: false,
            listeners: HashMap::new(),
            has_fixed_address: false,
            fixed_ports: HashSet::new(),
            servers: Servers::new(is_private(setup)),
            openings: Openings::default(),
            own_paths: HashSet::new(),
            of_services: HashSet::new(),
        }
    }

    pub fn note_controllers_socket(&mut self, socket: &TcpListener) -> io::Result<()> {
        self.controllers_ports.push(socket.local_addr()?.port());
        self.servers.note(Some(fstat(socket)?.st_ino), None);
        Ok(())
    }

    pub fn decide(
        &mut self,
        caller: Caller,
        call: NetworkCall,
        files: &mut Files,
        seen: &mut Observed,
    ) -> nix::Result<Answer> {
        let (socket, address, length) = match call {
            NetworkCall::Listen { socket } => {
                self.is_used = true;
                let address =
                    caller.descriptor(socket).and_then(|it| TcpListener::from(it).local_addr());
                self.has_fixed_address |= caller.role == Role::Program
                    && address.as_ref().map_or(true, |at| self.fixed_ports.contains(&at.port()));
                let address = address.ok().map(Address::Internet);
                address.iter().for_each(|address| self.note_open(caller, address, seen));
                self.note_server(caller, socket, address);
                *self.listeners.entry(caller.role).or_default() += 1;
                seen.has_listened |= caller.role == Role::Program;
                return Ok(Answer::Continue);
            }
            NetworkCall::Bind { socket, address, length } => {
                self.is_used = true;
                let address = read_address(caller, address, length, false)?;
                let answer = match &address {
                    Address::Path(path) => files.apply(caller, path, Effect::Create, seen),
                    Address::Internet(at) if self.is_unavailable(at) => {
                        seen.deny(Denial::Listening(at.to_string()), Errno::EADDRINUSE)
                    }
                    _ => Answer::Continue,
                };
                if let Address::Internet(at) = &address
                    && at.port() != 0
                {
                    self.fixed_ports.insert(at.port());
                }
                if answer == Answer::Continue {
                    // `listen` learns only an Internet address.
                    if !matches!(address, Address::Internet(_)) {
                        self.note_open(caller, &address, seen);
                    }
                    self.note_server(caller, socket, Some(address));
                }
                return Ok(answer);
            }
            NetworkCall::Reach { socket, address, length } => (socket, address, length),
            NetworkCall::ReachWith { socket, header } => {
                (socket, caller.read_word(header)?, caller.read_word(header + 8)?)
            }
        };
        let address = read_address(caller, address, length, true)?;
        let is_own = match &address {
            Address::Internet(to)
                if self.controllers_ports.contains(&to.port())
                    && is_local(to)
                    && (is_private(self.setup) || !self.servers.is_a_strangers(to.port())) =>
            {
                return Ok(Answer::Continue);
            }
            Address::Internet(to) => is_local(to) && self.servers.is_own_port(to.port()),
            Address::Path(path) => {
                path.metadata().is_ok_and(|socket| !files.times.is_old(&socket))
                    && (self.own_paths.contains(path)
                        || path.ancestors().any(|part| seen.written.contains(part)))
            }
            Address::Abstract(name) => self.servers.is_own_name(name),
            Address::Kernel | Address::OtherFamily(_) => false,
        };
        let is_of_internet = matches!(address, Address::Internet(_));
        self.is_used |= is_of_internet;
        self.has_client_called |= is_of_internet && caller.role == Role::Client;
        if caller.role == Role::Client
            && !self.is_signalled
            && let Some(name) = address.local_name()
        {
            // A datagram, such as a metric, is often sent to nobody on purpose.
            if let Address::Internet(to) = &address
                && !is_own
                && self.servers.is_vacant(to.port())
                && is_stream(caller, socket)
            {
                seen.called_vacant.insert(name.clone());
            }
            self.openings.note_call(name, seen);
        }
        if !is_own {
            return Ok(self.reach_out(address, seen));
        }
        seen.has_client |= seen.has_listened
            && !self.is_signalled
            && matches!(caller.role, Role::Program | Role::Client)
            && !self.of_services.contains(&address.without_host());
        Ok(Answer::Continue)
    }

    fn is_unavailable(&self, at: &SocketAddr) -> bool {
        if is_private(self.setup) {
            !is_local(at) && !at.ip().is_multicast()
        } else {
            at.port() != 0 && self.servers.is_a_strangers(at.port())
        }
    }

    fn note_open(&mut self, caller: Caller, address: &Address, seen: &mut Observed) {
        if let Some(name) = address.local_name() {
            self.openings.note_open(name, caller.role, seen);
        }
    }

    fn note_server(&mut self, caller: Caller, socket: i32, address: Option<Address>) {
        let link = caller.link(socket).read_link();
        let port = if let Some(Address::Internet(at)) = address { Some(at.port()) } else { None };
        self.servers.note(link.ok().and_then(|link| sockets::inode(&link)), port);
        // Binding fails where there is a file already, which may be a stranger's socket.
        if let Some(Address::Path(path)) = &address
            && path.symlink_metadata().is_err()
        {
            self.own_paths.insert(path.clone());
        }
        self.of_services
            .extend(address.filter(|_| caller.role == Role::Service).map(Address::without_host));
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
            Address::Internet(to) if is_local(&to) && self.servers.is_vacant(to.port()) => {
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
}

impl Address {
    /// What a report calls it, if it is on this machine.
    fn local_name(&self) -> Option<String> {
        match self {
            Self::Internet(at) => is_local(at).then(|| format!("port {}", at.port())),
            Self::Path(path) => Some(path.display().to_string()),
            Self::Abstract(name) => Some(format!("@{}", String::from_utf8_lossy(name))),
            Self::Kernel | Self::OtherFamily(_) => None,
        }
    }

    /// A server at the wildcard is called at a loopback address.
    fn without_host(self) -> Self {
        match self {
            Self::Internet(at) => Self::Internet((Ipv6Addr::UNSPECIFIED, at.port()).into()),
            other => other,
        }
    }
}

fn is_private(setup: &Setup) -> bool {
    setup.confinement == Confinement::Namespaces && !setup.has_host_network
}

fn is_stream(caller: Caller, socket: i32) -> bool {
    caller
        .descriptor(socket)
        .is_ok_and(|it| getsockopt(&it, sockopt::SockType) == Ok(SockType::Stream))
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
