//! A ready-made slot 0.

use std::io;
use std::os::fd::AsFd;

use super::sys;
use crate::runtime::Runtime;

impl Runtime {
    /// Remembers the present modes of `terminal`, such as echo and line editing, and fills slot 0
    /// with a routine that puts them back before any hook runs. Call it before going raw.
    /// A job that ends in the background leaves the terminal alone.
    ///
    /// ```no_run
    /// curfew::runtime().restore_terminal_on_exit(std::io::stdin())?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// It fails if `terminal` is none, or with a [`SlotError`](crate::SlotError) inside the error.
    pub fn restore_terminal_on_exit(&self, terminal: impl AsFd) -> io::Result<()> {
        let terminal = terminal.as_fd().try_clone_to_owned()?;
        let modes = sys::terminal_modes(terminal.as_fd())?;
        let restore = move || {
            // The modes are another job's then, and touching them would stop this process.
            if !sys::is_in_background(terminal.as_fd()) {
                sys::set_terminal_modes(terminal.as_fd(), &modes);
            }
        };
        self.set_slot(0, restore).map_err(io::Error::other)
    }
}
