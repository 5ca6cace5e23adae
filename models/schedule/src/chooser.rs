//! What every chooser can do.

/// Decides the choices of one run after another.
pub trait Chooser {
    /// Prepares the next run, and says whether there is one.
    fn begin(&mut self) -> bool;

    /// One of `ways`, which is at least 1, for a choice that is not between threads.
    ///
    /// # Errors
    /// If an earlier run saw a different number of ways here.
    fn pick(&mut self, ways: usize) -> Result<usize, Diverged>;

    /// The index in `ready` of the thread to go next. `ready` is not empty, and begins with the
    /// thread that went last if that can go on.
    ///
    /// # Errors
    /// As for [`pick`](Self::pick).
    fn next_thread(&mut self, ready: &[usize]) -> Result<usize, Diverged> {
        self.pick(ready.len())
    }
}

/// The same choices led somewhere else than in an earlier run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diverged;
