//! Counts the steps of a [`Turn`], asks the runner for the next one, and switches threads.
//!
//! A thread blocks all signals before its turn ends, so that a handler runs only in a turn of its own.

use core::sync::atomic::Ordering;

use linux_raw_sys::general::SA_RESTART;

use super::global::{Variable, variable};
use super::pointers::ExitWord;
use super::threads::{self, CURRENT, ThreadId, Wait};
use super::{delivery, link, sharing, stack, sys, tearing, trace, visits};
use crate::{Intent, MAX_THREADS, Message, Order, STEP_NANOS, Turn};

static TURN: Variable<Turn> = variable(Turn {
    thread: 0,
    now: 0,
    steps: 0,
    stops_at_points: false,
    spare_points: 0,
    is_alone: false,
    skips_old_sites: false,
    stops_at: None,
    stops_after_writing: false,
});
/// The steps that this turn has taken.
static STEPS: Variable<u64> = variable(0);
/// Whether this turn has written to a descriptor.
static HAS_WRITTEN: Variable<bool> = variable(false);
/// Whether it has made any call that another process could notice.
static HAS_CALLED: Variable<bool> = variable(false);
/// The exit word of a thread that has had its last turn, and may not be gone yet.
static EXITING: Variable<ExitWord> = variable(ExitWord::NULL);
/// Room for the threads of a [`Message::Point`].
static RUN_QUEUE: Variable<[[u64; 2]; MAX_THREADS]> = variable([[0; 2]; MAX_THREADS]);

/// Why a wait has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Woken {
    Event,
    Timeout,
    /// A handler has run. A call that can be restarted goes on only if `restarts`.
    Signal {
        restarts: bool,
    },
}

/// Returns in the main thread's first turn.
pub fn init() {
    reschedule(0, Intent::GoOn);
    count(1);
}

/// The program's own time, in nanoseconds.
pub fn now() -> u64 {
    TURN.get().now + STEPS.get() * STEP_NANOS
}

pub fn count(steps: u64) {
    STEPS.set(STEPS.get() + steps);
}

pub fn note_call() {
    HAS_CALLED.set(true);
}

pub fn note_writing() {
    HAS_WRITTEN.set(true);
}

/// Whether the turn ends before the next step, which is at `site`.
pub fn is_over(site: u64, is_point: impl FnOnce() -> bool) -> bool {
    let turn = TURN.get();
    STEPS.get() >= turn.steps
        || turn.stops_at == Some(site)
        || (turn.stops_after_writing && HAS_WRITTEN.get())
        || (turn.stops_at_points && is_point())
}

/// Whether the turn ends just after the step at `site`.
pub fn is_over_after(site: u64) -> bool {
    threads::current().site.set(site);
    is_over(sharing::after(site), || is_of_interest(sharing::after(site)))
}

fn is_of_interest(site: u64) -> bool {
    !TURN.get().is_alone && sharing::matters(site) && is_wanted(site)
}

/// Call it after anything that could have let another thread move.
pub fn expect_company() {
    TURN.set(Turn { is_alone: false, ..TURN.get() });
}

/// Whether the runner wants to hear of this visit to a point.
pub fn is_wanted(site: u64) -> bool {
    !TURN.get().skips_old_sites || visits::is_notable(site)
}

/// Whether an atomic operation at `site` is a point, once the turn's spare points are used up.
pub fn is_point(site: u64) -> bool {
    let turn = TURN.get();
    if !is_of_interest(site) {
        return false;
    }
    TURN.set(Turn { spare_points: turn.spare_points.saturating_sub(1), ..turn });
    turn.spare_points == 0
}

/// Ends the turn, and returns once the runner has chosen this thread again.
pub fn reschedule(site: u64, intent: Intent) {
    let me = CURRENT.get();
    me.thread().frame.set(stack::frame_pointer());
    switch(site, intent);
    await_turn(me);
}

/// Ends the turn until the wait is over. `deadline` is in the program's own time.
pub fn block(wait: Wait, deadline: Option<u64>, site: u64) -> Woken {
    let me = threads::current();
    me.wait.set(wait);
    me.deadline.set(deadline.map_or(0, |deadline| deadline.max(1)));
    me.interrupted_with.set(None);
    if let Wait::Retry { .. } = wait {
        // Beginning to wait may make way for others, as at one end of a FIFO.
        threads::retry_calls();
    }
    // The wait may have come with a mask of its own.
    delivery::deliver_pending();
    reschedule(sharing::after(site), Intent::GoOn);
    count(1);
    let woken = match me.interrupted_with.get() {
        None if me.is_runnable() => Woken::Event,
        None => Woken::Timeout,
        // Linux restarts no call that has a timeout.
        Some(flags) => {
            Woken::Signal { restarts: flags & u64::from(SA_RESTART) != 0 && deadline.is_none() }
        }
    };
    me.wake();
    woken
}

/// Ends a real thread's last turn.
pub fn exit() {
    let me = threads::current();
    me.wait.set(Wait::Exited);
    EXITING.set(me.exit_word.get());
    switch(0, Intent::GoOn);
}

/// Sleeps until `me` has the turn, and meanwhile runs the handlers that are put on top of it.
pub fn await_turn(me: ThreadId) {
    let has_turn = &me.thread().real().has_turn;
    loop {
        while has_turn.swap(0, Ordering::Acquire) == 0 {
            sys::futex_wait(has_turn, 0, true);
        }
        await_exit();
        if CURRENT.get() == me {
            return;
        }
        count(1);
        delivery::run_handler(me);
        switch(0, Intent::GoOn);
    }
}

/// Waits until an exiting thread is gone, since that decides whether the C library reuses its stack.
fn await_exit() {
    let exiting = EXITING.replace(ExitWord::NULL);
    let Some(word) = exiting.get() else { return };
    while let value @ 1.. = word.load(Ordering::Acquire) {
        // The kernel's wake-up on an exit word is not a private one.
        sys::futex_wait(word, value, false);
    }
}

fn switch(site: u64, intent: Intent) {
    let my_host = threads::current().host.get();
    CURRENT.set(next_thread(site, intent));
    let host = threads::current().host.get();
    host.thread().has_turn.store(1, Ordering::Release);
    if host != my_host {
        sys::futex_wake(&host.thread().has_turn);
    }
}

/// Follows the runner's orders until it gives a turn to anything but a timer.
fn next_thread(site: u64, mut intent: Intent) -> ThreadId {
    loop {
        send_point(site, intent);
        match link::receive() {
            Order::Run(turn) => {
                TURN.set(turn);
                let next = threads::by_number(turn.thread).expect("the runner chooses a thread");
                if !next.thread().is_timer() {
                    return next;
                }
                next.thread().fire_timer();
                delivery::deliver_pending();
                count(1);
                intent = Intent::GoOn;
            }
            Order::CutWrites => tearing::cut_writes(),
            Order::Explain => trace::send_waits(),
            Order::Look | Order::Start(_) => {
                threads::retry_calls();
                delivery::deliver_pending();
            }
        }
    }
}

fn send_point(site: u64, intent: Intent) {
    let mut length = 0;
    for (_, thread) in threads::alive().filter(|(_, thread)| thread.handler.get().is_none()) {
        let is_runnable = thread.is_runnable();
        if is_runnable || thread.deadline.get() != 0 {
            let until = if is_runnable { 0 } else { thread.deadline.get() };
            RUN_QUEUE.as_array_of_cells()[length].set([thread.number.get() as u64, until]);
            length += 1;
        }
    }
    // SAFETY: nothing writes to the queue while it is sent.
    let queue = unsafe { &*RUN_QUEUE.as_ptr() };
    let (steps, has_written, has_called) = (STEPS.take(), HAS_WRITTEN.take(), HAS_CALLED.take());
    let threads = &queue[..length];
    link::send(Message::Point { steps, site, intent, has_written, has_called, threads });
}
