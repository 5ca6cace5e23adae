//! The pipes to and from the shim inside one execution.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, RawFd};

use curfew_report::suite::{Error, Result};
use curfew_shim::{LINK_DESCRIPTOR, MAX_WORDS, Message, ORDERS_DESCRIPTOR, Order};

const WORD: usize = size_of::<u64>();

/// It keeps both ends of each pipe, so the end of the process shows only as its status.
pub(crate) struct Link {
    orders: (PipeReader, PipeWriter),
    messages: (PipeReader, PipeWriter),
    buffer: Vec<u8>,
    /// How much of the buffer has been read, and not yet taken as a message.
    filled: usize,
    words: Vec<u64>,
}

impl Link {
    pub fn new() -> Result<Self> {
        let pipe = || io::pipe().map_err(Error::new);
        let (buffer, words) = (vec![0; MAX_WORDS * WORD], Vec::new());
        Ok(Self { orders: pipe()?, messages: pipe()?, buffer, filled: 0, words })
    }

    /// The shim's ends, each with the number that it expects.
    pub fn other_ends(&self) -> [(RawFd, BorrowedFd<'_>); 2] {
        [(ORDERS_DESCRIPTOR, self.orders.0.as_fd()), (LINK_DESCRIPTOR, self.messages.1.as_fd())]
    }

    pub fn source(&self) -> BorrowedFd<'_> {
        self.messages.0.as_fd()
    }

    pub fn send(&mut self, order: Order) -> Result<()> {
        let mut bytes = Vec::with_capacity(16 * WORD);
        order.encode(|words| words.iter().for_each(|word| bytes.extend(word.to_ne_bytes())));
        self.orders.1.write_all(&bytes).map_err(Error::new)
    }

    /// Call it once the source can be read.
    pub fn read(&mut self) -> Result<()> {
        self.filled += self.messages.0.read(&mut self.buffer[self.filled..]).map_err(Error::new)?;
        Ok(())
    }

    pub fn has_message(&self) -> bool {
        self.next_length().is_some_and(|length| length >= MAX_WORDS || self.filled / WORD > length)
    }

    /// Call it once there is a message.
    pub fn receive(&mut self) -> Result<Message<'_>> {
        let garbled = || Error::new("the program wrote to curfew's pipe");
        let length = self.next_length().filter(|&length| length < MAX_WORDS).ok_or_else(garbled)?;
        let end = (1 + length) * WORD;
        self.words.clear();
        self.words
            .extend(self.buffer[WORD..end].as_chunks().0.iter().copied().map(u64::from_ne_bytes));
        self.buffer.copy_within(end..self.filled, 0);
        self.filled -= end;
        Message::decode(&self.words).ok_or_else(garbled)
    }

    fn next_length(&self) -> Option<usize> {
        self.buffer[..self.filled].first_chunk().copied().map(usize::from_ne_bytes)
    }
}

#[cfg(test)]
#[test]
fn messages_may_come_together_or_in_parts_and_text_is_none() {
    let mut link = Link::new().unwrap();
    let bytes = [1, 4, 2, 0, 1].map(u64::to_ne_bytes).concat();
    let arrive = |link: &mut Link, bytes: &[u8]| {
        link.messages.1.write_all(bytes).unwrap();
        link.read().unwrap();
        link.has_message()
    };
    assert!(arrive(&mut link, &bytes[..35]));
    assert_eq!(link.receive().unwrap(), Message::Panic);
    assert!(!link.has_message() && arrive(&mut link, &bytes[35..]));
    assert_eq!(link.receive().unwrap(), Message::Hello { is_instrumented: true });
    assert!(arrive(&mut link, b"some text\n") && link.receive().is_err());
}
