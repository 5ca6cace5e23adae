//! Opening a FIFO, after fifo(7) and open(2).

use std::fs;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use libc::*;

use crate::support::*;

pub fn run() {
    in_empty_folder(|| {
        make();
        ends();
        signals();
        with_a_child();
        removed_while_blocked();
        other_files();
    });
}

fn make() {
    assert_eq!(call!(SYS_mknod, c"fifo".as_ptr(), S_IFIFO | 0o600), 0);
}

fn open(flags: c_int) -> i64 {
    call!(SYS_openat, AT_FDCWD, c"fifo".as_ptr(), flags)
}

/// Closes a descriptor, and gives its flags and those of its file.
fn closed(fd: i64) -> Result<(i64, i64), i64> {
    let flags = (call!(SYS_fcntl, fd, F_GETFD), call!(SYS_fcntl, fd, F_GETFL));
    if call!(SYS_close, fd) == 0 { Ok(flags) } else { Err(fd) }
}

fn ends() {
    show!(closed(open(O_WRONLY | O_NONBLOCK)), closed(open(O_RDONLY | O_NONBLOCK)));
    show!(closed(open(O_RDWR)));
    // A writer that has gone again still ends the wait.
    let reader = when_blocked(|| open(O_RDONLY), || _ = closed(open(O_WRONLY)));
    show!(take(reader as c_int), closed(reader));
    let mut reader = 0;
    let writer = when_blocked(|| open(O_WRONLY | O_APPEND | O_CLOEXEC), || reader = open(O_RDONLY));
    put(writer as c_int, b"ab");
    show!(closed(open(O_RDONLY)), take(reader as c_int), closed(open(O_RDONLY)));
    show!(closed(writer), take(reader as c_int), closed(reader));
    let create = || call!(SYS_creat, c"fifo".as_ptr(), 0o600);
    show!(closed(when_blocked(create, || _ = closed(open(O_RDONLY | O_NONBLOCK)))));
}

fn signals() {
    on_usr1(count, 0);
    show!(interrupted(|| open(O_RDONLY)), handled(), open(O_WRONLY | O_NONBLOCK));
    show!(interrupted(|| open(O_WRONLY)), handled());
    on_usr1(count, SA_RESTART);
    show!(closed(interrupted_and_then(|| open(O_RDONLY), || _ = closed(open(O_WRONLY)))));
}

fn with_a_child() {
    let mut command = Command::new("sh");
    command.args(["-c", "read go; cat fifo >copy; cat copy >fifo"]).stdin(Stdio::piped());
    let mut child = command.spawn().unwrap();
    show!(when_blocked(|| fs::write("fifo", "there and back"), || drop(child.stdin.take())));
    show!(fs::read_to_string("fifo"), child.wait());
}

/// The call goes on waiting for the old FIFO, whatever has its name now.
fn removed_while_blocked() {
    on_usr1(count, 0);
    let me = call!(SYS_gettid);
    let remove = || {
        fs::remove_file("fifo").unwrap();
        send_signal(me, SIGUSR1);
    };
    show!(when_blocked(|| open(O_WRONLY | O_CREAT), remove), fs::exists("fifo"));
}

fn other_files() {
    let _socket = UnixListener::bind("socket").unwrap();
    show!(call!(SYS_open, c"socket".as_ptr(), O_WRONLY), open(O_RDONLY));
    show!(closed(call!(SYS_creat, c"file".as_ptr(), 0o600)));
    show!(closed(call!(SYS_open, c"file".as_ptr(), O_WRONLY | O_APPEND)));
    // A pipe with no name waits for no writer.
    let [from, to] = new_pipe();
    call!(SYS_close, to);
    show!(fs::read(format!("/proc/self/fd/{from}")));
}
