//! Sound: it sends itself more over TCP than the buffers hold, while the reader has a timeout.
//! Options: --after ready --check 'grep -q "got 6000000"'

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

fn main() {
    ctrlc::set_handler(|| ()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (mut receiver, _) = listener.accept().unwrap();
    receiver.set_read_timeout(Some(Duration::from_secs(5))).unwrap();
    println!("ready");
    thread::spawn(move || (0..100).for_each(|_| sender.write_all(&[7; 60_000]).unwrap()));
    thread::sleep(Duration::from_millis(100));
    println!("got {}", io::copy(&mut receiver, &mut io::sink()).unwrap());
}
