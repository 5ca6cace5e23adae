//! JDWP's packets, and the socket that carries them.

use std::collections::VecDeque;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsFd;

use bytes::{Buf, BufMut, Bytes};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};

use crate::error::{Error, Result};
use crate::ids::{ClassId, Location, MethodId};

const HANDSHAKE: &[u8; 14] = b"JDWP-Handshake";
const HEADER: usize = 11;
const REPLY: u8 = 0x80;
const VM_DEAD: u16 = 112;
/// No reply comes near this. It keeps a stranger's bytes from being taken for a length.
const LONGEST_PACKET: usize = 256 << 20;
/// Few enough that they fit in the socket, so that writing never waits for replies to be read.
const COMMANDS_AT_ONCE: usize = 128;

/// A command on its way to the JVM.
pub(crate) struct Command {
    name: &'static str,
    number: [u8; 2],
    data: Vec<u8>,
}

impl Command {
    pub fn new(name: &'static str, set: u8, number: u8) -> Self {
        Self { name, number: [set, number], data: Vec::new() }
    }

    pub fn byte(mut self, value: u8) -> Self {
        self.data.put_u8(value);
        self
    }

    pub fn int(mut self, value: i32) -> Self {
        self.data.put_i32(value);
        self
    }

    /// An identifier, or a `long`.
    pub fn id(mut self, value: u64) -> Self {
        self.data.put_u64(value);
        self
    }

    pub fn text(self, text: &str) -> Self {
        let mut command = self.int(text.len() as i32);
        command.data.put_slice(text.as_bytes());
        command
    }

    pub fn location(self, location: Location) -> Self {
        // The JVM ignores whether this says class or interface.
        self.byte(1).id(location.class.0).id(location.method.0).id(location.index)
    }
}

/// The body of a reply or of an event.
pub(crate) struct Data(Bytes);

impl Data {
    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.0.try_get_u8()?)
    }

    pub fn int(&mut self) -> Result<i32> {
        Ok(self.0.try_get_i32()?)
    }

    /// An identifier, or a `long`.
    pub fn id(&mut self) -> Result<u64> {
        Ok(self.0.try_get_u64()?)
    }

    /// A signed number of this many bytes.
    pub fn number(&mut self, bytes: usize) -> Result<i64> {
        Ok(self.0.try_get_int(bytes)?)
    }

    /// Bytes that follow their count.
    pub fn bytes(&mut self) -> Result<Bytes> {
        let length = self.0.try_get_u32()? as usize;
        take(&mut self.0, length)
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    pub fn location(&mut self) -> Result<Location> {
        self.byte()?;
        Ok(Location { class: ClassId(self.id()?), method: MethodId(self.id()?), index: self.id()? })
    }

    /// Items that follow their count.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.int()?).map(|_| item(self)).collect()
    }
}

/// Splits off the first `length` bytes, if there are so many.
pub(crate) fn take(bytes: &mut Bytes, length: usize) -> Result<Bytes> {
    if length > bytes.len() {
        return Err(bytes::TryGetError { requested: length, available: bytes.len() }.into());
    }
    Ok(bytes.split_to(length))
}

enum Packet {
    Reply { code: u16, data: Data },
    Event(Data),
}

/// The socket. The JVM answers commands in their order, with events in between.
pub(crate) struct Wire {
    socket: BufReader<TcpStream>,
    sent: u32,
    events: VecDeque<Data>,
    /// Whether to stay open when the JVM says that it is ending.
    pub stays_open: bool,
}

impl Wire {
    pub fn open(mut socket: TcpStream) -> Result<Self> {
        socket.set_nodelay(true)?;
        socket.write_all(HANDSHAKE).map_err(lost)?;
        let mut answer = [0; HANDSHAKE.len()];
        socket.read_exact(&mut answer).map_err(lost)?;
        if answer != *HANDSHAKE {
            return Err(Error::Unsupported("the handshake is not JDWP's".into()));
        }
        Ok(Self {
            socket: BufReader::new(socket),
            sent: 0,
            events: VecDeque::new(),
            stays_open: false,
        })
    }

    pub fn call(&mut self, command: Command) -> Result<Data> {
        self.send(std::slice::from_ref(&command))?;
        self.reply(&command)?
    }

    /// Sends commands without waiting for each reply, which saves a context switch for each.
    pub fn call_all(&mut self, commands: &[Command]) -> Result<Vec<Result<Data>>> {
        let mut replies = Vec::new();
        for batch in commands.chunks(COMMANDS_AT_ONCE) {
            self.send(batch)?;
            for command in batch {
                replies.push(self.reply(command)?);
            }
        }
        Ok(replies)
    }

    /// The next event, if one comes within this time.
    pub fn event(&mut self, millis: u16) -> Result<Option<Data>> {
        if let Some(event) = self.events.pop_front() {
            return Ok(Some(event));
        }
        if self.socket.buffer().is_empty() && !readable(self.socket.get_ref(), millis)? {
            return Ok(None);
        }
        match self.packet()? {
            Packet::Event(event) => Ok(Some(event)),
            Packet::Reply { .. } => Err(Error::Unsupported("a reply to no command".into())),
        }
    }

    /// Takes in that the JVM is ending. Its exit waits for the debugger to leave.
    pub fn ended(&mut self) -> Error {
        if !self.stays_open {
            self.close();
        }
        Error::Ended
    }

    pub fn close(&mut self) {
        // It fails only if the JVM has closed it first.
        let _ = self.socket.get_ref().shutdown(Shutdown::Both);
    }

    fn send(&mut self, commands: &[Command]) -> Result<()> {
        let mut bytes = Vec::new();
        for command in commands {
            self.sent = self.sent.wrapping_add(1);
            bytes.put_u32((HEADER + command.data.len()) as u32);
            bytes.put_u32(self.sent);
            bytes.put_u8(0);
            bytes.put_slice(&command.number);
            bytes.put_slice(&command.data);
        }
        self.socket.get_mut().write_all(&bytes).map_err(lost)
    }

    /// The outer error is the connection's, and the inner one is this command's alone.
    fn reply(&mut self, command: &Command) -> Result<Result<Data>> {
        loop {
            match self.packet()? {
                Packet::Event(event) => self.events.push_back(event),
                Packet::Reply { code: 0, data } => return Ok(Ok(data)),
                Packet::Reply { code: VM_DEAD, .. } => {
                    return Err(self.ended());
                }
                Packet::Reply { code, .. } => {
                    return Ok(Err(Error::Refused { command: command.name, code }));
                }
            }
        }
    }

    fn packet(&mut self) -> Result<Packet> {
        let mut header = [0; HEADER];
        self.socket.read_exact(&mut header).map_err(lost)?;
        let mut header = &header[..];
        let length = header.get_u32() as usize;
        let _id = header.get_u32();
        let (flags, code) = (header.get_u8(), header.get_u16());
        if !(HEADER..=LONGEST_PACKET).contains(&length) {
            return Err(Error::Unsupported(format!("a packet of {length} bytes")));
        }
        let mut body = vec![0; length - HEADER];
        self.socket.read_exact(&mut body).map_err(lost)?;
        let data = Data(body.into());
        Ok(if flags == REPLY { Packet::Reply { code, data } } else { Packet::Event(data) })
    }
}

/// Whether there is something to read or to accept within this time.
pub(crate) fn readable(socket: &impl AsFd, millis: u16) -> io::Result<bool> {
    match poll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)], millis) {
        Err(Errno::EINTR) => Ok(false),
        ready => Ok(ready? > 0),
    }
}

fn lost(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
            Error::Ended
        }
        ErrorKind::WouldBlock => io::Error::other("it does not answer the debugger").into(),
        _ => error.into(),
    }
}
