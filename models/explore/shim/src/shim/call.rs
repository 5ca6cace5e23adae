//! A system call of the program's that has been trapped.

use core::ptr;

use linux_raw_sys::general::*;
use linux_raw_sys::net::msghdr;

use super::dispatch;
use super::errno::Result;
use super::linux::CREAT_FLAGS;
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

    /// The same call on another descriptor. It must be one that reads, writes, accepts or locks.
    pub fn on(mut self, fd: i32) -> Self {
        let files = [__NR_read, __NR_readv, __NR_write, __NR_writev, __NR_accept, __NR_accept4];
        let sockets = [__NR_sendto, __NR_sendmsg, __NR_recvfrom, __NR_recvmsg];
        let locks = [__NR_flock, __NR_fcntl];
        assert!([&files[..], &sockets, &locks].iter().any(|calls| calls.contains(&self.number)));
        self.arguments[0] = fd as usize;
        self
    }

    /// The same call from one descriptor to another, for so many bytes.
    pub fn between(mut self, [from, to]: [i32; 2], length: usize) -> Self {
        let places = match self.number {
            __NR_splice => [0, 2, 4],
            __NR_tee => [0, 1, 2],
            __NR_sendfile => [1, 0, 3],
            _ => unreachable!("the call has no two descriptors"),
        };
        for (place, value) in places.into_iter().zip([from as usize, to as usize, length]) {
            self.arguments[place] = value;
        }
        self
    }

    /// The form of a call that opens or locks which fails where this one would wait.
    pub fn without_waiting(mut self) -> Self {
        let [_, second, third, ..] = &mut self.arguments;
        match self.number {
            __NR_creat => {
                (*second, *third) = ((CREAT_FLAGS | O_NONBLOCK) as usize, *second);
                self.number = __NR_open;
            }
            __NR_open => *second |= O_NONBLOCK as usize,
            __NR_openat => *third |= O_NONBLOCK as usize,
            __NR_flock => *second |= LOCK_NB as usize,
            __NR_fcntl if *second as u32 == F_SETLKW => *second = F_SETLK as usize,
            __NR_fcntl if *second as u32 == F_OFD_SETLKW => *second = F_OFD_SETLK as usize,
            _ => unreachable!("the call has no such form"),
        }
        self
    }

    /// The address and the length of each buffer of a call that reads or writes.
    fn buffers(self) -> impl Iterator<Item = (usize, usize)> {
        let [_, data, third, ..] = self.arguments;
        let (single, vectors, count) = match self.number {
            __NR_read | __NR_write | __NR_pwrite64 | __NR_sendto | __NR_recvfrom => {
                (Some((data, third)), ptr::null(), 0)
            }
            __NR_readv | __NR_writev => (None, ptr::with_exposed_provenance::<iovec>(data), third),
            __NR_sendmsg | __NR_recvmsg => {
                let header = ptr::with_exposed_provenance::<msghdr>(data);
                // SAFETY: the caller of `new` vouched for the call's header.
                let header = unsafe { header.read_unaligned() };
                (None, header.msg_iov.cast_const().cast(), header.msg_iovlen)
            }
            _ => (None, ptr::null(), 0),
        };
        // Linux rejects a longer list unread.
        let count = if count <= UIO_MAXIOV as usize { count } else { 0 };
        single.into_iter().chain((0..count).map(move |index| {
            // SAFETY: the caller of `new` vouched for the call's list of buffers.
            let iovec { iov_base, iov_len } = unsafe { vectors.add(index).read_unaligned() };
            (iov_base.expose_provenance(), iov_len as usize)
        }))
    }

    /// The call that goes on after the first `done` bytes, up to the end of the buffer that the next
    /// byte is in. There is none after the last byte, nor for a call that never has to be whole.
    pub fn rest(self, mut done: usize) -> Option<Self> {
        let [fd, _, third, fourth, fifth, sixth] = self.arguments;
        let (number, [fourth, fifth, sixth]) = match self.number {
            __NR_write | __NR_sendto | __NR_recvfrom => (self.number, [fourth, fifth, sixth]),
            __NR_pwrite64 => (self.number, [fourth + done, 0, 0]),
            __NR_writev => (__NR_write, [0; 3]),
            __NR_sendmsg => (__NR_sendto, [third, 0, 0]),
            __NR_recvmsg => (__NR_recvfrom, [third, 0, 0]),
            _ => return None,
        };
        self.buffers().find_map(|(start, length)| {
            let skip = done;
            done = done.saturating_sub(length);
            let arguments = || [fd, start + skip, length - skip, fourth, fifth, sixth];
            (skip < length).then(|| Self { number, arguments: arguments(), ..self })
        })
    }

    /// How many bytes its buffers have.
    pub fn length(self) -> usize {
        self.buffers().fold(0, |sum, (_, length)| sum.saturating_add(length))
    }

    /// Where in its file it writes, unless that is at the file's own position.
    pub fn offset(self) -> Option<usize> {
        (self.number == __NR_pwrite64).then_some(self.arguments[3])
    }

    /// The same write of one buffer, for no more than so many bytes.
    pub fn at_most(mut self, length: usize) -> Self {
        assert!(matches!(self.number, __NR_write | __NR_pwrite64));
        self.arguments[2] = self.arguments[2].min(length);
        self
    }

    /// Replaces the first `count` bytes that a `read` or a `readv` has read.
    pub fn replace_input(self, count: usize, mut next_byte: impl FnMut() -> u8) {
        assert!(matches!(self.number, __NR_read | __NR_readv));
        for address in self.buffers().flat_map(|(start, length)| start..start + length).take(count)
        {
            // SAFETY: the caller of `new` vouched that the call may write its buffers.
            unsafe { ptr::with_exposed_provenance_mut::<u8>(address).write(next_byte()) };
        }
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
    let buffer = |at, iov_len| iovec { iov_base: ptr::without_provenance_mut(at), iov_len };
    let buffers = [buffer(100, 4), buffer(200, 0), buffer(300, 6)];
    let list = buffers.as_ptr().expose_provenance();
    let rest = |number, data, length, done| {
        // SAFETY: the call is not made, and only the list is read.
        let rest = unsafe { Call::new(number, [1, data, length, 0, 0, 0], 0) }.rest(done)?;
        Some((rest.number, rest.arguments[1], rest.arguments[2]))
    };
    let left = |at, length| Some((__NR_write, at, length));
    assert_eq!([4, 10].map(|done| rest(__NR_write, 100, 10, done)), [left(104, 6), None]);
    let rests = [3, 4, 9, 10].map(|done| rest(__NR_writev, list, 3, done));
    assert_eq!(rests, [left(103, 1), left(300, 6), left(305, 1), None]);
    assert_eq!(rest(__NR_read, 100, 10, 4), None);
}
