//! std's shared pointer. Its counts are an object, so that either of two threads can be the last to
//! drop it.

mod conversions;
mod delegation;
mod raw;

use std::hash::Hash;
use std::panic::Location;
use std::{fmt, mem, sync};

use crate::engine::object::Object;
use crate::engine::step::{Shown, State, Step};

/// Like [`std::sync::Arc`].
///
/// On stable Rust only std's own pointers can be coerced to `dyn Trait` or be the type of `self`.
/// For an `Arc<dyn Trait>`, convert a `Box<dyn Trait>` with `Arc::from`.
pub struct Arc<T: ?Sized> {
    // Fields drop in this order, so the step comes first and the value is dropped right after it.
    count: Strong,
    value: sync::Arc<T>,
}

/// Like [`std::sync::Weak`].
pub struct Weak<T: ?Sized> {
    /// `None` for one that never had a value.
    count: Option<WeakCount>,
    value: sync::Weak<T>,
}

/// One of the strong references. An `Arc` that was made outside the model is not counted.
struct Strong {
    counts: Object<Counts>,
    /// The value has a destructor, which sees all that the other owners did to it.
    has_destructor: bool,
}

/// One of the weak references. With the destructor on `Weak` itself, what the value borrows would
/// have to outlive it, which std's does not ask.
struct WeakCount(Object<Counts>);

/// They are the real pointer's counts, since each changes right after its step.
#[derive(Default, Hash)]
struct Counts {
    strong: usize,
    weak: usize,
    /// The sum of the stamps of the owners that have let go, if the value has a destructor.
    stamps: u128,
}

impl State for Counts {}

impl Counts {
    /// All that a thread can find out by looking.
    fn seen(&self) -> (usize, usize, u128) {
        (self.strong, self.weak, if self.strong == 1 { self.stamps } else { 0 })
    }
}

/// Takes a step that changes the counts, and that no report need show.
fn count<R: Hash>(counts: &Object<Counts>, step: Step, change: impl FnOnce(&mut Counts) -> R) {
    if counts.is_in_this_execution() {
        counts.step(step, |counts, turn| {
            turn.show(Shown::Hidden);
            change(counts)
        });
    }
}

/// Takes a step that looks at the counts, and may change them.
#[track_caller]
fn peek(counts: &Object<Counts>, verb: &'static str, change: impl FnOnce(&mut Counts)) {
    if counts.is_in_this_execution() {
        counts.step(Step::here(verb).peek(), |counts, turn| {
            turn.show(Shown::Number(counts.strong as i128));
            let seen = counts.seen();
            change(counts);
            seen
        });
    }
}

impl Strong {
    fn new(counts: Object<Counts>) -> Self {
        Self { counts, has_destructor: false }
    }

    /// The pointer that this counts.
    fn with<T: ?Sized>(mut self, value: sync::Arc<T>) -> Arc<T> {
        self.has_destructor = mem::needs_drop::<T>();
        Arc { count: self, value }
    }
}

impl Drop for WeakCount {
    fn drop(&mut self) {
        let step = Step::in_drop("drops", self.0.origin()).release();
        count(&self.0, step, |counts| counts.weak -= 1);
    }
}

impl Drop for Strong {
    fn drop(&mut self) {
        if !self.counts.is_in_this_execution() {
            return;
        }
        let mut step = Step::in_drop("drops", self.counts.origin());
        if !self.has_destructor {
            step = step.release();
        }
        self.counts.step(step, |counts, turn| {
            counts.strong = counts.strong.saturating_sub(1);
            turn.show(Shown::Hidden);
            if !self.has_destructor {
                return None;
            }
            if counts.strong > 0 {
                counts.stamps = counts.stamps.wrapping_add(turn.stamp());
                return None;
            }
            turn.show(Shown::Word("the last"));
            Some(mem::take(&mut counts.stamps))
        });
    }
}

impl<T> Arc<T> {
    /// Shares `data`.
    #[track_caller]
    pub fn new(data: T) -> Self {
        Self::counting(sync::Arc::new(data))
    }

    /// Shares the value that `data_fn` makes, which may keep a weak pointer to itself.
    #[track_caller]
    pub fn new_cyclic<F: FnOnce(&Weak<T>) -> T>(data_fn: F) -> Self {
        let counts =
            Object::new("Arc", Location::caller(), Counts { weak: 1, ..Counts::default() });
        let value = sync::Arc::new_cyclic(|weak| {
            let weak = Weak { count: Some(WeakCount(counts.share())), value: weak.clone() };
            let data = data_fn(&weak);
            drop(weak);
            count(&counts, Step::at("makes", counts.origin()), |counts| counts.strong = 1);
            data
        });
        Strong::new(counts).with(value)
    }

    /// The value, if this is the only strong pointer to it.
    #[track_caller]
    pub fn try_unwrap(this: Self) -> Result<T, Self> {
        peek(&this.count.counts, "tries to unwrap", |counts| {
            if counts.strong == 1 {
                counts.strong = 0;
            }
        });
        let Self { count, value } = this;
        match sync::Arc::try_unwrap(value) {
            Ok(value) => {
                mem::forget(count);
                Ok(value)
            }
            Err(value) => Err(Self { count, value }),
        }
    }

    /// Lets go, and gives the value if this was the last strong pointer to it.
    #[track_caller]
    pub fn into_inner(this: Self) -> Option<T> {
        let Self { mut count, value } = this;
        // The caller will know whether it was the last, as a destructor would.
        count.has_destructor = true;
        drop(count);
        sync::Arc::into_inner(value)
    }
}

impl<T: Clone> Arc<T> {
    /// The value, or a clone if another strong pointer shares it.
    #[track_caller]
    pub fn unwrap_or_clone(this: Self) -> T {
        Self::try_unwrap(this).unwrap_or_else(|shared| T::clone(&shared))
    }
}

impl<T: ?Sized> Arc<T> {
    #[track_caller]
    fn counting(value: sync::Arc<T>) -> Self {
        let counts =
            Object::new("Arc", Location::caller(), Counts { strong: 1, ..Counts::default() });
        Strong::new(counts).with(value)
    }

    /// A weak pointer to the same value.
    #[track_caller]
    #[must_use]
    pub fn downgrade(this: &Self) -> Weak<T> {
        count(&this.count.counts, Step::here("downgrades"), |counts| counts.weak += 1);
        Weak {
            count: Some(WeakCount(this.count.counts.share())),
            value: sync::Arc::downgrade(&this.value),
        }
    }

    /// How many strong pointers there are.
    #[track_caller]
    #[must_use]
    pub fn strong_count(this: &Self) -> usize {
        peek(&this.count.counts, "counts", |_| {});
        sync::Arc::strong_count(&this.value)
    }

    /// How many weak pointers there are.
    #[track_caller]
    #[must_use]
    pub fn weak_count(this: &Self) -> usize {
        peek(&this.count.counts, "counts", |_| {});
        sync::Arc::weak_count(&this.value)
    }

    /// The value, if no other pointer shares it.
    #[track_caller]
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        peek(&this.count.counts, "tries to open", |_| {});
        sync::Arc::get_mut(&mut this.value)
    }

    /// The value, which is cloned first if any other pointer shares it.
    #[track_caller]
    pub fn make_mut(this: &mut Self) -> &mut T
    where
        T: ToOwned,
        Self: From<T::Owned>,
    {
        if Self::get_mut(this).is_none() {
            *this = Self::from(T::to_owned(this));
        }
        sync::Arc::get_mut(&mut this.value).expect("nobody else has it")
    }

    /// Whether both point to the same value.
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        sync::Arc::ptr_eq(&this.value, &other.value)
    }
}

impl<T: ?Sized> Clone for Arc<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        count(&self.count.counts, Step::here("clones"), |counts| counts.strong += 1);
        Strong::new(self.count.counts.share()).with(sync::Arc::clone(&self.value))
    }
}

impl<T> Weak<T> {
    /// One that points to nothing.
    #[must_use]
    pub const fn new() -> Self {
        Self { count: None, value: sync::Weak::new() }
    }
}

impl<T: ?Sized> Weak<T> {
    /// A strong pointer, if the value is still there.
    #[track_caller]
    #[must_use]
    pub fn upgrade(&self) -> Option<Arc<T>> {
        let WeakCount(counts) = self.count.as_ref()?;
        if counts.is_in_this_execution() {
            counts.step(Step::here("upgrades").peek(), |counts, turn| {
                let is_alive = counts.strong > 0;
                turn.show(Shown::Word(if is_alive { "ok" } else { "gone" }));
                counts.strong += usize::from(is_alive);
                is_alive
            });
        }
        let value = self.value.upgrade()?;
        Some(Strong::new(counts.share()).with(value))
    }

    /// How many strong pointers there are.
    #[track_caller]
    #[must_use]
    pub fn strong_count(&self) -> usize {
        if let Some(WeakCount(counts)) = &self.count {
            peek(counts, "counts", |_| {});
        }
        self.value.strong_count()
    }

    /// How many weak pointers there are, or 0 if the value is gone.
    #[track_caller]
    #[must_use]
    pub fn weak_count(&self) -> usize {
        if let Some(WeakCount(counts)) = &self.count {
            peek(counts, "counts", |_| {});
        }
        self.value.weak_count()
    }

    /// Whether both point to the same value.
    #[must_use]
    pub fn ptr_eq(&self, other: &Self) -> bool {
        self.value.ptr_eq(&other.value)
    }
}

impl<T: ?Sized> Clone for Weak<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        if let Some(WeakCount(counts)) = &self.count {
            count(counts, Step::here("clones"), |counts| counts.weak += 1);
        }
        let count = self.count.as_ref().map(|count| WeakCount(count.0.share()));
        Self { count, value: self.value.clone() }
    }
}

impl<T> Default for Weak<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized> fmt::Debug for Weak<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
