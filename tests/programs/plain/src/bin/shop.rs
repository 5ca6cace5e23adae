//! A server that keeps orders in a database, that database, and a client of either. It uses no crate,
//! so that `rustc` alone builds it.
//!
//! The server answers before it has stored an order, and TERM ends it at once. With `fixed` it stores
//! the order first, and with `once` it then ends. With `late`, it first listens at some other port.
//! With `admin` that port is fixed, and `ping` calls it. `metric` sends it a datagram.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::time::Duration;
use std::{env, thread};

const SERVER: &str = "127.0.0.1:18401";
const DATABASE: &str = "127.0.0.1:18402";
const ADMIN: &str = "127.0.0.1:18403";

fn main() -> io::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["database"] => database(Duration::ZERO),
        ["database", "slow"] => database(Duration::from_secs(5)),
        ["order", id] => call(SERVER, id).map(|answer| print!("{answer}")),
        ["stored"] => call(DATABASE, "list").map(|answer| print!("{answer}")),
        ["fixed"] => serve(true, usize::MAX),
        ["once"] => serve(true, 1),
        ["late", milliseconds] => {
            let _other = TcpListener::bind("127.0.0.1:0")?;
            thread::sleep(Duration::from_millis(milliseconds.parse().unwrap()));
            serve(true, usize::MAX)
        }
        ["ping"] => TcpStream::connect(ADMIN).map(drop),
        ["metric"] => UdpSocket::bind("127.0.0.1:0")?.send_to(b"1", ADMIN).map(drop),
        ["admin"] => {
            let _admin = TcpListener::bind(ADMIN)?;
            thread::sleep(Duration::from_secs(5));
            serve(false, usize::MAX)
        }
        _ => serve(false, usize::MAX),
    }
}

fn call(address: &str, line: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(format!("{line}\n").as_bytes())?;
    io::read_to_string(stream)
}

fn first_line(stream: &TcpStream) -> io::Result<String> {
    BufReader::new(stream).lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}

fn serve(is_fixed: bool, orders: usize) -> io::Result<()> {
    for stream in TcpListener::bind(SERVER)?.incoming().take(orders) {
        let mut stream = stream?;
        let order = format!("order {}", first_line(&stream)?);
        let answer = format!("{order}\n");
        let store = thread::spawn(move || call(DATABASE, &order).unwrap());
        if is_fixed {
            store.join().unwrap();
        }
        stream.write_all(answer.as_bytes())?;
    }
    Ok(())
}

fn database(delay: Duration) -> io::Result<()> {
    let mut orders = String::new();
    for stream in TcpListener::bind(DATABASE)?.incoming() {
        let mut stream = stream?;
        match first_line(&stream).as_deref() {
            Ok("list") => stream.write_all(orders.as_bytes())?,
            Ok(order) => orders += &format!("{order}\n"),
            Err(_) => {}
        }
        thread::sleep(delay);
    }
    Ok(())
}
