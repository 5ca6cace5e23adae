//! The pipes to and from the runner.

use super::errno::Errno;
use super::global::{Variable, variable};
use super::sys;
use crate::{LINK_DESCRIPTOR, MAX_WORDS, Message, ORDERS_DESCRIPTOR, Order, Refusal};

/// A message is built here and not on the stack, which may be a signal handler's small one.
static OUTGOING: Variable<[u64; MAX_WORDS]> = variable([0; MAX_WORDS]);

pub fn send(message: Message) {
    let mut length = 1;
    message.encode(|words| {
        for &word in words {
            OUTGOING.as_array_of_cells()[length].set(word);
            length += 1;
        }
    });
    OUTGOING.as_array_of_cells()[0].set(length as u64 - 1);
    // SAFETY: nothing writes to the buffer while it is sent.
    let words = unsafe { &*OUTGOING.as_ptr() };
    // No signal cuts it short: only a point can be longer than `PIPE_BUF`, and all are blocked then.
    while sys::write(LINK_DESCRIPTOR, &words[..length]) == Err(Errno::EINTR) {}
}

pub fn receive() -> Order {
    let mut words = [0; 16];
    let bytes = sys::read(ORDERS_DESCRIPTOR, &mut words).unwrap_or(0);
    Order::decode(&words[..bytes / 8]).expect("the runner sends orders")
}

/// Gives the execution up.
pub fn refuse(refusal: Refusal, detail: usize) -> ! {
    send_last(Message::Refused(refusal, detail as u64))
}

/// Sends a message, and waits to be killed.
pub fn send_last(message: Message) -> ! {
    send(message);
    loop {
        sys::pause();
    }
}
