//! Does what its argument names: something that cannot be controlled, or that is no program's fault.

use std::io::Write;
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use std::{env, fs, hint, mem, thread};

static COUNT: AtomicU32 = AtomicU32::new(0);

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        // SAFETY: it only sets a timer.
        ["alarm"] => _ = unsafe { libc::alarm(1) },
        // SAFETY: there is no other thread.
        ["daemon"] => _ = unsafe { libc::daemon(1, 1) },
        ["fifo"] => {
            // SAFETY: the path is a C string.
            unsafe { libc::mkfifo(c"fifo".as_ptr(), 0o600) };
            fs::read("fifo").unwrap();
        }
        ["child"] => drop(Command::new("sleep").arg("987").status()),
        ["leaves", script] => {
            let child = Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).spawn();
            // The child's input ends only with this process.
            mem::forget(child.unwrap());
        }
        ["remembers", path] => {
            let mut file = fs::File::options().append(true).create(true).open(path).unwrap();
            file.write_all(b"x").unwrap();
            (0..file.metadata().unwrap().len()).for_each(|_| _ = COUNT.fetch_add(1, SeqCst));
        }
        ["reads", path] => {
            print!("{}", fs::read_to_string(path).unwrap_or_else(|_| process::exit(7)))
        }
        ["floods"] => loop {
            println!("{}", "x".repeat(100_000));
        },
        ["dawdles"] => {
            thread::sleep(Duration::from_secs(1));
            thread::sleep(Duration::from_secs(1));
            thread::sleep(Duration::from_secs(1));
            thread::sleep(Duration::from_secs(1));
            return;
        }
        ["aborts"] => process::abort(),
        ["spins"] => {
            ctrlc::set_handler(|| ()).unwrap();
            while COUNT.load(SeqCst) == 0 {
                hint::spin_loop();
            }
        }
        _ => {}
    }
    println!("ready");
    thread::sleep(Duration::MAX);
}
