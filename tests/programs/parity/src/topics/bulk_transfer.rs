//! More over TCP than the buffers hold. The reader's timeout must not run out while bytes are on their way.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

pub fn run() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (mut receiver, _) = listener.accept().unwrap();
    receiver.set_read_timeout(Some(Duration::from_secs(3600))).unwrap();
    thread::spawn(move || (0..2000).for_each(|_| sender.write_all(&[7; 4000]).unwrap()));
    // Under curfew, this lasts until the buffers are full.
    thread::sleep(Duration::from_millis(100));
    show!(io::copy(&mut receiver, &mut io::sink()));
}
