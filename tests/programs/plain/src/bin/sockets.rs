//! Sound: blocking sockets on a fixed port, a pipe that fills up, a child process, and `sigwait`.
//! Options: --after 0.0.0.0:7878 --check 'grep -q finished'

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::Command;
use std::time::Duration;
use std::{mem, ptr, thread};

fn main() -> io::Result<()> {
    // SAFETY: a set of signals is plain numbers, and each call is given a valid one.
    let term = unsafe {
        let mut term = mem::zeroed();
        libc::sigaddset(&mut term, libc::SIGTERM);
        libc::pthread_sigmask(libc::SIG_BLOCK, &term, ptr::null_mut());
        term
    };
    let listener = TcpListener::bind("0.0.0.0:7878")?;
    println!("listening on {}", listener.local_addr()?);
    let server = thread::spawn(move || {
        let (mut stream, peer) = listener.accept()?;
        assert!(peer.ip().is_loopback());
        io::copy(&mut stream.try_clone()?, &mut stream)
    });
    let mut client = TcpStream::connect("localhost:7878")?;
    client.write_all(b"ping")?;
    client.read_exact(&mut [0; 4])?;
    client.set_read_timeout(Some(Duration::from_secs(2)))?;
    assert_eq!(client.read(&mut [0]).unwrap_err().kind(), io::ErrorKind::WouldBlock);
    // SAFETY: as above.
    unsafe { libc::sigwait(&term, &mut 0) };
    drop(client);
    assert_eq!(server.join().unwrap()?, 4);

    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.send_to(b"self", socket.local_addr()?)?;
    assert_eq!(socket.recv_from(&mut [0; 8])?, (4, socket.local_addr()?));

    let (mut reader, mut writer) = io::pipe()?;
    let filler = thread::spawn(move || writer.write(&[0; 200_000]));
    assert_eq!(reader.read_to_end(&mut Vec::new())?, filler.join().unwrap()?);

    assert_eq!(Command::new("echo").arg("child").output()?.stdout, b"child\n");
    println!("finished");
    Ok(())
}
