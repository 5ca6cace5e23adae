//! Handles each system call of the program's: it is modelled, or made as it is, or refused.

use core::ffi::c_int;

use super::call::Call;
use super::global::{Variable, variable};
use super::linux::*;
use super::{
    children, clock, futex, io, network, pthreads, random, sharing, signals, stack, system,
    threads, timers, trace,
};
use crate::{CallSet, Refusal, Start};

/// The program sees two processors on every machine, so that a token works on all of them.
const PROCESSORS: u64 = 0b11;

static UNSEEN: Variable<CallSet> = variable(CallSet::EMPTY);
static SEEN: Variable<CallSet> = variable(CallSet::EMPTY);

pub fn begin(start: &Start) {
    let action = SignalAction {
        handler: trapped as *const () as usize,
        flags: SA_SIGINFO | SA_RESTORER,
        restorer: system::curfew_leave_handler as *const () as usize,
        mask: u64::MAX,
    };
    // SAFETY: the handler has the type that these flags ask for.
    unsafe { system::call(SIGACTION, [SIGSYS, system::address(&action), 0, SET_SIZE]) };
    UNSEEN.set(start.unseen_calls);
    SEEN.set(start.seen_calls);
}

extern "C" fn trapped(_signal: c_int, _info: &SignalInfo, context: &mut Context) {
    const CLONE_THREAD: usize = 0x10000;
    let me = threads::current();
    me.mask.set(context.mask);
    let call = Call::trapped(context, stack::site(context.rbp, context.rsp, context.rax as u64));
    call.await_new_child();
    match call.number {
        // These change registers or stacks, so they have to be made from where the program stands.
        SIGRETURN | SIGALTSTACK => {}
        CLONE if call.argument(0) & CLONE_THREAD != 0 => {
            pthreads::note_clone(call);
            system::RESUME_THREAD_AT.set(context.rip);
            context.rip = system::curfew_repeat_clone as *const () as usize;
            return;
        }
        CLONE | FORK | VFORK => call.step_to_fork(),
        _ => {
            context.rax = emulate(call) as usize;
            context.mask = me.mask.get();
            return;
        }
    }
    system::RESUME_AT.set(context.rip);
    context.rip = system::curfew_repeat_call as *const () as usize;
}

fn emulate(call: Call) -> isize {
    match call.number {
        // The C library then uses `clone`, whose arguments are in registers.
        CLONE3 => ENOSYS,
        // The files are thrown away, and what was written is there to read either way.
        FSYNC | FDATASYNC | SCHED_SETAFFINITY => 0,
        SCHED_GETAFFINITY => {
            call.write(2, PROCESSORS);
            size_of_val(&PROCESSORS) as isize
        }
        GETRANDOM => random::fill(call),
        TIMERFD_CREATE => timers::create(call),
        SOCKET => network::socket(call),
        SETSOCKOPT => network::set_option(call),
        SIGPROCMASK => signals::change_mask(call),
        CLOCK_GETTIME | GETTIMEOFDAY | TIME => clock::read(call),
        SCHED_YIELD => clock::yield_now(call),
        FUTEX => {
            // Code that is not instrumented, such as std's `Condvar`, has just used an atomic. So
            // the moment after the last step that we saw differs from the moment before this one.
            sharing::learn(sharing::after(threads::current().site.get()));
            call.step(futex::operate)
        }
        number if UNSEEN.get().contains(number) => call.make(),
        number => call.step(model_of(number)),
    }
}

fn model_of(number: usize) -> fn(Call) -> isize {
    match number {
        READ | READV => io::read,
        WRITE | WRITEV => io::write,
        CLOSE => io::close,
        POLL | PPOLL => io::poll,
        EPOLL_WAIT | EPOLL_PWAIT => io::epoll,
        ACCEPT | ACCEPT4 => io::read,
        SENDTO | SENDMSG => network::send,
        RECVFROM | RECVMSG => network::receive,
        NANOSLEEP | CLOCK_NANOSLEEP => clock::sleep,
        TIMERFD_SETTIME => timers::set,
        SIGACTION => signals::change_action,
        KILL | TGKILL => signals::kill,
        PAUSE | SIGSUSPEND => signals::suspend,
        SIGTIMEDWAIT => signals::wait,
        WAIT4 | WAITID => children::wait,
        EXIT => pthreads::exit,
        _ if SEEN.get().contains(number) => Call::make,
        _ => trace::refuse(Refusal::Call, number),
    }
}
