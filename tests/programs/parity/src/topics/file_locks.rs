//! Locks on files, after flock(2) and fcntl(2).

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::fd::IntoRawFd;
use std::process::{Command, Stdio};

use libc::*;

use crate::support::*;

pub fn run() {
    in_empty_folder(|| {
        whole_files();
        closed_while_blocked();
        ranges();
        held_by_a_child();
    });
}

fn open() -> c_int {
    File::options().read(true).append(true).create(true).open("lock").unwrap().into_raw_fd()
}

fn lock(fd: c_int, operation: c_int) -> i64 {
    call!(SYS_flock, fd, operation)
}

fn close(fd: c_int) {
    assert_eq!(call!(SYS_close, fd), 0);
}

fn whole_files() {
    let [one, other] = [open(), open()];
    show!(lock(one, LOCK_SH), lock(other, LOCK_SH), lock(one, 0), lock(-1, LOCK_EX));
    show!(when_blocked(|| lock(one, LOCK_EX), || _ = lock(other, LOCK_UN)));
    show!(lock(other, LOCK_SH | LOCK_NB));
    on_usr1(count, 0);
    show!(interrupted(|| lock(other, LOCK_EX)), handled());
    on_usr1(count, SA_RESTART);
    show!(interrupted_and_then(|| lock(other, LOCK_SH), || _ = lock(one, LOCK_SH)));
    // The lock lasts until the last copy of its descriptor is closed.
    let copy = call!(SYS_dup, one) as c_int;
    close(one);
    show!(lock(other, LOCK_EX | LOCK_NB), when_blocked(|| lock(other, LOCK_EX), || close(copy)));
    close(other);
}

fn closed_while_blocked() {
    let [holder, waiter, third] = [open(), open(), open()];
    lock(holder, LOCK_EX);
    let close_both = || [waiter, holder].into_iter().for_each(close);
    show!(when_blocked(|| lock(waiter, LOCK_EX), close_both), lock(third, LOCK_EX | LOCK_NB));
    close(third);
}

/// Gives the result, and the kind of lock that the call leaves in its argument.
fn range(fd: c_int, command: c_int, kind: c_int, l_start: i64) -> (i64, i16) {
    let mut range = flock { l_type: kind as i16, l_whence: 0, l_start, l_len: 10, l_pid: 0 };
    (call!(SYS_fcntl, fd, command, &raw mut range), range.l_type)
}

fn ranges() {
    let [one, other] = [open(), open()];
    show!(range(one, F_OFD_SETLKW, F_WRLCK, 0), range(other, F_OFD_SETLKW, F_WRLCK, 10));
    show!(range(other, F_OFD_SETLK, F_RDLCK, 5), range(other, F_OFD_GETLK, F_RDLCK, 5));
    on_usr1(count, 0);
    show!(interrupted(|| range(other, F_OFD_SETLKW, F_RDLCK, 5)), handled());
    // A lock of the process conflicts with that of an open file, and never with its own.
    let unlock = || _ = range(one, F_OFD_SETLK, F_UNLCK, 0);
    show!(when_blocked(|| range(one, F_SETLKW, F_WRLCK, 0), unlock));
    show!(range(other, F_SETLKW, F_WRLCK, 0), range(other, F_GETLK, F_WRLCK, 0));
    show!(when_blocked(|| range(one, F_OFD_SETLKW, F_WRLCK, 0), || close(other)));
    close(one);
}

fn held_by_a_child() {
    let mut command = Command::new("flock");
    command.args(["lock", "sh", "-c", "echo locked; cat"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    show!(BufReader::new(child.stdout.as_mut().unwrap()).lines().next());
    let fd = open();
    show!(lock(fd, LOCK_EX | LOCK_NB), when_blocked(|| lock(fd, LOCK_EX), || drop(child.stdin.take())));
    show!(child.wait());
}
