//! Gets hold of a JVM before it runs any of the program.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::ids::Thread;
use crate::vm::Vm;
use crate::wire::{Wire, readable};

/// A JVM answers in well under a second. This only keeps a stuck one from hanging its controller.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);

/// A port on loopback for one JVM to connect to. The JVM itself listens nowhere.
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Takes a free port.
    pub fn bind() -> Result<Self> {
        Self::on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?)
    }

    /// Takes a socket on the loopback network that the JVM will have.
    pub fn on(socket: TcpListener) -> Result<Self> {
        Ok(Self { address: socket.local_addr()?, socket })
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// The flag that makes a JVM connect, and wait to be released.
    pub fn flag(&self) -> String {
        format!("-agentlib:jdwp=transport=dt_socket,server=n,suspend=y,address={}", self.address)
    }

    /// Waits for the JVM with this process id, for as long as `worth_waiting` says so. Gives it and
    /// its main thread, which is held before it loads the main class.
    pub fn accept(self, pid: u32, mut worth_waiting: impl FnMut() -> bool) -> Result<(Vm, Thread)> {
        while !readable(&self.socket, 20)? {
            if !worth_waiting() {
                return Err(Error::NeverConnected);
            }
        }
        let (socket, _) = self.socket.accept()?;
        socket.set_read_timeout(Some(LONGEST_SILENCE))?;
        Vm::start(Wire::open(socket)?, pid)
    }
}
