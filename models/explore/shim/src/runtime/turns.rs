//! Counts steps, asks the controller who is next, and hands the turn over.
//!
//! Whoever gives way has blocked all signals, so that a handler runs only when it has the turn.

use core::cell::Cell;
use core::ptr;
use core::sync::atomic::{AtomicU32, Ordering};

use super::global::{Global, Variable, variable};
use super::linux::FUTEX_PRIVATE;
use super::threads::{self, CURRENT, Wait};
use super::{delivery, link, sharing, system, trace};
use crate::{Intent, MOST_THREADS, Message, Order, STEP_NANOS, Turn};

static TURN: Variable<Turn> = variable(Turn {
    thread: 0,
    now: 0,
    steps: 0,
    stops_at_points: false,
    spare_points: 0,
    stops_after_writing: false,
});
/// Since the controller was last asked.
static STEPS: Variable<u64> = variable(0);
static HAS_WRITTEN: Variable<bool> = variable(false);
/// The exit word of a thread that has given up its turn for good, and may not be gone yet.
static DEPARTING: Variable<usize> = variable(0);
static MOVABLE: Global<Cell<[[u64; 2]; MOST_THREADS]>> = Global(Cell::new([[0; 2]; MOST_THREADS]));

/// Why a wait has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Woken {
    Event,
    Timeout,
    Signal(usize),
}

pub fn begin(mask: u64) {
    threads::get(threads::add(mask)).id.set(system::thread_id());
    give_way(0, Intent::GoOn);
    count(1);
}

/// The program's own time, in nanoseconds.
pub fn now() -> u64 {
    TURN.get().now + STEPS.get() * STEP_NANOS
}

pub fn count(steps: u64) {
    STEPS.set(STEPS.get() + steps);
}

pub fn note_writing() {
    HAS_WRITTEN.set(true);
}

/// Whether the thread has to give way before its next step.
pub fn must_give_way(is_point: impl FnOnce() -> bool) -> bool {
    let turn = TURN.get();
    STEPS.get() >= turn.steps
        || (turn.stops_after_writing && HAS_WRITTEN.get())
        || (turn.stops_at_points && is_point())
}

/// Whether an atomic operation at `site` is a point, and not one of those that may be passed.
pub fn is_point(site: u64) -> bool {
    let turn = TURN.get();
    if !sharing::matters(site) {
        return false;
    }
    TURN.set(Turn { spare_points: turn.spare_points.saturating_sub(1), ..turn });
    turn.spare_points == 0
}

/// The same as [`must_give_way`] for the moment just after the step at `site`.
pub fn must_give_way_after(site: u64) -> bool {
    threads::current().site.set(site);
    must_give_way(|| sharing::matters(sharing::after(site)))
}

/// Returns once the controller has chosen this thread again.
pub fn give_way(site: u64, intent: Intent) {
    let me = CURRENT.get();
    hand_over(site, intent);
    await_turn(me);
}

/// `deadline` is in the program's own time.
pub fn block(wait: Wait, deadline: Option<u64>, site: u64) -> Woken {
    let me = threads::current();
    me.wait.set(wait);
    me.deadline.set(deadline.map_or(0, |deadline| deadline.max(1)));
    me.interrupted_by.set(0);
    // The wait may have come with a mask of its own.
    delivery::route();
    give_way(sharing::after(site), Intent::GoOn);
    count(1);
    let woken = match me.interrupted_by.get() {
        0 if me.is_satisfied() => Woken::Event,
        0 => Woken::Timeout,
        signal => Woken::Signal(signal),
    };
    me.wake();
    woken
}

/// Ends a real thread's last turn.
pub fn depart() {
    let me = threads::current();
    me.wait.set(Wait::Gone);
    DEPARTING.set(me.exit_word.get());
    hand_over(0, Intent::GoOn);
}

/// Meanwhile this real thread runs the handlers that are put on top of thread `me`.
pub fn await_turn(me: usize) {
    let baton = &threads::get(threads::get(me).host.get()).baton;
    loop {
        while baton.swap(0, Ordering::Acquire) == 0 {
            system::futex_wait(baton, 0, FUTEX_PRIVATE);
        }
        await_departure();
        if CURRENT.get() == me {
            return;
        }
        count(1);
        delivery::handle_on_top_of(me);
        hand_over(0, Intent::GoOn);
    }
}

/// Whether the C library reuses a stack depends on whether its thread is gone.
fn await_departure() {
    // SAFETY: the C library keeps a thread's exit word until another thread has seen it cleared.
    let word = unsafe { ptr::with_exposed_provenance::<AtomicU32>(DEPARTING.take()).as_ref() };
    let Some(word) = word else { return };
    // The kernel's last word to a thread's joiners is not a private wake-up.
    while let value @ 1.. = word.load(Ordering::Acquire) {
        system::futex_wait(word, value, 0);
    }
}

fn hand_over(site: u64, intent: Intent) {
    let my_host = threads::current().host.get();
    let turn = ask(site, intent);
    CURRENT.set(turn.thread);
    let host = threads::current().host.get();
    let baton = &threads::get(host).baton;
    baton.store(1, Ordering::Release);
    if host != my_host {
        system::futex_wake(baton);
    }
}

/// The next turn of anything but a timer.
fn ask(site: u64, mut intent: Intent) -> Turn {
    loop {
        send_point(site, intent);
        match link::receive() {
            Order::Run(turn) => {
                TURN.set(turn);
                if !threads::get(turn.thread).is_timer() {
                    return turn;
                }
                threads::get(turn.thread).fire_timer();
                count(1);
                intent = Intent::GoOn;
            }
            Order::Explain => trace::waits(),
            Order::Look | Order::Start(_) => delivery::route(),
        }
    }
}

fn send_point(site: u64, intent: Intent) {
    let mut length = 0;
    for (id, thread) in threads::alive().filter(|(_, thread)| thread.covered_by.get().is_none()) {
        let is_ready = thread.is_satisfied();
        if is_ready || thread.deadline.get() != 0 {
            let until = if is_ready { 0 } else { thread.deadline.get() };
            MOVABLE.as_array_of_cells()[length].set([id as u64, until]);
            length += 1;
        }
    }
    // SAFETY: nothing writes to the list while it is sent.
    let movable = unsafe { &*MOVABLE.as_ptr() };
    let (steps, has_written) = (STEPS.take(), HAS_WRITTEN.take());
    link::send(Message::Point { steps, site, intent, has_written, threads: &movable[..length] });
}
