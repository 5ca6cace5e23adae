//! Turns off two ways in which a private network's TCP goes by the real clock, and which no option of a
//! socket turns off for good. A transfer that fills the buffers then takes the same steps in most
//! executions, though not in all.

use std::fs;
use std::io;
use std::net::Ipv4Addr;
use std::os::fd::AsRawFd;

use nix::libc;
use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, send, socket};

/// From `linux/rtnetlink.h`.
const RTAX_QUICKACK: u16 = 15;
const LOOPBACK_INTERFACE: u32 = 1;

/// Call it in the new root, once the loopback is up.
pub(super) fn make_steady() -> io::Result<()> {
    // A receive buffer otherwise grows with the speed of its reader.
    fs::write("proc/sys/net/ipv4/tcp_moderate_rcvbuf", "0")?;
    let (family, protocol) = (AddressFamily::Netlink, SockProtocol::NetlinkRoute);
    let kernel = socket(family, SockType::Raw, SockFlag::SOCK_CLOEXEC, protocol)?;
    let routes = [(Ipv4Addr::new(127, 0, 0, 0), 8), (Ipv4Addr::LOCALHOST, 32)];
    send(kernel.as_raw_fd(), &routes.map(with_quick_acks).concat(), MsgFlags::empty())?;
    Ok(())
}

/// The request of `ip route change local ADDRESS/BITS dev lo quickack 1`. See rtnetlink(7).
fn with_quick_acks((address, bits): (Ipv4Addr, u8)) -> Vec<u8> {
    let route = [
        &[libc::AF_INET as u8, bits, 0, 0, libc::RT_TABLE_LOCAL, libc::RTPROT_KERNEL][..],
        &[libc::RT_SCOPE_HOST, libc::RTN_LOCAL, 0, 0, 0, 0],
        &attribute(libc::RTA_DST, &address.octets()),
        &attribute(libc::RTA_PREFSRC, &Ipv4Addr::LOCALHOST.octets()),
        &attribute(libc::RTA_OIF, &LOOPBACK_INTERFACE.to_ne_bytes()),
        &attribute(libc::RTA_METRICS, &attribute(RTAX_QUICKACK, &1_u32.to_ne_bytes())),
    ]
    .concat();
    let length = (size_of::<libc::nlmsghdr>() + route.len()) as u32;
    let (kind, flags) = (libc::RTM_NEWROUTE, (libc::NLM_F_REQUEST | libc::NLM_F_REPLACE) as u16);
    [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], &route].concat()
}

/// The value's length has to be a multiple of four.
fn attribute(kind: u16, value: &[u8]) -> Vec<u8> {
    [&(4 + value.len() as u16).to_ne_bytes(), &kind.to_ne_bytes(), value].concat()
}
