//! Does what its argument names: something that cannot be controlled, or that is no program's fault.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use std::{env, fs, hint, mem, ptr, thread};

static COUNT: AtomicU32 = AtomicU32::new(0);

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        // SAFETY: it only asks about a timer.
        ["timer"] => _ = unsafe { libc::syscall(libc::SYS_timer_getoverrun, 0) },
        // SAFETY: there is no other thread.
        ["daemon"] => _ = unsafe { libc::daemon(1, 1) },
        // SAFETY: the path is a C string, and the flags have the size that is given.
        ["fifo"] => unsafe {
            let (path, read_only) = (c"fifo".as_ptr(), [0_u64; 3]);
            libc::mkfifo(path, 0o600);
            libc::syscall(
                libc::SYS_openat2,
                libc::AT_FDCWD,
                path,
                &read_only,
                size_of_val(&read_only),
            );
        },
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
        ["maps"] => {
            let file = fs::File::create_new("mapped").unwrap();
            let (access, fd) = (libc::PROT_WRITE, file.as_raw_fd());
            // SAFETY: the new memory is never used.
            unsafe { libc::mmap(ptr::null_mut(), 1, access, libc::MAP_SHARED, fd, 0) };
        }
        ["counts"] => println!("{} processors", thread::available_parallelism().unwrap()),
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
        // SAFETY: it is meant to crash.
        ["faults"] => _ = unsafe { ptr::dangling::<u8>().read_volatile() },
        ["overflows"] => _ = recurse(0),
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

fn recurse(depth: u64) -> u64 {
    if hint::black_box(true) { hint::black_box(recurse(depth + 1)) } else { depth }
}
