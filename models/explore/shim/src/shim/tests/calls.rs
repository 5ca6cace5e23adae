//! System calls, from their registers to their results.

use std::ffi::CStr;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use linux_raw_sys::general::*;

use super::fixture::Execution;
use crate::shim::call::Call;
use crate::shim::errno::Errno;
use crate::shim::linux::{self, NANOS_PER_SECOND as SECOND, sigmask, timespec};
use crate::shim::models::random;
use crate::shim::table::{Policy, policy};
use crate::shim::threads::{self, LargeWrite, Wait};
use crate::shim::{sys, tearing, turns};
use crate::{LINK_DESCRIPTOR, STEP_NANOS};

macro_rules! trap {
    ($execution:expr, $number:expr $(, $argument:expr)*) => {
        // SAFETY: each test passes the addresses of its own variables, of the call's types.
        unsafe { $execution.trap($number, &[$($argument as usize),*]) }
    };
}

/// Tokens count steps, so a change of these numbers changes what every token means.
#[test]
fn a_call_takes_steps_only_if_others_can_notice_it() {
    let execution = Execution::start();
    let before = turns::now();
    assert_eq!(trap!(execution, __NR_getpid), Ok(std::process::id() as usize));
    assert_eq!(trap!(execution, __NR_fsync, 1), Ok(0));
    assert_eq!(trap!(execution, __NR_clone3), Err(Errno::ENOSYS));
    assert_eq!(turns::now(), before);
    assert_eq!(trap!(execution, __NR_lseek, -1_i32), Err(Errno::EBADF));
    assert_eq!(turns::now(), before + 21 * STEP_NANOS);
}

#[test]
fn calls_that_wait_and_have_no_model_are_refused() {
    for number in [__NR_semop, __NR_timer_create, __NR_execve, __NR_io_uring_enter, u32::MAX] {
        assert!(matches!(policy(number), Policy::Refuse), "{number}");
    }
}

#[test]
fn the_first_write_to_a_file_has_a_site_of_its_own() {
    let execution = Execution::start();
    // SAFETY: the name is a C string.
    let files = [(); 2].map(|()| unsafe { libc::memfd_create(c"log".as_ptr(), 0) });
    let [first, second, third, first_of_other] = [0, 0, 0, 1].map(|file| {
        assert_eq!(trap!(execution, __NR_write, files[file], c"x".as_ptr(), 1), Ok(1));
        threads::current().site.get()
    });
    assert!(first != second && second == third && first == first_of_other);
    files.into_iter().for_each(sys::close);
}

#[test]
fn a_sleep_ends_when_the_runner_moves_the_clock() {
    let execution = Execution::start();
    let (hour, mut before, mut after) = (timespec(3600 * SECOND), timespec(0), timespec(0));
    assert_eq!(trap!(execution, __NR_clock_gettime, CLOCK_MONOTONIC, &raw mut before), Ok(0));
    let deadline = turns::now() + 20 * STEP_NANOS + 3600 * SECOND;
    execution.will_run(0, deadline);
    assert_eq!(trap!(execution, __NR_nanosleep, &raw const hour), Ok(0));
    assert_eq!(execution.next_point(), [[0, deadline]]);
    assert_eq!(trap!(execution, __NR_clock_gettime, CLOCK_MONOTONIC, &raw mut after), Ok(0));
    assert_eq!((linux::nanos(after) - linux::nanos(before)) / SECOND, 3600);
    assert_eq!(trap!(execution, __NR_nanosleep, 0), Err(Errno::EINVAL));
}

#[test]
fn a_futex_waits_only_while_its_word_is_as_expected() {
    let execution = Execution::start();
    let (word, second) = (7, timespec(SECOND));
    let wait = |expected: i32| {
        let (word, timeout) = (&raw const word, &raw const second);
        trap!(execution, __NR_futex, word, FUTEX_WAIT_PRIVATE, expected, timeout)
    };
    assert_eq!(wait(8), Err(Errno::EAGAIN));
    execution.will_run(0, 2 * SECOND);
    assert_eq!(wait(7), Err(Errno::ETIMEDOUT));
}

#[test]
fn a_futex_wakes_its_oldest_waiters_whose_bits_match() {
    let execution = Execution::start();
    let waiters =
        [(64, 1, 3), (64, 1, 2), (64, 2, 1), (128, 1, 0)].map(|(address, bits, ticket)| {
            let thread = threads::add(0).thread();
            thread.wait.set(Wait::Futex { address, bits, ticket });
            thread
        });
    assert_eq!(trap!(execution, __NR_futex, 64, FUTEX_WAKE_BITSET, 1, 0, 0, 1), Ok(1));
    assert_eq!(waiters.map(|thread| thread.is_runnable()), [false, true, false, false]);
    assert_eq!(trap!(execution, __NR_futex, 64, FUTEX_WAKE, i32::MAX), Ok(2));
    assert_eq!(waiters.map(|thread| thread.is_runnable()), [true, true, true, false]);
}

#[test]
fn a_read_waits_in_the_shim_and_leaves_its_descriptor_blocking() {
    let execution = Execution::start();
    let ((ours, mut theirs), mut buffer) = (UnixStream::pair().unwrap(), [0_u8; 4]);
    let fd = ours.as_raw_fd();
    ours.set_read_timeout(Some(Duration::from_secs(5))).unwrap();
    execution.will_run(0, 6 * SECOND);
    assert_eq!(trap!(execution, __NR_read, fd, &raw mut buffer, 4), Err(Errno::EAGAIN));
    assert_eq!(execution.next_point()[0][1] / SECOND, 5);
    theirs.write_all(b"hi").unwrap();
    assert_eq!(trap!(execution, __NR_read, fd, &raw mut buffer, 4), Ok(2));
    assert_eq!(&buffer, b"hi\0\0");
    assert_eq!(sys::status_flags(fd).unwrap() & O_NONBLOCK, 0);
}

#[test]
fn a_write_that_times_out_returns_what_it_has_written() {
    let execution = Execution::start();
    let (ours, mut theirs) = UnixStream::pair().unwrap();
    ours.set_write_timeout(Some(Duration::from_secs(1))).unwrap();
    let sent: Vec<_> = (0..1 << 24).map(|index| (index % 251) as u8).collect();
    execution.will_run(0, 2 * SECOND);
    let done = trap!(execution, __NR_write, ours.as_raw_fd(), sent.as_ptr(), sent.len()).unwrap();
    assert_eq!(execution.next_point()[0][1] / SECOND, 1);
    drop(ours);
    let mut received = Vec::new();
    theirs.read_to_end(&mut received).unwrap();
    assert!(0 < done && done < sent.len() && received == sent[..done]);
}

#[test]
fn a_write_that_is_cut_short_ends_with_a_page_of_its_file() {
    let execution = Execution::start();
    let fd = trap!(execution, __NR_memfd_create, c"file".as_ptr()).unwrap();
    let bytes = [1_u8; 5000];
    let parts = [iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: 5000 }; 2];
    let size_after_cut = |number, arguments| {
        // SAFETY: the buffers are this test's own.
        let call = unsafe { Call::new(number, arguments, 0) };
        threads::current().large_write.set(Some(LargeWrite { call, fd: fd as i32 }));
        tearing::cut_writes();
        sys::seek(fd as i32, SEEK_END)
    };
    assert_eq!(size_after_cut(__NR_writev, [fd, parts.as_ptr() as usize, 2, 0, 0, 0]), Ok(8192));
    let far = [fd, bytes.as_ptr() as usize, 5000, 11_384, 0, 0];
    assert_eq!(size_after_cut(__NR_pwrite64, far), Ok(12_288));
    sys::close(fd as i32);
}

#[test]
fn a_poll_reports_what_is_ready_or_waits_for_its_timeout() {
    let execution = Execution::start();
    let (reader, mut writer) = io::pipe().unwrap();
    let mut entry = pollfd { fd: reader.as_raw_fd(), events: POLLIN as i16, revents: 0 };
    execution.will_run(0, 4 * SECOND);
    assert_eq!(trap!(execution, __NR_poll, &raw mut entry, 1, 3000), Ok(0));
    assert_eq!(execution.next_point()[0][1] / SECOND, 3);
    writer.write_all(b"x").unwrap();
    assert_eq!(trap!(execution, __NR_ppoll, &raw mut entry, 1), Ok(1));
    assert_eq!(entry.revents, POLLIN as i16);
}

#[test]
fn a_timer_fires_in_a_turn_of_its_own_and_ends_with_its_descriptor() {
    let execution = Execution::start();
    let fd = trap!(execution, __NR_timerfd_create, CLOCK_MONOTONIC).unwrap();
    let setting = __kernel_itimerspec { it_interval: timespec(SECOND), it_value: timespec(SECOND) };
    assert_eq!(trap!(execution, __NR_timerfd_settime, fd, 0, &raw const setting), Ok(0));
    let (due, mut expirations) = (turns::now() - STEP_NANOS + SECOND, 0_u64);
    execution.will_run(1, due);
    execution.will_run(0, due);
    assert_eq!(trap!(execution, __NR_read, fd, &raw mut expirations, 8), Ok(8));
    assert_eq!(expirations, 1);
    assert_eq!(execution.next_point(), [[1, due]]);
    assert_eq!(execution.next_point(), [[0, 0], [1, due + SECOND]]);
    assert_eq!(trap!(execution, __NR_close, fd), Ok(0));
    assert_eq!(threads::alive().count(), 1);
}

#[test]
fn the_program_can_neither_block_sigsys_nor_close_the_link() {
    let execution = Execution::start();
    let change = |how: u32, set: u64| {
        let mut old = 0_u64;
        let result = trap!(execution, __NR_rt_sigprocmask, how, &raw const set, &raw mut old, 8);
        result.map(|_| old)
    };
    assert_eq!(change(SIG_SETMASK, sigmask(SIGSYS) | sigmask(SIGTERM)), Ok(0));
    assert_eq!(change(SIG_BLOCK, sigmask(SIGINT)), Ok(sigmask(SIGTERM)));
    assert_eq!(change(SIG_UNBLOCK, sigmask(SIGTERM)), Ok(sigmask(SIGTERM) | sigmask(SIGINT)));
    assert_eq!(threads::current().mask.get(), sigmask(SIGINT));
    assert_eq!(trap!(execution, __NR_close, LINK_DESCRIPTOR), Err(Errno::EBADF));
    assert!(sys::status_flags(LINK_DESCRIPTOR).is_ok());
}

#[test]
fn the_seed_decides_what_is_read_from_a_random_device_and_no_other() {
    let execution = Execution::start();
    let bytes = |path: &CStr, seed| {
        let mut buffer = [9_u8; 9];
        random::init(seed);
        let fd = trap!(execution, __NR_open, path.as_ptr(), O_RDONLY).unwrap();
        assert_eq!(trap!(execution, __NR_read, fd, &raw mut buffer, 8), Ok(8));
        assert_eq!(trap!(execution, __NR_close, fd), Ok(0));
        buffer
    };
    assert_eq!(bytes(c"/dev/urandom", 1), bytes(c"/dev/random", 1));
    assert_ne!(bytes(c"/dev/urandom", 1), bytes(c"/dev/urandom", 2));
    assert_eq!(bytes(c"/dev/zero", 1), [0, 0, 0, 0, 0, 0, 0, 0, 9]);
}

#[test]
fn the_seed_decides_the_random_bytes() {
    let execution = Execution::start();
    let bytes = |seed| {
        let mut buffer = [0_u8; 9];
        random::init(seed);
        assert_eq!(trap!(execution, __NR_getrandom, &raw mut buffer, 8), Ok(8));
        buffer
    };
    assert_eq!(bytes(1), bytes(1));
    assert_ne!(bytes(1), bytes(2));
    assert_eq!(bytes(1)[8], 0);
}

/// One field that does not start as zeros puts the whole table of threads into every program's file.
#[test]
fn the_tables_take_no_room_in_the_object() {
    assert!(crate::OBJECT.len() < 512 << 10, "{} bytes", crate::OBJECT.len());
}
