//! A model's atomics, in place of [`std::sync::atomic`].
//!
//! Every engine takes every operation as `SeqCst`. If the code asks for a weaker ordering, real
//! hardware has behaviours that the search leaves out, so the verdict is bounded.
#![allow(unsafe_code)]

use std::fmt;
use std::hash::Hash;
use std::ptr;
pub use std::sync::atomic::{Ordering, compiler_fence, fence};

use crate::engine::guard::real_use;
use crate::engine::object::Object;
use crate::engine::step::{Shown, State, Step};
use crate::engine::tasks;

/// What an atomic holds, widened. `None` until a step has copied the first value in.
#[derive(Default, Hash)]
struct Value {
    number: Option<i128>,
}

impl State for Value {}

#[track_caller]
fn step(verb: &'static str, ordering: Ordering) -> Step {
    let weak_ordering = match ordering {
        Ordering::Relaxed => Some("Relaxed"),
        Ordering::Acquire => Some("Acquire"),
        Ordering::Release => Some("Release"),
        Ordering::AcqRel => Some("AcqRel"),
        _ => None,
    };
    Step { weak_ordering, ..Step::here(verb) }
}

/// Panics at the orderings at which std does.
#[track_caller]
fn check_load(ordering: Ordering) {
    assert!(
        !matches!(ordering, Ordering::Release | Ordering::AcqRel),
        "a load cannot be {ordering:?}"
    );
}

#[track_caller]
fn check_store(ordering: Ordering) {
    assert!(
        !matches!(ordering, Ordering::Acquire | Ordering::AcqRel),
        "a store cannot be {ordering:?}"
    );
}

/// What all atomics have. Each has `read_write`, which takes one step, and `only_write`.
macro_rules! operations {
    ($name:ident, $value:ty) => {
        /// Reads the value.
        #[track_caller]
        pub fn load(&self, order: Ordering) -> $value {
            check_load(order);
            self.read_write(step("loads", order), |_| None)
        }

        /// Writes a value.
        #[track_caller]
        pub fn store(&self, val: $value, order: Ordering) {
            check_store(order);
            self.only_write(step("stores to", order), val);
        }

        /// Writes a value, and gives the one before.
        #[track_caller]
        pub fn swap(&self, val: $value, order: Ordering) -> $value {
            self.read_write(step("swaps", order), |_| Some(val))
        }

        /// Writes `new` if the value is `current`, and gives the one before either way.
        #[track_caller]
        pub fn compare_exchange(
            &self,
            current: $value,
            new: $value,
            success: Ordering,
            failure: Ordering,
        ) -> Result<$value, $value> {
            check_load(failure);
            let weaker = if success == Ordering::SeqCst { failure } else { success };
            let step = step("compares and exchanges", weaker);
            let before = self.read_write(step, |before| (before == current).then_some(new));
            if before == current { Ok(before) } else { Err(before) }
        }

        /// As [`compare_exchange`](Self::compare_exchange), but it may fail for no reason.
        #[track_caller]
        pub fn compare_exchange_weak(
            &self,
            current: $value,
            new: $value,
            success: Ordering,
            failure: Ordering,
        ) -> Result<$value, $value> {
            if tasks::spuriously(std::panic::Location::caller()) {
                check_load(failure);
                return Err(self.read_write(step("fails spuriously on", failure), |_| None));
            }
            self.compare_exchange(current, new, success, failure)
        }

        /// Replaces the value with what `f` makes of it, unless that is `None`.
        #[track_caller]
        pub fn fetch_update<F>(
            &self,
            set_order: Ordering,
            fetch_order: Ordering,
            mut f: F,
        ) -> Result<$value, $value>
        where
            F: FnMut($value) -> Option<$value>,
        {
            let mut before = self.load(fetch_order);
            while let Some(new) = f(before) {
                match self.compare_exchange(before, new, set_order, fetch_order) {
                    Ok(_) => return Ok(before),
                    Err(other) => before = other,
                }
            }
            Err(before)
        }

        /// The same as [`fetch_update`](Self::fetch_update).
        #[track_caller]
        pub fn try_update(
            &self,
            set_order: Ordering,
            fetch_order: Ordering,
            f: impl FnMut($value) -> Option<$value>,
        ) -> Result<$value, $value> {
            self.fetch_update(set_order, fetch_order, f)
        }

        /// Replaces the value with what `f` makes of it, and gives the one before.
        #[track_caller]
        pub fn update(
            &self,
            set_order: Ordering,
            fetch_order: Ordering,
            mut f: impl FnMut($value) -> $value,
        ) -> $value {
            let (Ok(before) | Err(before)) =
                self.fetch_update(set_order, fetch_order, |value| Some(f(value)));
            before
        }

        /// As [`compare_exchange`](Self::compare_exchange), with one ordering.
        #[deprecated = "use `compare_exchange`"]
        #[track_caller]
        pub fn compare_and_swap(&self, current: $value, new: $value, order: Ordering) -> $value {
            let step = step("compares and exchanges", order);
            self.read_write(step, |before| (before == current).then_some(new))
        }

        /// Makes the verdict inconclusive, since a model cannot see what a raw pointer does.
        #[track_caller]
        pub fn as_ptr(&self) -> *mut $value {
            real_use::refuse(concat!(stringify!($name), "::as_ptr"))
        }

        /// Makes the verdict inconclusive, since a model's atomic is more than its value.
        ///
        /// # Safety
        ///
        /// It asks for nothing, and is `unsafe` because std's is.
        #[track_caller]
        pub unsafe fn from_ptr<'a>(_ptr: *mut $value) -> &'a Self {
            real_use::refuse(concat!(stringify!($name), "::from_ptr"))
        }

        /// Gives the value up.
        #[track_caller]
        pub fn into_inner(mut self) -> $value {
            *self.get_mut()
        }
    };
}

/// Operations that combine the value with another.
macro_rules! fetch {
    ($value:ty: $($name:ident $verb:literal $combine:expr;)*) => {$(
        /// Combines the value with `val`, and gives the one before.
        #[track_caller]
        pub fn $name(&self, val: $value, order: Ordering) -> $value {
            let combine: fn($value, $value) -> $value = $combine;
            self.read_write(step($verb, order), |before| Some(combine(before, val)))
        }
    )*};
}

macro_rules! atomic {
    ($name:ident, $value:ty, $narrow:expr, $show:expr) => {
        #[doc = concat!("Like [`std::sync::atomic::", stringify!($name), "`].")]
        pub struct $name {
            object: Object<Value>,
            first: $value,
        }

        impl $name {
            /// One with this value.
            #[track_caller]
            #[must_use]
            pub const fn new(v: $value) -> Self {
                Self { object: Object::lazy(stringify!($name)), first: v }
            }

            /// The value, for the only owner.
            #[track_caller]
            pub fn get_mut(&mut self) -> &mut $value {
                if let Some(Some(last)) =
                    self.object.reset(Step::here("opens"), |value| value.number)
                {
                    self.first = $narrow(last);
                }
                &mut self.first
            }

            fn read_write(
                &self,
                step: Step,
                change: impl FnOnce($value) -> Option<$value>,
            ) -> $value {
                self.object.step(step, |value, turn| {
                    let before = value.number.map_or(self.first, $narrow);
                    value.number = Some(change(before).unwrap_or(before) as i128);
                    turn.show($show(before));
                    before
                })
            }

            fn only_write(&self, step: Step, new: $value) {
                self.object.step(step, |value, turn| {
                    value.number = Some(new as i128);
                    turn.show($show(new));
                });
            }

            operations!($name, $value);
            fetch! { $value:
                fetch_and "ands" |a, b| a & b;
                fetch_nand "nands" |a, b| !(a & b);
                fetch_or "ors" |a, b| a | b;
                fetch_xor "xors" |a, b| a ^ b;
            }
        }

        impl Default for $name {
            #[track_caller]
            fn default() -> Self {
                Self::new(<$value>::default())
            }
        }

        impl From<$value> for $name {
            #[track_caller]
            fn from(value: $value) -> Self {
                Self::new(value)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

macro_rules! integers {
    ($($name:ident $value:ty,)*) => {$(
        atomic!($name, $value, |wide: i128| wide as $value, |number: $value| Shown::Number(number as i128));

        impl $name {
            fetch! { $value:
                fetch_add "adds to" <$value>::wrapping_add;
                fetch_sub "subtracts from" <$value>::wrapping_sub;
                fetch_max "raises" Ord::max;
                fetch_min "lowers" Ord::min;
            }
        }
    )*};
}

atomic!(AtomicBool, bool, |wide: i128| wide != 0, |flag: bool| Shown::Word(if flag {
    "true"
} else {
    "false"
}));

impl AtomicBool {
    /// Inverts the value, and gives the one before.
    #[track_caller]
    pub fn fetch_not(&self, order: Ordering) -> bool {
        self.fetch_xor(true, order)
    }
}

integers! {
    AtomicI8 i8, AtomicI16 i16, AtomicI32 i32, AtomicI64 i64, AtomicIsize isize,
    AtomicU8 u8, AtomicU16 u16, AtomicU32 u32, AtomicU64 u64, AtomicUsize usize,
}

macro_rules! initial_values {
    ($($constant:ident: $name:ident = $value:literal,)*) => {$(
        #[doc = concat!("The same as `", stringify!($name), "::new(", $value, ")`.")]
        #[deprecated = "use `new`"]
        #[allow(clippy::declare_interior_mutable_const, reason = "std's is a constant")]
        pub const $constant: $name = $name::new($value);
    )*};
}

initial_values! {
    ATOMIC_BOOL_INIT: AtomicBool = false,
    ATOMIC_ISIZE_INIT: AtomicIsize = 0,
    ATOMIC_USIZE_INIT: AtomicUsize = 0,
}

/// The same as [`hint::spin_loop`](crate::hint::spin_loop).
#[deprecated = "use `hint::spin_loop`"]
#[track_caller]
pub fn spin_loop_hint() {
    crate::hint::spin_loop();
}

/// Like [`std::sync::atomic::AtomicPtr`]. What it points to must not change once it is stored.
pub struct AtomicPtr<T> {
    object: Object<Pointer>,
    first: std::sync::atomic::AtomicPtr<T>,
}

/// An address differs from run to run, so the stamp of whoever stored it stands for it.
#[derive(Clone, Copy, Default)]
struct Pointer {
    /// `None` while it is the first.
    address: Option<usize>,
    stamp: u128,
}

impl Hash for Pointer {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.stamp.hash(state);
    }
}

impl State for Pointer {}

/// Operations that combine a pointer with a number.
macro_rules! pointer_arithmetic {
    ($($name:ident $verb:literal $combine:expr;)*) => {$(
        /// Combines the pointer with `val`, and gives the one before.
        #[track_caller]
        pub fn $name(&self, val: usize, order: Ordering) -> *mut T {
            let combine: fn(*mut T, usize) -> *mut T = $combine;
            self.read_write(step($verb, order), |before| Some(combine(before, val)))
        }
    )*};
}

impl<T> AtomicPtr<T> {
    /// One with this pointer.
    #[track_caller]
    pub const fn new(p: *mut T) -> Self {
        Self { object: Object::lazy("AtomicPtr"), first: std::sync::atomic::AtomicPtr::new(p) }
    }

    /// The pointer, for the only owner.
    #[track_caller]
    pub fn get_mut(&mut self) -> &mut *mut T {
        if let Some(last) = self.object.reset(Step::here("opens"), |pointer| *pointer) {
            *self.first.get_mut() = self.resolve(last);
        }
        self.first.get_mut()
    }

    fn resolve(&self, pointer: Pointer) -> *mut T {
        pointer.address.map_or(self.first.load(Ordering::Relaxed), ptr::with_exposed_provenance_mut)
    }

    fn read_write(&self, step: Step, change: impl FnOnce(*mut T) -> Option<*mut T>) -> *mut T {
        let before = self.object.step(step, |pointer, turn| {
            let before = *pointer;
            if let Some(new) = change(self.resolve(before)) {
                let stamp = crate::engine::fingerprint(&(turn.stamp(), before.stamp));
                *pointer = Pointer { address: Some(new.expose_provenance()), stamp };
            }
            before
        });
        self.resolve(before)
    }

    fn only_write(&self, step: Step, new: *mut T) {
        self.read_write(step, |_| Some(new));
    }

    operations!(AtomicPtr, *mut T);

    pointer_arithmetic! {
        fetch_ptr_add "adds to" <*mut T>::wrapping_add;
        fetch_ptr_sub "subtracts from" <*mut T>::wrapping_sub;
        fetch_byte_add "adds to" <*mut T>::wrapping_byte_add;
        fetch_byte_sub "subtracts from" <*mut T>::wrapping_byte_sub;
        fetch_and "ands" |pointer, bits| pointer.map_addr(|address| address & bits);
        fetch_or "ors" |pointer, bits| pointer.map_addr(|address| address | bits);
        fetch_xor "xors" |pointer, bits| pointer.map_addr(|address| address ^ bits);
    }
}

impl<T> Default for AtomicPtr<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(ptr::null_mut())
    }
}

impl<T> From<*mut T> for AtomicPtr<T> {
    #[track_caller]
    fn from(pointer: *mut T) -> Self {
        Self::new(pointer)
    }
}

impl<T> fmt::Debug for AtomicPtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AtomicPtr").finish_non_exhaustive()
    }
}

impl<T> fmt::Pointer for AtomicPtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(&self.load(Ordering::SeqCst), f)
    }
}
