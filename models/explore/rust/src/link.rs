//! The socket to the shim inside one execution.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;

use curfew_report::suite::{Error, Result};
use curfew_shim::{MAX_WORDS, Message, Order};

pub(crate) struct Link {
    pub socket: UnixDatagram,
    bytes: Vec<u8>,
    words: Vec<u64>,
}

impl Link {
    /// It comes with the shim's end.
    pub fn new() -> Result<(Self, OwnedFd)> {
        let (socket, theirs) = UnixDatagram::pair().map_err(Error::new)?;
        Ok((Self { socket, bytes: vec![0; MAX_WORDS * 8], words: Vec::new() }, theirs.into()))
    }

    pub fn send(&mut self, order: Order) {
        let mut bytes = Vec::new();
        order.encode(|words| bytes.extend(words.iter().flat_map(|word| word.to_ne_bytes())));
        // It fails only if the process has ended, which the next wait for a message shows.
        let _ = self.socket.send(&bytes);
    }

    /// Call it once the socket can be read.
    pub fn receive(&mut self) -> Result<Message<'_>> {
        let length = self.socket.recv(&mut self.bytes).map_err(Error::new)?;
        self.words.clear();
        let words = self.bytes[..length].as_chunks().0;
        self.words.extend(words.iter().copied().map(u64::from_ne_bytes));
        Message::decode(&self.words)
            .ok_or_else(|| Error::new("the program wrote to curfew's socket"))
    }
}
