//! Opening a file, which waits if that is a FIFO whose other end is not open.
//!
//! Each file is opened with `O_NONBLOCK`, which is then taken off. Asking for its kind first would cost
//! a call that the sandbox has to answer.

use super::*;

pub fn creat(call: Call, path: Path) -> Result {
    openat(call, AT_FDCWD, path, CREAT_FLAGS)
}

pub fn open(call: Call, path: Path, flags: u32) -> Result {
    openat(call, AT_FDCWD, path, flags)
}

pub fn openat(call: Call, folder: i32, path: Path, flags: u32) -> Result {
    let never_waits = flags & (O_NONBLOCK | O_PATH | O_DIRECTORY | O_RDWR) != 0;
    let fd = if never_waits { call.forward() } else { open_and_wait(call, folder, path, flags) }?;
    if processors::is_quota(path) {
        sys::close(fd as i32);
        return Err(Errno::ENOENT);
    }
    random::note_opened(fd as i32);
    Ok(fd)
}

fn open_and_wait(call: Call, folder: i32, path: Path, flags: u32) -> Result {
    let fd = match call.without_waiting().forward().map(|fd| fd as i32) {
        Ok(fd) if flags & O_WRONLY == 0 && sys::is_pipe(fd) && sys::is_fifo(fd) => {
            io::until_possible(call, fd, meet_writer).inspect_err(|_| sys::close(fd))?;
            fd
        }
        Ok(fd) => fd,
        Err(Errno::ENXIO) => {
            // It holds the FIFO and the descriptor's number, as the blocked call does on Linux.
            let fd = sys::locate(folder, path)?;
            let met = match sys::is_fifo(fd) {
                true => io::until_possible(call, fd, meet_reader),
                false => Err(Errno::ENXIO),
            };
            met.inspect_err(|_| sys::close(fd))?;
            if flags & O_CLOEXEC != 0 {
                sys::close_on_exec(fd);
            }
            fd
        }
        // Another process has a lease on the file, which it has now been told to give up.
        Err(Errno::EAGAIN) => return call.forward(),
        Err(error) => return Err(error),
    };
    sys::set_status_flags(fd, flags);
    Ok(fd as usize)
}

fn meet_writer(_: Call, fd: i32) -> Result {
    if sys::has_had_writer(fd) { Ok(0) } else { Err(Errno::EAGAIN) }
}

fn meet_reader(_: Call, fd: i32) -> Result {
    let reopened = sys::reopen(fd, O_WRONLY | O_NONBLOCK);
    reopened.map_err(|error| if error == Errno::ENXIO { Errno::EAGAIN } else { error })
}
