//! A primitive's handle to its state, which the engine keeps for one execution.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::hash::Hash;
use std::marker::PhantomData;
use std::panic::Location;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use curfew_schedule::Format;

use super::fingerprint::fingerprint;
use super::guard::{foreign, real_use};
use super::step::{Label, Site, State, Step};
use super::steps::{self, ObjectNumber, StepContext};
use super::tasks::with_session;
use super::world::objects::AnyState;
use super::{session, statics};

/// No step has been taken on it. A `static` stays so, because all the tests of a process share it.
const UNUSED: u64 = 0xc0f3_57a7_1c0b_1ec7;
/// It is the same object wherever it is used in one execution.
const GLOBAL: u64 = UNUSED + 1;
/// It was made outside a model, and its state was lost.
const OUTSIDE: u64 = 0;
const NUMBER_BITS: u32 = 24;

pub(crate) struct Object<S> {
    label: Label,
    /// One of the constants, or an execution's serial number with the object's number in it.
    place: AtomicU64,
    state: PhantomData<fn() -> S>,
}

impl<S: State + Default> Object<S> {
    /// An object that the engine first hears of at a step. It begins with the default state.
    #[track_caller]
    pub const fn lazy(what: &'static str) -> Self {
        Self::with_place(what, Location::caller(), UNUSED)
    }

    /// For a `static` of this crate's own.
    pub const fn global(what: &'static str) -> Self {
        Self::with_place(what, Location::caller(), GLOBAL)
    }

    /// An object that the calling thread makes now.
    pub fn new(what: &'static str, origin: Site, state: S) -> Self {
        if !session::is_attached() {
            return Self::with_place(what, origin, OUTSIDE);
        }
        let place = steps::add_object(Some((Label { what, origin }, Box::new(state))));
        Self::with_place(what, origin, encode(place))
    }

    const fn with_place(what: &'static str, origin: Site, place: u64) -> Self {
        Self { label: Label { what, origin }, place: AtomicU64::new(place), state: PhantomData }
    }

    /// Another handle to an object from [`new`](Self::new).
    pub fn share(&self) -> Self {
        Self::with_place(self.label.what, self.label.origin, self.place.load(Ordering::Relaxed))
    }

    /// Lets [`stored_at`](Self::stored_at) find an object from [`new`](Self::new).
    pub fn store_at(&self, address: usize) {
        if self.is_in_this_execution() {
            let handle = (self.label.origin, self.place.load(Ordering::Relaxed));
            session::with(|session| session.world().objects.stored.insert(address, handle));
        }
    }

    /// The object that this execution stored at `address`. With none, it was made outside.
    pub fn stored_at(what: &'static str, address: usize) -> Self {
        let stored = session::try_with(|session| {
            session.world_if_any()?.objects.stored.get(&address).copied()
        });
        let (origin, place) = stored.flatten().unwrap_or((Location::caller(), OUTSIDE));
        Self::with_place(what, origin, place)
    }

    pub fn origin(&self) -> Site {
        self.label.origin
    }

    /// Takes a step that is always possible. The thread learns what `apply` returns.
    pub fn step<R: Hash>(
        &self,
        step: Step,
        apply: impl FnOnce(&mut S, &mut StepContext<'_>) -> R,
    ) -> R {
        steps::on_primitive(self.number(), step, None, apply)
    }

    /// Takes a step once `is_ready` holds of the state and the id of the calling thread.
    pub fn step_when<R: Hash>(
        &self,
        step: Step,
        is_ready: fn(&S, u64) -> bool,
        apply: impl FnOnce(&mut S, &mut StepContext<'_>) -> R,
    ) -> R {
        let me =
            with_session(self.label.what, |session, task| session.world().tasks[task].thread());
        let guard = move |state: &dyn AnyState| is_ready(state.downcast_ref(), me);
        steps::on_primitive(self.number(), step, Some(Box::new(guard)), apply)
    }

    /// Whether the calling thread's execution has the object. If not, a destructor or a count has
    /// nothing to tell it. A foreign thread that a model created is reported.
    pub fn is_in_this_execution(&self) -> bool {
        let place = self.place.load(Ordering::Relaxed);
        if place == OUTSIDE || place == UNUSED {
            return false;
        }
        let serial = session::try_with(|session| session.serial);
        if serial.is_none() {
            foreign::report_use_if_descendant(self.label.what);
        }
        serial == Some(place >> NUMBER_BITS)
    }

    /// For the only owner: takes a last step, and starts afresh. It does so on an unused object too,
    /// since only a step may tell a thread whether others have used it.
    pub fn reset<R: Hash>(&mut self, step: Step, read: impl FnOnce(&mut S) -> R) -> Option<R> {
        let is_unused = *self.place.get_mut() == UNUSED && session::is_attached();
        if is_unused {
            session::with(|session| session.outdate(Format::Two));
        }
        let last = (is_unused || self.is_in_this_execution())
            .then(|| self.step(step, |state, _| read(state)));
        *self.place.get_mut() = UNUSED;
        last
    }

    /// Where the value at `own` is in this execution. A `static` has a fresh copy in each.
    ///
    /// # Safety
    ///
    /// `own` is valid, and lies in the same primitive as this handle.
    pub unsafe fn value<T: ?Sized>(&self, own: *mut T) -> *mut T {
        if !self.is_static() {
            return own;
        }
        // SAFETY: nothing ever writes to the value of a `static`.
        let layout = Layout::for_value(unsafe { &*own });
        if layout.size() == 0 {
            return own;
        }
        let copy = || {
            // SAFETY: the size is not zero. The compiler made the value, so it owns nothing that a
            // copy would own twice. The copy is never freed, since a `&'static` may point into it.
            unsafe {
                let copy = alloc::alloc(layout);
                if copy.is_null() {
                    alloc::handle_alloc_error(layout);
                }
                ptr::copy_nonoverlapping(own.cast::<u8>(), copy, layout.size());
                copy.expose_provenance()
            }
        };
        let address = with_session(self.label.what, |session, _| {
            *session.world().objects.copies.entry(own.addr()).or_insert_with(copy)
        });
        let mut moved = own;
        // SAFETY: any pointer begins with its address, and this leaves a length or a vtable as it is.
        unsafe {
            (&raw mut moved).cast::<*mut u8>().write(ptr::with_exposed_provenance_mut(address))
        };
        moved
    }

    fn address(&self) -> usize {
        self.place.as_ptr().addr()
    }

    fn is_static(&self) -> bool {
        match self.place.load(Ordering::Relaxed) {
            GLOBAL => true,
            UNUSED => statics::file_has(self.address(), UNUSED),
            _ => false,
        }
    }

    /// Its number in this execution, which is given to it now if need be.
    fn number(&self) -> usize {
        let (place, is_static) = (self.place.load(Ordering::Relaxed), self.is_static());
        let (carrier, found) = with_session(self.label.what, |session, _| {
            let (serial, objects) = (session.serial, &mut session.world().objects);
            let fresh = || Box::new(S::default());
            let found = if let Some(number) = objects.statics.get(&self.address()) {
                Found::Known(*number)
            } else if is_static {
                let id = fingerprint(&self.address()) as u64;
                let number = objects.add_named(id, Some((self.label, fresh())));
                objects.statics.insert(self.address(), number);
                Found::Added(number)
            } else if place == UNUSED {
                let number = objects.add_by_place(self.label, fresh());
                let claimed = encode(ObjectNumber { serial, number });
                // Two tests may both have captured it.
                match self.place.compare_exchange(
                    place,
                    claimed,
                    Ordering::Relaxed,
                    Ordering::Relaxed,
                ) {
                    Ok(_) => Found::Added(number),
                    Err(_) => Found::Stale,
                }
            } else if place >> NUMBER_BITS == serial {
                Found::Known((place & ((1 << NUMBER_BITS) - 1)) as usize)
            } else {
                Found::Stale
            };
            (session.carrier, found)
        });
        match found {
            Found::Known(number) => number,
            Found::Added(number) => {
                carrier.add_object();
                number
            }
            Found::Stale => real_use::give_up(format!(
                "it uses the {} made at {}, which outlives one execution and so would not start \
                 the next afresh; make it inside the model, or keep it in a plain `static` or a \
                 curfew_sim::sync::LazyLock",
                self.label.what, self.label.origin
            )),
        }
    }
}

enum Found {
    Known(usize),
    Added(usize),
    Stale,
}

fn encode(place: ObjectNumber) -> u64 {
    place.serial << NUMBER_BITS | place.number as u64
}
