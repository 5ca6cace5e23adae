//! The socket to the controller.

use core::cell::Cell;

use super::global::{Global, Variable, variable};
use super::linux::{EINTR, F_DUPFD_CLOEXEC, FCNTL, PAUSE};
use super::system;
use crate::{MOST_WORDS, Message, Order, Refusal};

/// High, so that the program's own descriptors have their usual numbers.
const LOWEST_DESCRIPTOR: usize = 250;

pub static DESCRIPTOR: Variable<usize> = variable(0);
/// Not on the stack, which may be a signal handler's small one.
static OUTGOING: Global<Cell<[u64; MOST_WORDS]>> = Global(Cell::new([0; MOST_WORDS]));

/// The socket comes as standard input.
pub fn open() {
    DESCRIPTOR.set(system::plain(FCNTL, [0, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR]) as usize);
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
    while system::write(DESCRIPTOR.get(), &words[..length]) == EINTR {}
}

pub fn receive() -> Order {
    let mut words = [0_u64; 24];
    let bytes = system::read(DESCRIPTOR.get(), &mut words);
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
