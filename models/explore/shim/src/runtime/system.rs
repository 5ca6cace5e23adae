//! The runtime's own system calls. They are made from the one stretch of code that is not trapped.

use core::arch::global_asm;
use core::ptr;
use core::sync::atomic::AtomicU32;

use super::global::{Variable, variable};
use super::linux::*;

/// Where the program goes on after [`curfew_repeat_call`].
pub static RESUME_AT: Variable<usize> = variable(0);
/// The same for [`curfew_repeat_clone`]. A new thread reads it at any later time, but it never varies.
pub static RESUME_THREAD_AT: Variable<usize> = variable(0);

global_asm!(
    ".pushsection .text.curfew_calls, \"ax\"",
    ".globl curfew_call, curfew_repeat_call, curfew_repeat_clone",
    ".globl curfew_leave_handler, curfew_calls_end",
    "curfew_call:",
    "mov rax, rdi",
    "mov r11, rsi",
    "mov rdi, [r11]",
    "mov rsi, [r11 + 8]",
    "mov rdx, [r11 + 16]",
    "mov r10, [r11 + 24]",
    "mov r8, [r11 + 32]",
    "mov r9, [r11 + 40]",
    "syscall",
    "ret",
    "curfew_repeat_call:",
    "syscall",
    "jmp [rip + {resume_at}]",
    "curfew_repeat_clone:",
    "syscall",
    "jmp [rip + {resume_thread_at}]",
    "curfew_leave_handler:",
    // `mov rax, 15` and `syscall`. The unwinder knows a signal's frame by exactly these bytes.
    ".byte 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05",
    "ud2",
    "curfew_calls_end:",
    ".popsection",
    resume_at = sym RESUME_AT,
    resume_thread_at = sym RESUME_THREAD_AT,
);

unsafe extern "C" {
    fn curfew_call(number: usize, arguments: &[usize; 6]) -> isize;
    /// Makes the call that the registers hold. It is jumped to, and never called.
    pub fn curfew_repeat_call();
    pub fn curfew_repeat_clone();
    pub fn curfew_leave_handler();
    fn curfew_calls_end();
}

/// # Safety
///
/// The arguments must be valid for that system call.
pub unsafe fn call<const N: usize>(number: usize, arguments: [usize; N]) -> isize {
    let mut all = [0; 6];
    all[..N].copy_from_slice(&arguments);
    // SAFETY: the caller vouches for the arguments.
    unsafe { curfew_call(number, &all) }
}

/// A call that is given no address, and takes no memory away.
pub fn plain<const N: usize>(number: usize, arguments: [usize; N]) -> isize {
    // SAFETY: such a call cannot touch our memory.
    unsafe { call(number, arguments) }
}

pub fn address<T: ?Sized>(value: &T) -> usize {
    ptr::from_ref(value).cast::<()>().expose_provenance()
}

pub fn address_mut<T: ?Sized>(value: &mut T) -> usize {
    ptr::from_mut(value).cast::<()>().expose_provenance()
}

/// From now on, every other system call of this thread raises SIGSYS. Children do not inherit that.
pub fn trap_calls() -> bool {
    const SET_SYSCALL_USER_DISPATCH: usize = 59;
    let (start, end) = (curfew_call as *const () as usize, curfew_calls_end as *const () as usize);
    plain(PRCTL, [SET_SYSCALL_USER_DISPATCH, 1, start, end - start]) == 0
}

pub fn process_id() -> usize {
    plain(GETPID, []) as usize
}

pub fn thread_id() -> usize {
    plain(GETTID, []) as usize
}

pub fn thread_name() -> [u8; 16] {
    const GET_NAME: usize = 16;
    let mut name = [0; 16];
    // SAFETY: a thread's name has at most 16 bytes.
    unsafe { call(PRCTL, [GET_NAME, address_mut(&mut name)]) };
    name
}

pub fn read<T: Copy>(descriptor: usize, numbers: &mut [T]) -> isize {
    // SAFETY: the length is the slice's own, and callers pass only numbers, which any bytes are.
    unsafe { call(READ, [descriptor, address_mut(numbers), size_of_val(numbers)]) }
}

pub fn write<T: Copy>(descriptor: usize, numbers: &[T]) -> isize {
    // SAFETY: the length is the slice's own.
    unsafe { call(WRITE, [descriptor, address(numbers), size_of_val(numbers)]) }
}

pub fn is_ready(descriptor: i32, events: i16) -> bool {
    let mut entry = PollFd { descriptor, events, seen: 0 };
    // SAFETY: the list has the one entry.
    unsafe { call(POLL, [address_mut(&mut entry), 1, 0]) != 0 }
}

/// Sleeps if `word` still holds `expected`.
pub fn futex_wait(word: &AtomicU32, expected: u32, flags: usize) {
    // SAFETY: the word is alive, and there is no time limit to read.
    unsafe { call(FUTEX, [address(word), FUTEX_WAIT | flags, expected as usize]) };
}

pub fn futex_wake(word: &AtomicU32) {
    plain(FUTEX, [address(word), FUTEX_WAKE | FUTEX_PRIVATE, 1]);
}

/// Returns the signals that were blocked before.
pub fn block_only(signals: u64) -> u64 {
    let mut before = 0;
    // SAFETY: both sets have the size that is given.
    unsafe {
        call(SIGPROCMASK, [SIG_SETMASK, address(&signals), address_mut(&mut before), SET_SIZE]);
    }
    before
}

pub fn pending_signals() -> u64 {
    let mut pending = 0;
    // SAFETY: the set has the size that is given.
    unsafe { call(SIGPENDING, [address_mut(&mut pending), SET_SIZE]) };
    pending
}

pub fn action_of(signal: usize) -> SignalAction {
    let mut action = SignalAction::default();
    // SAFETY: this only reads the action, into a structure of the kernel's layout.
    unsafe { call(SIGACTION, [signal, 0, address_mut(&mut action), SET_SIZE]) };
    action
}

/// Takes a pending signal away from the process.
pub fn take_signal(signal: usize) -> SignalInfo {
    let (set, mut info, no_time) = (only(signal), [0; 32], Timespec::default());
    let arguments = [address(&set), address_mut(&mut info), address(&no_time), SET_SIZE];
    // SAFETY: each address is that of a structure of the kernel's layout.
    unsafe { call(SIGTIMEDWAIT, arguments) };
    info
}

/// Makes a signal pending for this thread, as it was sent.
pub fn give_back_signal(info: &SignalInfo) {
    // SAFETY: the kernel reads the 128 bytes that `info` has.
    unsafe { call(TGSIGQUEUEINFO, [process_id(), thread_id(), info[0] as usize, address(info)]) };
}

/// `T` is made of numbers.
pub fn socket_option<T: Default>(socket: usize, level: usize, name: usize) -> T {
    let (mut value, mut size) = (T::default(), size_of::<T>() as u32);
    let arguments = [socket, level, name, address_mut(&mut value), address_mut(&mut size)];
    // SAFETY: the kernel writes at most `size` bytes.
    unsafe { call(GETSOCKOPT, arguments) };
    value
}

pub fn turn_on(socket: usize, level: usize, name: usize) {
    // SAFETY: the value has the size that is given.
    unsafe { call(SETSOCKOPT, [socket, level, name, address(&1_i32), size_of::<i32>()]) };
}

/// Memory that is never freed. It is zeroed, or else shared with a file.
pub fn map(bytes: usize, file: Option<usize>) -> usize {
    const READ_WRITE: usize = 3;
    const SHARED: usize = 1;
    const PRIVATE_ANONYMOUS: usize = 0x22;
    let flags = if file.is_some() { SHARED } else { PRIVATE_ANONYMOUS };
    plain(MMAP, [0, bytes, READ_WRITE, flags, file.unwrap_or(usize::MAX)]) as usize
}

/// Writes as a debugger does, since code is mapped read-only.
///
/// # Safety
///
/// The program must still work with this code.
pub unsafe fn overwrite_code(at: usize, code: &[u8]) -> bool {
    const WRITE_ONLY: usize = 1;
    // SAFETY: the path is a C string, the length is the slice's own, and the caller vouches for it.
    unsafe {
        let memory = call(OPEN, [address(c"/proc/self/mem"), WRITE_ONLY]) as usize;
        let written = call(PWRITE, [memory, address(code), code.len(), at]);
        call(CLOSE, [memory]);
        written == code.len() as isize
    }
}

/// Whether a wait for these children would return at once.
pub fn child_has_news(kind: usize, id: usize) -> bool {
    const EXITED: usize = 4;
    const NO_WAIT: usize = 0x0100_0000;
    /// The field of a `SignalInfo` that says which child it is about.
    const CHILD: usize = 4;
    let mut info: SignalInfo = [0; 32];
    let arguments = [kind, id, address_mut(&mut info), EXITED | NO_HANG | NO_WAIT];
    // SAFETY: the kernel writes the 128 bytes that `info` has.
    unsafe { call(WAITID, arguments) != 0 || info[CHILD] != 0 }
}
