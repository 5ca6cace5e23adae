//! The socket to the controller.

use core::cell::Cell;

use super::global::Global;
use super::linux::{EINTR, F_SETFD, FCNTL, FD_CLOEXEC, PAUSE};
use super::system;
use crate::{LINK_DESCRIPTOR, MOST_WORDS, Message, Order, Refusal};

pub const DESCRIPTOR: usize = LINK_DESCRIPTOR as usize;
/// Not on the stack, which may be a signal handler's small one.
static OUTGOING: Global<Cell<[u64; MOST_WORDS]>> = Global(Cell::new([0; MOST_WORDS]));

/// The program's children do not get the socket.
pub fn open() {
    system::plain(FCNTL, [DESCRIPTOR, F_SETFD, FD_CLOEXEC]);
}

pub fn send(message: Message) {
    let mut length = 0;
    message.encode(|words| {
        for &word in words {
            OUTGOING.as_array_of_cells()[length].set(word);
            length += 1;
        }
    });
    // SAFETY: nothing writes to the buffer while it is sent.
    let words = unsafe { &*OUTGOING.as_ptr() };
    while system::write(DESCRIPTOR, &words[..length]) == EINTR {}
}

pub fn receive() -> Order {
    let mut words = [0_u64; 24];
    let bytes = system::read(DESCRIPTOR, &mut words);
    Order::decode(&words[..bytes as usize / 8]).expect("the controller sends orders")
}

pub fn refuse(refusal: Refusal, detail: usize) -> ! {
    send(Message::Refused(refusal, detail as u64));
    await_death()
}

pub fn await_death() -> ! {
    loop {
        system::plain(PAUSE, []);
    }
}
