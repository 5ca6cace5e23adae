//! Sockets. Each execution has a loopback address of its own, which stands for every local address.
//! So executions that run at once can use the same port, and none can reach the network.

use core::cell::Cell;
use core::mem::discriminant;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::call::Call;
use super::global::{Global, Variable, variable};
use super::linux::*;
use super::{io, link, system, trace};
use crate::{Message, Notice, Refusal};

const UNIX: u16 = 1;
const INET: u16 = 2;
const INET6: u16 = 10;
const STREAM: i32 = 1;
const DO_NOT_WAIT: i32 = 0x40;
const WAIT_FOR_ALL: i32 = 0x100;
const LOCALHOST: [u8; 4] = [127, 0, 0, 1];
const MOST_PORTS: usize = 256;

/// The addresses that the program has asked to bind, with their real ports.
static BOUND: Global<[Cell<Option<Address>>; MOST_PORTS]> =
    Global([const { Cell::new(None) }; MOST_PORTS]);
static BINDS: Variable<usize> = variable(0);

#[derive(Clone, Copy)]
#[repr(C)]
struct Address4 {
    family: u16,
    port: [u8; 2],
    host: [u8; 4],
    padding: [u8; 8],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Address6 {
    family: u16,
    port: [u8; 2],
    flow: u32,
    host: [u8; 16],
    scope: u32,
}

#[derive(Clone, Copy)]
enum Address {
    V4(Address4),
    V6(Address6),
}

impl Address {
    fn read(call: Call, index: usize) -> Option<Self> {
        match call.read(index)? {
            INET => call.read(index).map(Self::V4),
            INET6 => call.read(index).map(Self::V6),
            _ => None,
        }
    }

    fn write(self, call: Call, index: usize) {
        match self {
            Self::V4(address) => call.write(index, address),
            Self::V6(address) => call.write(index, address),
        }
    }

    /// Makes a call whose argument at `index` is this address.
    fn pass(&self, call: Call, index: usize) -> Call {
        match self {
            Self::V4(address) => call.with(index, system::address(address)),
            Self::V6(address) => call.with(index, system::address(address)),
        }
    }

    fn port(self) -> u16 {
        let (Self::V4(Address4 { port, .. }) | Self::V6(Address6 { port, .. })) = self;
        u16::from_be_bytes(port)
    }

    fn with_port(self, port: u16) -> Self {
        match self {
            Self::V4(address) => Self::V4(Address4 { port: port.to_be_bytes(), ..address }),
            Self::V6(address) => Self::V6(Address6 { port: port.to_be_bytes(), ..address }),
        }
    }

    fn ip(self) -> IpAddr {
        match self {
            Self::V4(address) => IpAddr::from(address.host),
            Self::V6(address) => Ipv6Addr::from(address.host).to_canonical(),
        }
    }

    fn with_host(self, host: [u8; 4]) -> Self {
        match self {
            Self::V4(address) => Self::V4(Address4 { host, ..address }),
            Self::V6(address) => {
                let host = Ipv4Addr::from(host).to_ipv6_mapped().octets();
                Self::V6(Address6 { host, ..address })
            }
        }
    }

    /// Where the execution really sends to, or listens.
    fn made_private(self) -> Self {
        if !self.ip().is_loopback() && !self.ip().is_unspecified() {
            trace::refuse(Refusal::OtherMachine, self.port().into());
        }
        self.with_host(private_host())
    }

    /// What the program is told that it is.
    fn made_public(self) -> Self {
        if self.ip() != IpAddr::from(private_host()) {
            return self;
        }
        let bound =
            as_bound(self.port()).filter(|bound| discriminant(bound) == discriminant(&self));
        bound.unwrap_or(self.with_host(LOCALHOST))
    }
}

/// No other process has this one's id, which is under 2^22.
fn private_host() -> [u8; 4] {
    let [_, high, middle, low] = (system::process_id() as u32).to_be_bytes();
    [127, high + 64, middle, low]
}

fn as_bound(port: u16) -> Option<Address> {
    BOUND.iter().filter_map(Cell::get).find(|address| address.port() == port)
}

/// The argument at `index` is an address that the kernel has just written, and the next is its size.
fn make_public(call: Call, index: usize) {
    let is_whole = call.read::<u32>(index + 1).is_some_and(|size| size >= 16);
    if let Some(address) = Address::read(call, index).filter(|_| is_whole) {
        address.made_public().write(call, index);
    }
}

/// Nagle's algorithm holds data back by the real clock, so it stays off.
pub fn socket(call: Call) -> isize {
    let socket = call.make();
    if socket >= 0 {
        system::turn_on(socket as usize, TCP, NO_DELAY);
    }
    socket
}

const TCP: usize = 6;
const NO_DELAY: usize = 1;

pub fn set_option(call: Call) -> isize {
    const IPV6: usize = 41;
    const V6_ONLY: usize = 26;
    match (call.int(1) as usize, call.int(2) as usize) {
        (TCP, NO_DELAY) | (IPV6, V6_ONLY) => 0,
        _ => call.make(),
    }
}

pub fn name(call: Call) -> isize {
    let result = call.make();
    if result == 0 {
        make_public(call, 1);
    }
    result
}

pub fn bind(call: Call) -> isize {
    let Some(address) = Address::read(call, 1) else { return call.make() };
    let private = address.made_private();
    let result = private.pass(call, 1).make();
    if result == 0 {
        let bound = address.with_port(system::port_of(call.argument(0)));
        BOUND[BINDS.get() % MOST_PORTS].set(Some(bound));
        BINDS.set(BINDS.get() + 1);
    }
    result
}

pub fn connect(call: Call) -> isize {
    const TYPE: usize = 3;
    const PEER_CREDENTIALS: usize = 17;
    let socket = call.int(0) as usize;
    let is_stream = system::socket_option::<i32>(socket, SOL_SOCKET, TYPE) == STREAM;
    if let Some(address) = Address::read(call, 1) {
        let private = address.made_private();
        if is_stream && as_bound(address.port()).is_none() && has_listener(call, address) {
            trace::refuse(Refusal::OtherListener, address.port().into());
        }
        return private.pass(call, 1).make();
    }
    let result = call.make();
    if result == 0 && is_stream && call.read(1) == Some(UNIX) {
        let [peer, ..]: [u32; 3] = system::socket_option(socket, SOL_SOCKET, PEER_CREDENTIALS);
        if peer as usize != system::process_id() {
            trace::refuse(Refusal::OtherProcess, peer as usize);
        }
    }
    result
}

/// Whether another process listens where `connect` wants to go. Binding tells without disturbing it.
fn has_listener(connect: Call, address: Address) -> bool {
    const REUSE_ADDRESS: usize = 2;
    let family = if matches!(address, Address::V4(_)) { INET } else { INET6 };
    let probe = system::plain(SOCKET, [family.into(), STREAM as usize]) as usize;
    system::turn_on(probe, SOL_SOCKET, REUSE_ADDRESS);
    let result = connect.numbered(BIND).with(0, probe).make();
    system::plain(CLOSE, [probe]);
    result == EADDRINUSE
}

pub fn listen(call: Call) -> isize {
    link::send(Message::Notice(Notice::Listen));
    call.make()
}

pub fn accept(call: Call) -> isize {
    let result = io::when_ready(call, POLLIN);
    if result >= 0 {
        link::send(Message::Notice(Notice::Accept));
        make_public(call, 1);
    }
    result
}

/// The head of a message starts with its address and that address's size.
type MessageHead = [usize; 7];

fn flags(call: Call) -> i32 {
    call.int(if [SENDMSG, RECVMSG].contains(&call.number) { 2 } else { 3 })
}

pub fn send(call: Call) -> isize {
    let transfer = |call: Call| match call.number {
        _ if flags(call) & DO_NOT_WAIT != 0 => call.make(),
        SENDTO => io::in_whole(call, POLLOUT),
        _ => io::when_ready(call, POLLOUT),
    };
    if call.number == SENDTO {
        let private = Address::read(call, 4).map(Address::made_private);
        return transfer(private.as_ref().map_or(call, |private| private.pass(call, 4)));
    }
    let Some(mut head) = call.read::<MessageHead>(1) else { return call.make() };
    let private = Address::read(call.with(1, head[0]), 1).map(Address::made_private);
    if let Some(private) = &private {
        head[0] = private.pass(call, 1).argument(1);
    }
    transfer(call.with(1, system::address(&head)))
}

pub fn receive(call: Call) -> isize {
    let result = match call.number {
        _ if flags(call) & DO_NOT_WAIT != 0 => call.make(),
        RECVFROM if flags(call) & WAIT_FOR_ALL != 0 => io::in_whole(call, POLLIN),
        _ => io::when_ready(call, POLLIN),
    };
    if result < 0 {
        return result;
    }
    if call.number == RECVFROM {
        make_public(call, 4);
    } else if let Some([address, ..]) = call.read::<MessageHead>(1) {
        let size = call.argument(1) + size_of::<usize>();
        make_public(call.with(4, address).with(5, size), 4);
    }
    result
}
