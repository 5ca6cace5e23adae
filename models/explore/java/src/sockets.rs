//! Tells from the kernel's tables of sockets whether the JVM talks to another process.

use std::collections::HashSet;
use std::io;

use curfew_process::proc;
use curfew_process::sockets::{self, Socket};
use nix::unistd::Pid;

/// Whether the process has a connection to another process, or bytes on their way.
pub(crate) fn has_traffic(process: Pid, debug_port: u16) -> bool {
    let own: HashSet<_> = sockets::of(process).collect();
    // One is the debugger's.
    if own.len() < 2 {
        return false;
    }
    let tables: String =
        sockets::tables(&proc::folder(process)).flat_map(io::read_to_string).collect();
    tables_show_traffic(&tables, &own, debug_port)
}

fn tables_show_traffic(tables: &str, own: &HashSet<u64>, debug_port: u16) -> bool {
    let sockets: Vec<_> =
        tables.lines().filter_map(Socket::parse).filter(|s| own.contains(&s.inode)).collect();
    // The other end may not have been accepted yet, so a listener on its port counts too.
    let has_own_peer = |socket: &Socket| {
        sockets
            .iter()
            .any(|other| other.port == socket.peer && [0, socket.port].contains(&other.peer))
    };
    let mut connected = sockets.iter().filter(|s| s.is_connected);
    connected.any(|s| s.peer != debug_port && (s.has_bytes_to_send || !has_own_peer(s)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_connection_that_leaves_the_process_is_traffic() {
        let row = |port: u16, peer: u16, state: &str, unsent: u32, inode: u32| {
            format!(
                "0: 0100007F:{port:04X} 0100007F:{peer:04X} {state} {unsent:08X}:00000000 0:0 0 0 0 {inode} 1\n"
            )
        };
        let own = HashSet::from([1, 2, 3]);
        let has = |rows: &[String]| tables_show_traffic(&rows.concat(), &own, 9);
        let (debugger, listener) = (row(50, 9, "01", 0, 1), row(80, 0, "0A", 0, 2));
        assert!(!has(&[debugger.clone(), listener.clone(), row(51, 80, "01", 0, 3)]));
        assert!(has(&[listener, row(51, 80, "01", 7, 3)]));
        assert!(has(&[debugger, row(51, 80, "01", 0, 3), row(80, 51, "01", 0, 4)]));
    }
}
