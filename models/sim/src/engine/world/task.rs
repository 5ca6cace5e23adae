//! One thread of control, and all that it has learnt.

use std::hash::Hash;

use curfew::platform::{End, Identity};

use super::objects::AnyState;
use super::rounds::{History, Rounds};
use super::stamina::Stamina;
use crate::engine::fingerprint::{Fingerprinter, fingerprint};
use crate::engine::step::{Site, Step};

/// Says whether a step can be taken on an object in this state.
pub(crate) type Guard = Box<dyn Fn(&dyn AnyState) -> bool + Send>;

/// A model's thread of control. It may carry several of curfew's threads, one inside another.
pub(crate) struct Task {
    /// The same in every execution.
    pub id: u64,
    pub name: String,
    pub status: Status,
    /// What it does next, unless it is running, stalled or finished.
    pub pending: Option<Pending>,
    /// Outermost first, and never empty.
    frames: Vec<Frame>,
    /// What its maker knew.
    lineage: u128,
    /// It keeps the promises of `curfew::platform` about what it forgets, and never forgets this.
    pub forgets: Option<u128>,
    /// Lines written since its last step, with their numbers. Nobody can tell yet whether they
    /// were, so they are no steps, and the end of the process may overtake any tail of them.
    pub unsettled_lines: Vec<(usize, u128)>,
    /// It cannot create threads.
    pub starved: bool,
    /// The process has ended, so what it does counts for nothing.
    pub leaving: bool,
    /// All that is left for it is to halt the process at a deadline.
    pub is_deadline: bool,
    pub rounds: Rounds,
    pub stamina: Stamina,
    /// How many steps the execution had taken after its latest.
    pub stepped_at: usize,
    /// How many it had taken when this task last could have been chosen.
    pub offered_at: usize,
    /// Where it took its latest step on a primitive.
    pub last_site: Option<Site>,
    /// Where it called `process::exit`, which the core cannot know.
    pub exit_site: Option<Site>,
    /// Where it has had its one spurious wake-up or failure.
    pub spurious_at: Vec<Site>,
    /// A panic has been caught on it.
    pub has_panicked: bool,
    /// Its values of `curfew_sim::thread_local!`, oldest first.
    pub locals: Vec<Local>,
}

/// A thread-local value, which only its own task touches.
#[derive(Clone, Copy)]
pub(crate) struct Local {
    pub key: usize,
    /// Its address, or `None` once its destructor has begun.
    pub value: Option<usize>,
    pub destroy: Option<fn(usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Status {
    /// Between steps, where nothing may pre-empt it.
    Running,
    /// Before a step that it can take.
    Ready,
    /// Before a step that it cannot take until the object changes.
    Waiting,
    /// Under loom, until no other task can move.
    Resting,
    Stalled,
    Finished,
}

pub(crate) enum Pending {
    /// A critical section of this monitor.
    Section(usize),
    /// A step on this primitive.
    Step(usize, Step, Option<Guard>),
    /// The end of the process.
    End(End),
}

/// One of curfew's threads, or the bare task beneath them.
struct Frame {
    identity: Option<Identity>,
    /// The ids that it hands out depend on this and their count, never on the schedule.
    id: u64,
    ids_made: u64,
    /// With `last`, all that it has learnt, which decides all that it will do.
    history: u128,
    /// The result of its last step.
    last: u128,
}

impl Pending {
    pub fn object(&self) -> Option<usize> {
        match self {
            Self::Section(object) | Self::Step(object, ..) => Some(*object),
            Self::End(_) => None,
        }
    }
}

impl Frame {
    fn new(identity: Option<Identity>, id: u64, history: u128) -> Self {
        Self { identity, id, ids_made: 0, history, last: 0 }
    }
}

impl Task {
    pub fn new(id: u64, name: &str, lineage: u128, forgets: Option<u128>) -> Self {
        // Until it acts as a thread, a task of the core's is one of a kind, like any hook worker.
        let history = match forgets {
            Some(kept) => fingerprint(&(name, kept)),
            None => fingerprint(&(id, lineage)),
        };
        Self {
            id,
            name: name.into(),
            status: Status::Running,
            pending: None,
            frames: vec![Frame::new(None, id, history)],
            lineage,
            forgets,
            unsettled_lines: Vec::new(),
            starved: false,
            leaving: false,
            is_deadline: false,
            rounds: Rounds::default(),
            stamina: Stamina::default(),
            stepped_at: 0,
            offered_at: 0,
            last_site: None,
            exit_site: None,
            spurious_at: Vec::new(),
            has_panicked: false,
            locals: Vec::new(),
        }
    }

    pub fn identity(&self) -> Option<&Identity> {
        self.top().identity.as_ref()
    }

    /// The threads that it carries, outermost first.
    pub fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.frames.iter().filter_map(|frame| frame.identity.as_ref())
    }

    /// The id of the innermost thread that it carries. Unlike its own, that does not depend on which
    /// worker took a hook.
    pub fn thread(&self) -> u64 {
        self.top().id
    }

    pub fn carries(&self, thread: u64) -> bool {
        self.frames.iter().any(|frame| frame.id == thread)
    }

    pub fn is_ending(&self) -> bool {
        matches!(self.pending, Some(Pending::End(_)))
    }

    pub fn can_go_on(&self) -> bool {
        matches!(self.status, Status::Running | Status::Ready)
    }

    fn top(&self) -> &Frame {
        self.frames.last().expect("a task has a frame")
    }

    fn top_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a task has a frame")
    }

    pub fn next_id(&mut self) -> u64 {
        let frame = self.top_mut();
        frame.ids_made += 1;
        let id = fingerprint(&(frame.id, frame.ids_made)) as u64;
        // A round that makes an id cannot be forgotten, since the next id is another.
        self.rounds.learn(id.into());
        id
    }

    /// Takes note of a step's result.
    pub fn learn(&mut self, result: u128) {
        self.rounds.learn(result);
        let forgets = self.forgets;
        let frame = self.top_mut();
        frame.history = match forgets {
            Some(kept) if frame.identity.is_none() => kept,
            _ => fingerprint(&(frame.history, frame.last)),
        };
        frame.last = result;
    }

    pub fn history(&self) -> History {
        (self.top().history, self.top().last)
    }

    pub fn set_history(&mut self, history: History) {
        (self.top_mut().history, self.top_mut().last) = history;
    }

    /// Drops all that it has learnt but `kept`. No code that could have stored anything may follow.
    pub fn forget_all_but(&mut self, kept: u128) {
        for frame in &mut self.frames {
            (frame.history, frame.last) = (frame.id.into(), kept);
        }
        self.forget_loops();
    }

    pub fn forget_loops(&mut self) {
        self.rounds.clear();
        self.spurious_at.clear();
    }

    /// Begins to carry `thread`, whose code `meaning` stands for.
    pub fn enter(&mut self, thread: &Identity, meaning: u128) {
        self.rounds.learn(meaning);
        let history = fingerprint(&(meaning, self.forgets));
        self.frames.push(Frame::new(Some(thread.clone()), thread.id(), history));
    }

    /// Ends the innermost thread that it carries.
    pub fn leave(&mut self) {
        let frame = self.frames.pop().expect("it entered this frame");
        if self.frames.len() == 1 {
            self.forget_loops();
        }
        if self.forgets.is_some() {
            self.learn(frame.last);
        } else {
            // A hook can leave something in a thread-local for the next one.
            self.learn(fingerprint(&(frame.history, frame.last)));
        }
    }

    /// Stands for everything that the task can have put into memory so far.
    pub fn knowledge(&self) -> u128 {
        if self.forgets.is_some() && self.frames.len() == 1 {
            return self.lineage;
        }
        let mut hasher = Fingerprinter::default();
        self.hash_frames(&mut hasher);
        hasher.finish128()
    }

    fn hash_frames(&self, hasher: &mut Fingerprinter) {
        // Which worker carries a thread makes no difference to a task that forgets.
        let skips_bare_frame = self.forgets.is_some() && self.frames.len() > 1;
        for frame in &self.frames[usize::from(skips_bare_frame)..] {
            (frame.history, frame.last).hash(hasher);
            if frame.identity.is_some() {
                frame.ids_made.hash(hasher);
            }
        }
    }

    /// Equal for tasks that will do the same if their steps have the same results. `slot` is the
    /// name of the slot of its pending step.
    pub fn fingerprint(&self, slot: u128) -> u128 {
        let mut hasher = Fingerprinter::default();
        self.hash_frames(&mut hasher);
        (slot, self.starved, self.is_deadline).hash(&mut hasher);
        match &self.pending {
            Some(Pending::Section(_)) => {}
            Some(Pending::Step(_, step, _)) => step.hash(&mut hasher),
            Some(Pending::End(end)) => end.hash(&mut hasher),
            None => self.status.hash(&mut hasher),
        }
        for (_, line) in &self.unsettled_lines {
            line.hash(&mut hasher);
        }
        hasher.finish128()
    }
}
