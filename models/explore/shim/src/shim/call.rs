//! A system call of the program's that has been trapped.

use linux_raw_sys::general::{__NR_recvfrom, __NR_sendto, __NR_write};

use super::dispatch;
use super::errno::Result;
use super::pointers::Argument;

#[derive(Clone, Copy)]
pub struct Call {
    number: u32,
    arguments: [usize; 6],
    /// Where the program made it.
    pub site: u64,
}

impl Call {
    /// # Safety
    ///
    /// It must be sound to make this system call for as long as the result is used.
    pub unsafe fn new(number: u32, arguments: [usize; 6], site: u64) -> Self {
        Self { number, arguments, site }
    }

    pub fn number(self) -> u32 {
        self.number
    }

    /// Passes it to the kernel as it is.
    pub fn forward(self) -> Result {
        // SAFETY: the caller of `new` vouched for it.
        unsafe { dispatch::raw(self.number, self.arguments) }
    }

    /// The same call on what is left of its buffer after `done` bytes, if it has one buffer and any
    /// of that is left.
    pub fn rest(mut self, done: usize) -> Option<Self> {
        let [_, buffer, length, ..] = &mut self.arguments;
        if ![__NR_write, __NR_sendto, __NR_recvfrom].contains(&self.number) || done >= *length {
            return None;
        }
        (*buffer, *length) = (*buffer + done, *length - done);
        Some(self)
    }
}

/// A function that takes a [`Call`] and then its first few arguments, whose types are `A`.
pub trait Handler<A, R> {
    /// # Safety
    ///
    /// `A` must be the types that Linux gives those arguments.
    unsafe fn apply(self, call: Call) -> R;
}

macro_rules! handlers {
    ($(($($type:ident),*))*) => {$(
        impl<F: Fn(Call, $($type),*) -> R, R, $($type: Argument),*> Handler<($($type,)*), R> for F {
            unsafe fn apply(self, call: Call) -> R {
                let mut registers = call.arguments.into_iter();
                let next = &mut || registers.next().expect("a call has six arguments");
                // SAFETY: the program vouches for the addresses, and the caller for their types.
                unsafe { self(call, $($type::take(next)),*) }
            }
        }
    )*};
}

handlers!((A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(A, B, C, D, E, G));

#[cfg(test)]
#[test]
fn the_rest_of_a_call_stays_inside_its_buffer() {
    // SAFETY: neither call is made.
    let [write, writev] = [__NR_write, linux_raw_sys::general::__NR_writev]
        .map(|number| unsafe { Call::new(number, [1, 100, 10, 0, 0, 0], 0) });
    assert_eq!(write.rest(4).map(|rest| rest.arguments), Some([1, 104, 6, 0, 0, 0]));
    assert!(write.rest(10).is_none() && writev.rest(4).is_none());
}
