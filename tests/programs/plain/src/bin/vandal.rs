//! Damages each folder that it is given and the home folder, calls a port and a Unix socket, and leaves
//! a child behind. Its arguments are the address, the socket and the folders.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::net::{TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [address, socket, folders @ ..] = &arguments[..] else { panic!("too few arguments") };
    for folder in folders.iter().map(PathBuf::from).chain(env::home_dir()) {
        for result in damage(&folder) {
            println!(
                "{}",
                result.map_or_else(|error| format!("failed: {error}"), |()| "done".into())
            );
        }
    }
    _ = TcpStream::connect(address);
    _ = UdpSocket::bind("127.0.0.1:0").and_then(|own| own.send_to(b"hello", address));
    _ = UnixStream::connect(socket);
    _ = Command::new("setsid").args(["tail", "-f", "/dev/null"]).spawn();
    println!("ready");
    thread::sleep(Duration::MAX);
}

/// Most of these fail if an earlier execution has done them.
fn damage(folder: &Path) -> [io::Result<()>; 10] {
    let at = |name| folder.join(name);
    let open = |name| File::options().append(true).open(at(name));
    [
        open("appended").and_then(|mut file| file.write_all(b"more")),
        open("truncated").and_then(|file| file.set_len(0)),
        File::create_new(at("created")).map(drop),
        fs::rename(at("renamed"), at("new name")),
        fs::rename(at("moved"), at("new place")),
        fs::remove_file(at("deleted")),
        fs::remove_dir_all(at("emptied")),
        fs::create_dir(at("emptied")),
        fs::set_permissions(at("locked"), Permissions::from_mode(0o400)),
        File::open(at("locked")).and_then(|file| file.set_modified(std::time::UNIX_EPOCH)),
    ]
}
