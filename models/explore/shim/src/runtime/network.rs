//! Sockets. Their addresses are real, since the sandbox gives each execution a network of its own.

use super::call::Call;
use super::linux::*;
use super::{io, system};

const TCP: usize = 6;
const NO_DELAY: usize = 1;
const DO_NOT_WAIT: i32 = 0x40;
const WAIT_FOR_ALL: i32 = 0x100;

/// Nagle's algorithm holds data back by the real clock, so it stays off.
pub fn socket(call: Call) -> isize {
    let socket = call.make();
    if socket >= 0 {
        system::turn_on(socket as usize, TCP, NO_DELAY);
    }
    socket
}

pub fn set_option(call: Call) -> isize {
    if (call.int(1) as usize, call.int(2) as usize) == (TCP, NO_DELAY) { 0 } else { call.make() }
}

fn flags(call: Call) -> i32 {
    call.int(if [SENDMSG, RECVMSG].contains(&call.number) { 2 } else { 3 })
}

pub fn send(call: Call) -> isize {
    match call.number {
        _ if flags(call) & DO_NOT_WAIT != 0 => call.make(),
        SENDTO => io::in_whole(call, POLLOUT),
        _ => io::when_ready(call, POLLOUT),
    }
}

pub fn receive(call: Call) -> isize {
    match call.number {
        _ if flags(call) & DO_NOT_WAIT != 0 => call.make(),
        RECVFROM if flags(call) & WAIT_FOR_ALL != 0 => io::in_whole(call, POLLIN),
        _ => io::when_ready(call, POLLIN),
    }
}
