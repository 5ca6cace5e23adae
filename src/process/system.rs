//! The seam between the decisions about a real process and the system calls that carry them out.

use std::io;

use crate::cause::Signal;
use crate::error::InstallError;
use crate::options::Options;
use crate::seam::Platform;

/// A platform with a C library and signals. The real one is the only one that ships, and the tests
/// have a model of it.
pub trait System: Platform {
    /// A number for the calling operating-system thread, whoever it acts as.
    fn os_thread() -> u64;

    /// Puts a checkpoint on top of the C library's exit handlers. A thread in C's `exit` takes it off
    /// and calls [`Exits::arrive`](crate::platform::Exits::arrive).
    fn add_checkpoint() -> io::Result<()>;

    /// Puts the first checkpoints in place.
    fn watch_exits() -> io::Result<()>;

    /// Checks the signals of `options`, and gives those to catch. It changes no handler.
    fn prepare_signals(options: &Options) -> Result<Vec<Signal>, InstallError>;

    /// Has `signal` queued from now on. This is one step, and cannot be taken back.
    fn catch(signal: Signal) -> io::Result<()>;

    /// Lets `signals` be delivered to the calling thread, whatever mask it inherited.
    fn unblock(signals: &[Signal]);

    /// Waits for a signal in the queue. `None` means that the queue is broken.
    fn next_signal() -> Option<Signal>;
}
