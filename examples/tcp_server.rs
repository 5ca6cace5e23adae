//! An echo server on the loopback interface. On TERM or Ctrl-C it takes no new client, and gives
//! those it has half a minute to finish.

use std::error::Error;
use std::io;
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

fn main() -> Result<(), Box<dyn Error>> {
    let rt = curfew::Options::new().second_signal_halts().install()?;
    rt.set_deadline(Duration::from_secs(30), 1)?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let server = rt.spawn("server", move || serve(listener))?;

    rt.add_hook_in_stage(1, "log", |_| println!("closing the log"))?;
    rt.add_hook("drain", move |_| {
        // A last connection wakes the server from `accept`.
        _ = TcpStream::connect(address);
        _ = server.join();
    })?;
    println!("listening on {address}");
    // Waits for the server, as for any thread that is not a daemon.
    curfew::run(|_| {})
}

fn serve(listener: TcpListener) {
    thread::scope(|clients| {
        let accepted = listener.incoming().take_while(|_| !curfew::runtime().is_shutting_down());
        for client in accepted.flatten() {
            clients.spawn(move || io::copy(&mut &client, &mut &client));
        }
        drop(listener);
        println!("draining");
    });
    println!("drained");
}
