//! The atomic of 128 bits that stable Rust lacks. A program gets one from `cmpxchg16b`, or from nightly.
//!
//! It has to be really atomic, since the child of a fork runs free. Every operation is sequentially
//! consistent.

use core::arch::asm;
use core::cell::UnsafeCell;
use core::sync::atomic::Ordering;

#[repr(C, align(16))]
pub struct AtomicU128(UnsafeCell<u128>);

macro_rules! updates {
    ($($name:ident: $operate:expr,)*) => {$(
        pub fn $name(&self, value: u128, order: Ordering) -> u128 {
            let mut old = 0;
            while let Err(seen) = self.compare_exchange(old, $operate(old, value), order, order) {
                old = seen;
            }
            old
        }
    )*};
}

impl AtomicU128 {
    pub fn as_ptr(&self) -> *mut u128 {
        self.0.get()
    }

    pub fn compare_exchange(
        &self,
        old: u128,
        new: u128,
        _: Ordering,
        _: Ordering,
    ) -> Result<u128, u128> {
        let (mut low, mut high) = (old as u64, (old >> 64) as u64);
        // SAFETY: the object is aligned, and `rbx`, which the compiler keeps for itself, is put back.
        unsafe {
            asm!(
                "xchg rsi, rbx",
                "lock cmpxchg16b [rdi]",
                "mov rbx, rsi",
                in("rdi") self.as_ptr(),
                inout("rsi") new as u64 => _,
                in("rcx") (new >> 64) as u64,
                inout("rax") low,
                inout("rdx") high,
                options(nostack),
            );
        }
        let seen = u128::from(high) << 64 | u128::from(low);
        if seen == old { Ok(seen) } else { Err(seen) }
    }

    pub fn load(&self, order: Ordering) -> u128 {
        self.compare_exchange(0, 0, order, order).unwrap_or_else(|seen| seen)
    }

    pub fn store(&self, value: u128, order: Ordering) {
        self.swap(value, order);
    }

    updates! {
        swap: |_, value| value,
        fetch_add: u128::wrapping_add,
        fetch_sub: u128::wrapping_sub,
        fetch_and: |old, value| old & value,
        fetch_or: |old, value| old | value,
        fetch_xor: |old, value| old ^ value,
        fetch_nand: |old: u128, value: u128| !(old & value),
    }
}

#[cfg(test)]
#[test]
fn both_halves_take_part() {
    use Ordering::SeqCst;
    let (atomic, high) = (AtomicU128(UnsafeCell::new(u64::MAX.into())), 1 << 64);
    assert_eq!((atomic.fetch_add(1, SeqCst), atomic.load(SeqCst)), (high - 1, high));
    assert_eq!(atomic.compare_exchange(0, 7, SeqCst, SeqCst), Err(high));
    assert_eq!(atomic.compare_exchange(high, 2 * high + 7, SeqCst, SeqCst), Ok(high));
    assert_eq!(atomic.load(SeqCst), 2 * high + 7);
}
