//! Runs before `main`, and forks one execution after another. Each child returns, and so starts the
//! program.

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicBool, Ordering};

use super::linux::{CLOSE, DUP2, PRCTL, SIGKILL};
use super::{clock, control, link, pthreads, random, sharing, stack, system, trace, trap, turns};
use crate::{FOLDER_VARIABLE, Message, Order, Refusal, Start};

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn unsetenv(name: *const c_char) -> c_int;
    fn chdir(path: *const c_char) -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn fork() -> c_int;
    fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
}

static IS_INSTRUMENTED: AtomicBool = AtomicBool::new(false);

/// LLVM's pass has every crate call this, just before [`serve`].
#[unsafe(no_mangle)]
extern "C" fn __tsan_init() {
    IS_INSTRUMENTED.store(true, Ordering::Relaxed);
}

/// The low number puts it ahead of the program's own constructors.
#[used]
#[unsafe(link_section = ".init_array.00001")]
static SERVE: extern "C" fn() = serve;

extern "C" fn serve() {
    // SAFETY: the name is a C string. The value stays where the kernel put it, also once it is unset.
    let folder = unsafe { getenv(FOLDER_VARIABLE.as_ptr()) };
    if folder.is_null() {
        return;
    }
    // SAFETY: as above, and there is no other thread yet.
    unsafe { unsetenv(FOLDER_VARIABLE.as_ptr()) };
    let mask = system::block_only(u64::MAX);
    prepare();
    link::send(Message::Hello { is_instrumented: IS_INSTRUMENTED.load(Ordering::Relaxed) });
    loop {
        // An execution that was killed may have left an order unread.
        let Order::Start(start) = link::receive() else { continue };
        // SAFETY: this is the only thread, which the controller checks.
        let child = unsafe { fork() };
        if child == 0 {
            // SAFETY: the path is a C string.
            unsafe { chdir(folder) };
            begin(&start, mask);
            return;
        }
        let mut status = 0;
        // SAFETY: it writes only the status.
        assert_eq!(unsafe { waitpid(child, &mut status, 0) }, child);
        link::send(Message::Ended(status));
    }
}

/// What every execution inherits.
fn prepare() {
    const SET_CHILD_SUBREAPER: usize = 36;

    link::open();
    // SAFETY: the path is a C string.
    let nothing = unsafe { open(c"/dev/null".as_ptr(), 0) } as usize;
    system::plain(DUP2, [nothing, 0]);
    system::plain(CLOSE, [nothing]);
    // Orphans stay in this process's family, where the controller finds them.
    system::plain(PRCTL, [SET_CHILD_SUBREAPER, 1]);

    control::prepare();
    sharing::prepare();
    stack::prepare();
    clock::prepare();
    pthreads::prepare();
    trap::prepare();
}

fn begin(start: &Start, mask: u64) {
    const SET_PARENT_DEATH_SIGNAL: usize = 1;
    system::plain(PRCTL, [SET_PARENT_DEATH_SIGNAL, SIGKILL]);
    link::send(Message::Started(system::process_id() as i32));
    random::begin(start);
    clock::begin(start);
    trace::begin(start);
    trap::begin(start);
    if !system::trap_calls() {
        link::refuse(Refusal::Kernel, 0);
    }
    control::begin();
    turns::begin(mask);
    system::block_only(mask);
}
