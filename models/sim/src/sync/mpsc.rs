//! A model's channels, in place of [`std::sync::mpsc`].

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{Location, RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::time::Duration;

use parking_lot::Mutex;

use crate::engine::object::Object;
use crate::engine::step::{Shown, Site, State, Step};
use crate::engine::steps::StepContext;
use crate::time;

/// Like [`std::sync::mpsc::Sender`].
pub struct Sender<T>(SendingEnd<T>);

/// Like [`std::sync::mpsc::SyncSender`].
pub struct SyncSender<T>(SendingEnd<T>);

/// Like [`std::sync::mpsc::Receiver`].
pub struct Receiver<T> {
    channel: Arc<Channel<T>>,
    not_sync: PhantomData<Cell<()>>,
}

/// Like [`std::sync::mpsc::Iter`].
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>, Site);

/// Like [`std::sync::mpsc::TryIter`].
#[derive(Debug)]
pub struct TryIter<'a, T>(&'a Receiver<T>, Site);

/// Like [`std::sync::mpsc::IntoIter`].
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>, Site);

struct SendingEnd<T>(Arc<Channel<T>>);

struct Channel<T> {
    object: Object<Queue>,
    /// It has no room at all, so a sender and the receiver have to meet.
    is_rendezvous: bool,
    /// They change only in steps, along with the stamps that stand for them.
    messages: Mutex<VecDeque<T>>,
}

impl<T> UnwindSafe for Receiver<T> {}
impl<T> RefUnwindSafe for Receiver<T> {}
impl<T> RefUnwindSafe for Channel<T> {}

#[derive(Default, Hash)]
struct Queue {
    stamps: VecDeque<u128>,
    /// In a rendezvous, the message that is on offer takes the one place.
    places: usize,
    senders: usize,
    is_closed: bool,
    /// The sender of a rendezvous that waits for its message to be taken.
    offered_by: Option<u64>,
    is_receiver_waiting: bool,
}

impl State for Queue {}

/// A channel with no limit.
#[track_caller]
#[must_use]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (end, receiver) = with_bound(usize::MAX);
    (Sender(end), receiver)
}

/// A channel with room for `bound` messages.
#[track_caller]
#[must_use]
pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
    let (end, receiver) = with_bound(bound);
    (SyncSender(end), receiver)
}

#[track_caller]
fn with_bound<T>(bound: usize) -> (SendingEnd<T>, Receiver<T>) {
    let queue = Queue { places: bound.max(1), senders: 1, ..Queue::default() };
    let object = Object::new("channel", Location::caller(), queue);
    let channel =
        Arc::new(Channel { object, is_rendezvous: bound == 0, messages: Mutex::default() });
    (SendingEnd(Arc::clone(&channel)), Receiver { channel, not_sync: PhantomData })
}

impl Queue {
    fn has_room(&self) -> bool {
        self.stamps.len() < self.places
    }
}

impl<T> Channel<T> {
    fn push(&self, queue: &mut Queue, turn: &mut StepContext<'_>, message: &mut Option<T>) {
        // Messages of no size are all the same.
        queue.stamps.push_back(if size_of::<T>() == 0 { 0 } else { turn.stamp() });
        self.messages.lock().extend(message.take());
    }

    fn pop(&self, queue: &mut Queue, message: &mut Option<T>) -> Option<u128> {
        *message = self.messages.lock().pop_front();
        queue.offered_by = None;
        queue.stamps.pop_front()
    }
}

impl<T> SendingEnd<T> {
    #[track_caller]
    fn send(&self, message: T) -> Result<(), SendError<T>> {
        let (channel, mut unsent) = (&*self.0, Some(message));
        let is_ready = |queue: &Queue, _| queue.is_closed || queue.has_room();
        let has_to_wait = channel.object.step_when(
            Step::here("sends to").awaiting("room in"),
            is_ready,
            |queue, turn| {
                if queue.is_closed {
                    turn.show(Shown::Word("disconnected"));
                    return None;
                }
                channel.push(queue, turn, &mut unsent);
                let has_to_wait = channel.is_rendezvous && !queue.is_receiver_waiting;
                queue.offered_by = has_to_wait.then(|| turn.me());
                Some(has_to_wait)
            },
        );
        if has_to_wait == Some(true) {
            let is_ready = |queue: &Queue, me| queue.is_closed || queue.offered_by != Some(me);
            channel.object.step_when(
                Step::here("hands over on").awaiting("the receiver of"),
                is_ready,
                |queue, turn| {
                    let is_untaken = queue.offered_by == Some(turn.me());
                    if is_untaken {
                        turn.show(Shown::Word("disconnected"));
                        channel.pop(queue, &mut unsent);
                    }
                    is_untaken
                },
            );
        }
        unsent.map_or(Ok(()), |message| Err(SendError(message)))
    }

    #[track_caller]
    fn another(&self) -> Self {
        self.0.object.step(Step::here("clones a sender of"), |queue, turn| {
            turn.show(Shown::Hidden);
            queue.senders += 1;
        });
        Self(Arc::clone(&self.0))
    }
}

impl<T> Drop for SendingEnd<T> {
    fn drop(&mut self) {
        let object = &self.0.object;
        if object.is_in_this_execution() {
            object.step(Step::in_drop("drops a sender of", object.origin()), |queue, _| {
                queue.senders -= 1
            });
        }
    }
}

impl<T> Sender<T> {
    /// Queues a message, or gives it back if the receiver is gone.
    #[track_caller]
    pub fn send(&self, t: T) -> Result<(), SendError<T>> {
        self.0.send(t)
    }
}

impl<T> SyncSender<T> {
    /// Waits for room and queues a message, or gives it back if the receiver is gone.
    #[track_caller]
    pub fn send(&self, t: T) -> Result<(), SendError<T>> {
        self.0.send(t)
    }

    /// Queues a message if that needs no wait.
    #[track_caller]
    pub fn try_send(&self, t: T) -> Result<(), TrySendError<T>> {
        let (channel, mut unsent) = (&*self.0.0, Some(t));
        let (is_closed, _) = channel.object.step(Step::here("tries to send to"), |queue, turn| {
            let fits = queue.has_room() && (!channel.is_rendezvous || queue.is_receiver_waiting);
            if queue.is_closed {
                turn.show(Shown::Word("disconnected"));
            } else if fits {
                channel.push(queue, turn, &mut unsent);
            } else {
                turn.show(Shown::Word("full"));
            }
            (queue.is_closed, fits)
        });
        match unsent {
            None => Ok(()),
            Some(message) if is_closed => Err(TrySendError::Disconnected(message)),
            Some(message) => Err(TrySendError::Full(message)),
        }
    }
}

impl<T> Receiver<T> {
    /// Waits for a message, or for the last sender to go.
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_at(Location::caller())
    }

    fn recv_at(&self, site: Site) -> Result<T, RecvError> {
        self.begin_to_wait(site);
        self.take(Step::at("receives from", site).awaiting("a message on"), |queue, _| {
            queue.senders == 0 || !queue.stamps.is_empty()
        })
        .map_err(|_| RecvError)
    }

    /// A message, if one is there.
    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.try_recv_at(Location::caller())
    }

    fn try_recv_at(&self, site: Site) -> Result<T, TryRecvError> {
        self.take(Step::at("tries to receive from", site), |_, _| true)
    }

    /// As [`recv`](Self::recv), but the time may be up at any point before a message comes.
    #[track_caller]
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        let site = Location::caller();
        self.begin_to_wait(site);
        self.take(Step::at("receives from", site), |_, _| true).map_err(|error| match error {
            TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
            TryRecvError::Empty => {
                time::time_out(timeout, site);
                RecvTimeoutError::Timeout
            }
        })
    }

    /// The messages, as they come, until the last sender has gone.
    #[track_caller]
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self, Location::caller())
    }

    /// The messages that need no wait.
    #[track_caller]
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self, Location::caller())
    }

    fn begin_to_wait(&self, site: Site) {
        if self.channel.is_rendezvous {
            self.channel
                .object
                .step(Step::at("waits on", site), |queue, _| queue.is_receiver_waiting = true);
        }
    }

    fn take(&self, step: Step, is_ready: fn(&Queue, u64) -> bool) -> Result<T, TryRecvError> {
        let mut message = None;
        let (_, is_disconnected) = self.channel.object.step_when(step, is_ready, |queue, turn| {
            queue.is_receiver_waiting = false;
            let stamp = self.channel.pop(queue, &mut message);
            let is_disconnected = stamp.is_none() && queue.senders == 0;
            if stamp.is_none() {
                turn.show(Shown::Word(if is_disconnected { "disconnected" } else { "empty" }));
            }
            (stamp, is_disconnected)
        });
        message.ok_or(if is_disconnected {
            TryRecvError::Disconnected
        } else {
            TryRecvError::Empty
        })
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        let (object, mut lost) = (&self.channel.object, VecDeque::new());
        if !object.is_in_this_execution() {
            return;
        }
        object.step(Step::in_drop("drops the receiver of", object.origin()), |queue, _| {
            queue.is_closed = true;
            // The sender of a rendezvous takes its message back.
            if queue.offered_by.is_some() {
                return None;
            }
            lost = std::mem::take(&mut *self.channel.messages.lock());
            Some(std::mem::take(&mut queue.stamps)).filter(|_| std::mem::needs_drop::<T>())
        });
    }
}

impl<T> Iterator for Iter<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.recv_at(self.1).ok()
    }
}

impl<T> Iterator for TryIter<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.try_recv_at(self.1).ok()
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.recv_at(self.1).ok()
    }
}

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    #[track_caller]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    #[track_caller]
    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self, Location::caller())
    }
}

impl<T> Clone for Sender<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self(self.0.another())
    }
}

impl<T> Clone for SyncSender<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self(self.0.another())
    }
}

macro_rules! opaque {
    ($($end:ident),*) => {$(
        impl<T> fmt::Debug for $end<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($end)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque!(Sender, SyncSender, Receiver);
