//! Raw pointers, pinning and uninitialised values.
//!
//! A raw pointer has no room for the counts, so the execution keeps them under its address.
#![allow(unsafe_code)]

use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::pin::Pin;
use std::sync;

use super::{Arc, Strong, Weak, WeakCount};
use crate::engine::object::Object;

impl<T> Arc<T> {
    /// Shares `data`, which will never move.
    #[track_caller]
    pub fn pin(data: T) -> Pin<Self> {
        // SAFETY: the value stays in std's allocation, and a `Pin` offers no way to move it out.
        unsafe { Pin::new_unchecked(Self::new(data)) }
    }

    /// Room for a value.
    #[track_caller]
    #[must_use]
    pub fn new_uninit() -> Arc<MaybeUninit<T>> {
        Arc::counting(sync::Arc::new_uninit())
    }

    /// Room for a value, filled with zeroes.
    #[track_caller]
    #[must_use]
    pub fn new_zeroed() -> Arc<MaybeUninit<T>> {
        Arc::counting(sync::Arc::new_zeroed())
    }
}

impl<T> Arc<[T]> {
    /// Room for `len` values.
    #[track_caller]
    #[must_use]
    pub fn new_uninit_slice(len: usize) -> Arc<[MaybeUninit<T>]> {
        Arc::counting(sync::Arc::new_uninit_slice(len))
    }

    /// Room for `len` values, filled with zeroes.
    #[track_caller]
    #[must_use]
    pub fn new_zeroed_slice(len: usize) -> Arc<[MaybeUninit<T>]> {
        Arc::counting(sync::Arc::new_zeroed_slice(len))
    }
}

impl<T> Arc<MaybeUninit<T>> {
    /// The same pointer, to the value.
    ///
    /// # Safety
    ///
    /// The value is initialised.
    #[must_use]
    pub unsafe fn assume_init(self) -> Arc<T> {
        // SAFETY: the caller promises it.
        self.count.with(unsafe { self.value.assume_init() })
    }
}

impl<T> Arc<[MaybeUninit<T>]> {
    /// The same pointer, to the values.
    ///
    /// # Safety
    ///
    /// All of them are initialised.
    #[must_use]
    pub unsafe fn assume_init(self) -> Arc<[T]> {
        // SAFETY: the caller promises it.
        self.count.with(unsafe { self.value.assume_init() })
    }
}

impl<T: ?Sized> Arc<T> {
    /// Where the value is.
    #[must_use]
    pub fn as_ptr(this: &Self) -> *const T {
        let pointer = sync::Arc::as_ptr(&this.value);
        this.count.counts.store_at(pointer.addr());
        pointer
    }

    /// A raw pointer that keeps this one's share of the value.
    #[must_use = "the value leaks unless the pointer is turned back"]
    pub fn into_raw(this: Self) -> *const T {
        let Self { count, value } = this;
        let pointer = sync::Arc::into_raw(value);
        ManuallyDrop::new(count).counts.store_at(pointer.addr());
        pointer
    }

    /// Takes back the share that [`into_raw`](Self::into_raw) kept.
    ///
    /// # Safety
    ///
    /// As for [`std::sync::Arc::from_raw`].
    pub unsafe fn from_raw(ptr: *const T) -> Self {
        // SAFETY: the pointer is std's own, and the caller keeps std's terms.
        let value = unsafe { sync::Arc::from_raw(ptr) };
        Strong::new(Object::stored_at("Arc", ptr.addr())).with(value)
    }

    /// Adds a share for a raw pointer.
    ///
    /// # Safety
    ///
    /// As for [`std::sync::Arc::increment_strong_count`].
    #[track_caller]
    pub unsafe fn increment_strong_count(ptr: *const T) {
        // SAFETY: the pointer has a share, and keeps it.
        let borrowed = ManuallyDrop::new(unsafe { Self::from_raw(ptr) });
        mem::forget(Self::clone(&borrowed));
    }

    /// Lets go of a raw pointer's share.
    ///
    /// # Safety
    ///
    /// As for [`std::sync::Arc::decrement_strong_count`].
    pub unsafe fn decrement_strong_count(ptr: *const T) {
        // SAFETY: the caller gives the share up.
        drop(unsafe { Self::from_raw(ptr) });
    }
}

impl<T: ?Sized> Weak<T> {
    /// Where the value is, or was.
    #[must_use]
    pub fn as_ptr(&self) -> *const T {
        let pointer = self.value.as_ptr();
        if let Some(WeakCount(counts)) = &self.count {
            counts.store_at(pointer.addr());
        }
        pointer
    }

    /// A raw pointer that keeps this one's place in the weak count.
    #[must_use = "the allocation leaks unless the pointer is turned back"]
    pub fn into_raw(self) -> *const T {
        ManuallyDrop::new(self).as_ptr()
    }

    /// Takes back what [`into_raw`](Self::into_raw) kept.
    ///
    /// # Safety
    ///
    /// As for [`std::sync::Weak::from_raw`].
    pub unsafe fn from_raw(ptr: *const T) -> Self {
        // SAFETY: the pointer is std's own, and the caller keeps std's terms.
        let value = unsafe { sync::Weak::from_raw(ptr) };
        Self { count: Some(WeakCount(Object::stored_at("Arc", ptr.addr()))), value }
    }
}
