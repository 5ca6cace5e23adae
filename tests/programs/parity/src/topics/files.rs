//! Large writes to a file, which no handler cuts short, and a shared mapping.

use std::fs::{self, File};
use std::os::fd::AsRawFd;

use libc::*;

use crate::support::*;

pub fn run() {
    in_empty_folder(|| {
        let file = File::create_new("file").unwrap();
        let (fd, mut bytes) = (file.as_raw_fd(), vec![1_u8; 10_000]);
        let parts = [vector(&mut bytes); 2];
        show!(call!(SYS_writev, fd, &raw const parts, 2), call!(SYS_writev, fd, 8, -1_i32));
        show!(call!(SYS_pwrite64, fd, bytes.as_ptr(), 10_000, 15_000));
        show!(call!(SYS_pwrite64, fd, bytes.as_ptr(), 10_000, -1_i64));
        show!(call!(SYS_lseek, fd, 0, SEEK_CUR), file.metadata().unwrap().len());

        let mapped = call!(SYS_mmap, 0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        // SAFETY: the page has just been mapped.
        unsafe { (mapped as *mut u8).write(2) };
        show!(&fs::read("file").unwrap()[..2], call!(SYS_mmap, 0, 0, PROT_WRITE, MAP_SHARED, fd, 0));
    });
}
