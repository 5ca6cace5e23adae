//! Does what its argument names with files, the date or sockets, and then waits for TERM. It uses no
//! crate, so that any user can build it.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, mem, thread};

const TERM: i32 = 15;
const NONBLOCK: i32 = 0o4000;
const HOUR: Duration = Duration::from_secs(3600);
static STOP: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    safe fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
}

extern "C" fn stop(_: i32) {
    STOP.store(true, SeqCst);
}

fn main() -> io::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["rewrites-notes"] => {
            println!("ready");
            return fs::write(in_home("notes"), "new");
        }
        ["saves-late"] => {
            await_term();
            thread::spawn(|| {
                fs::write(in_home("state.new"), "saved")?;
                fs::rename(in_home("state.new"), in_home("state"))
            });
            thread::sleep(Duration::from_millis(100));
            return Ok(());
        }
        ["fails-to-save"] => {
            await_term();
            return fs::write("no-such-folder/state", "");
        }
        ["wakes-itself"] => {
            let listener = TcpListener::bind("127.0.0.1:0")?;
            await_term();
            return TcpStream::connect(listener.local_addr()?).map(drop);
        }
        ["expires-uploads"] => {
            for entry in fs::read_dir(in_home(".uploads"))? {
                if age(&entry.as_ref().unwrap().path()) > HOUR {
                    fs::remove_file(entry?.path())?;
                }
            }
        }
        ["ages-files"] => ages_files()?,
        ["locks-folder"] => {
            fs::create_dir_all("snapshot/inner")?;
            fs::set_permissions("snapshot", Permissions::from_mode(0o555))?;
        }
        ["opens-folder"] => fs::set_permissions(".", Permissions::from_mode(0o777))?,
        ["starts-child"] => mem::forget(Command::new("cat").stdin(Stdio::piped()).spawn()?),
        ["serves", address] => {
            let listener = TcpListener::bind(address)?;
            TcpStream::connect(listener.local_addr()?)?;
            let _unix = UnixListener::bind("own.socket")?;
            UnixStream::connect("own.socket")?;
        }
        ["calls", address] => drop(TcpStream::connect(address).unwrap()),
        ["takes-and-calls", name] => {
            let name = SocketAddr::from_abstract_name(name)?;
            _ = UnixListener::bind_addr(&name);
            UnixStream::connect_addr(&name).unwrap();
        }
        ["frees-and-calls", address, pipe] => {
            drop(TcpListener::bind(address)?);
            // It polls, since curfew would take a wait for the test for a rest.
            let mut pipe = File::options().read(true).custom_flags(NONBLOCK).open(pipe)?;
            while pipe.read(&mut [0]).unwrap_or(0) == 0 {}
            TcpStream::connect(address).unwrap();
        }
        ["calls-socket", path] => drop(UnixStream::connect(path).unwrap()),
        ["reads", ref paths @ ..] => paths.iter().for_each(|path| drop(fs::read(path).unwrap())),
        ["reads-config"] => drop(fs::read("config").unwrap()),
        ["writes", path] => fs::write(path, "new").unwrap(),
        ["moves", from, to] => fs::rename(from, to).unwrap(),
        ["links", from, to] => fs::hard_link(from, to).unwrap(),
        ["moves-open", from, to] => {
            let mut file = File::create(from)?;
            fs::rename(from, to).unwrap();
            file.write_all(b"late")?;
        }
        _ => {}
    }
    await_term();
    Ok(())
}

fn await_term() {
    signal(TERM, stop);
    println!("ready");
    while !STOP.load(SeqCst) {
        thread::sleep(Duration::from_millis(50));
    }
}

fn in_home(name: &str) -> PathBuf {
    env::home_dir().unwrap().join(name)
}

/// It panics if the file is from the future.
fn age(path: &Path) -> Duration {
    fs::metadata(path).unwrap().modified().unwrap().elapsed().unwrap()
}

/// As gunicorn's workers show that they are alive.
fn heartbeat() -> io::Result<()> {
    let file = File::create("heartbeat")?;
    fs::remove_file("heartbeat")?;
    for mode in [0o600, 0o400, 0o600] {
        thread::sleep(Duration::from_secs(5));
        file.set_permissions(Permissions::from_mode(mode))?;
        let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
        assert!(now.abs_diff(file.metadata()?.ctime().cast_unsigned()) < 5);
    }
    Ok(())
}

fn ages_files() -> io::Result<()> {
    println!("date {}", UNIX_EPOCH.elapsed().unwrap().as_secs());
    let minutes = |path| age(Path::new(path)).as_secs() / 60;
    fs::create_dir("spool")?;
    fs::write("spool/early", "")?;
    let mut log = File::create("log")?;
    thread::sleep(HOUR / 4);
    fs::write("late", "")?;
    log.write_all(b"line")?;
    thread::sleep(HOUR / 6);
    fs::write("now", "")?;
    heartbeat()?;
    assert_eq!(["spool", "spool/early", "late", "log", "now"].map(minutes), [25, 25, 10, 10, 0]);
    Ok(())
}
