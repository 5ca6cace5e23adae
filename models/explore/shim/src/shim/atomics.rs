//! The functions that LLVM's ThreadSanitizer pass calls in place of atomic operations.

#![cfg_attr(not(embedded), allow(dead_code))]

use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{self, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::linux::ALL_SIGNALS;
use super::sharing::{self, Access};
use super::wide_atomic::AtomicU128;
use super::{control, pace, stack, sys, tasks, threads, trace, turns};
use crate::{Intent, Moment, Operation};

/// LLVM's number for `Ordering::Relaxed`.
const RELAXED: i32 = 0;

/// Takes a step before `operate`, and one after it. `peek` reads the object.
#[inline(always)]
fn step<T>(object: usize, access: Access, peek: impl Fn() -> u128, operate: impl Fn() -> T) -> T {
    if !control::is_controlled() {
        return operate();
    }
    let site = before(object, access);
    let old = peek();
    let result = operate();
    let new = peek();
    tasks::note(object, old as u64, new as u64);
    after(object, access, site, old != new, old == 0 && new != 0);
    result
}

fn before(object: usize, access: Access) -> u64 {
    let site = stack::site_here();
    if turns::is_over(site, || turns::is_point(site)) {
        let operation = if access == Access::Read { Operation::Read } else { Operation::Write };
        reschedule(site, operation, Moment::Before, object);
    }
    turns::count(1);
    site
}

fn after(object: usize, access: Access, site: u64, has_changed: bool, is_taking: bool) {
    let operation = if has_changed { Operation::Write } else { Operation::Read };
    sharing::note(object, site, access, is_taking);
    trace::step(site, operation, object);
    if has_changed {
        pace::note_atomic_write();
    }
    if turns::is_over_after(site) {
        reschedule(sharing::after(site), operation, Moment::After, object);
    }
    turns::count(1);
}

#[cold]
fn reschedule(site: u64, operation: Operation, moment: Moment, object: usize) {
    let mask = sys::sigprocmask(ALL_SIGNALS);
    threads::current().mask.set(mask);
    trace::send(operation, moment, object);
    turns::reschedule(site, Intent::GoOn);
    sys::sigprocmask(mask);
}

/// Defines `__tsan_atomicBITS_NAME`. Every ordering is run as the strongest.
macro_rules! operation {
    ($bits:literal $name:literal: fn($object:ident: $atomic:ty $(, $parameter:ident: $type:ty)*)
        -> $result:ty, $access:expr, $operate:expr) => {
        const _: () = {
            #[cfg_attr(embedded, unsafe(export_name = concat!("__tsan_atomic", $bits, "_", $name)))]
            extern "C" fn operation($object: &$atomic $(, $parameter: $type)*) -> $result {
                step($object.as_ptr().addr(), $access, || $object.load(SeqCst).into(), || $operate)
            }
        };
    };
}

macro_rules! operations {
    ($bits:literal, $atomic:ty, $number:ty) => {
        operation!($bits "load": fn(object: $atomic) -> $number, Access::Read, object.load(SeqCst));
        operation!($bits "store": fn(object: $atomic, value: $number) -> (),
            Access::Write, object.store(value, SeqCst));
        operation!($bits "fetch_add": fn(object: $atomic, value: $number, order: i32) -> $number,
            if order == RELAXED { Access::Count } else { Access::Write },
            object.fetch_add(value, SeqCst));
        operation!($bits "compare_exchange_val": fn(object: $atomic, old: $number, new: $number)
            -> $number, Access::Write,
            object.compare_exchange(old, new, SeqCst, SeqCst).unwrap_or_else(|seen| seen));
        operations!($bits, $atomic, $number, "exchange" swap, "fetch_sub" fetch_sub,
            "fetch_and" fetch_and, "fetch_or" fetch_or, "fetch_xor" fetch_xor,
            "fetch_nand" fetch_nand);
    };
    ($bits:literal, $atomic:ty, $number:ty, $($name:literal $method:ident),*) => {
        $(operation!($bits $name: fn(object: $atomic, value: $number) -> $number,
            Access::Write, object.$method(value, SeqCst));)*
    };
}

operations!(8, AtomicU8, u8);
operations!(16, AtomicU16, u16);
operations!(32, AtomicU32, u32);
operations!(64, AtomicU64, u64);
operations!(128, AtomicU128, u128);

#[cfg_attr(embedded, unsafe(no_mangle))]
extern "C" fn __tsan_atomic_thread_fence() {
    atomic::fence(SeqCst);
}

#[cfg_attr(embedded, unsafe(no_mangle))]
extern "C" fn __tsan_atomic_signal_fence() {}
