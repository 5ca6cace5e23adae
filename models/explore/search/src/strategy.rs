//! Lets a chooser pick the threads, but never for so long that it could starve one.

use curfew_schedule::Chooser;
use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::ids::{Site, ThreadId};
use crate::interleaver::Interleaver;
use crate::sweep::Visit;
use crate::token::Hold;

/// A thread that comes to one site this often while another waits is taken to be spinning.
const SPINS: u32 = 48;
/// The same where one thread is to be held through a whole shutdown, whose loops are no spins.
const SPINS_WHILE_HOLDING: u32 = 1000;
/// The shutdown of a large server fits in so many choices.
const CHOICES_WHILE_HOLDING: u64 = 100_000;
/// After each so many choices, one more point may pass between two of them. A random number do, so
/// any point can still have the switch, and a long execution costs far fewer questions.
const CHOICES_FOR_A_SPARE_POINT: u64 = 8;
/// The same for an [`Interleaver`], whose aim is several switches close together.
const CLOSE_CHOICES_FOR_A_SPARE_POINT: u64 = 128;

/// When the chooser takes over from the default schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Onset {
    Start,
    /// Once the signal can be sent.
    Ready,
    /// At the first signal, or at the pause that stands for it.
    Signal,
}

/// What picks among the threads that are not benched.
pub(crate) enum Picker<'a> {
    /// It makes a few switches anywhere.
    Chooser(&'a mut (dyn Chooser + 'static)),
    /// It makes many at a few sites.
    Interleaver(Interleaver),
    /// It makes none. A thread goes on until it blocks, and then the first that can.
    InTurn,
}

pub(crate) struct Strategy<'a> {
    picker: Picker<'a>,
    pub onset: Onset,
    /// After so many choices the default schedule, which is fair, takes over for good.
    choices_left: u64,
    choices_made: u64,
    /// How many points may pass before the next choice.
    pub spare_points: u64,
    random: Rng,
    /// Whether the thread that a signal interrupts stands still until no other can move.
    pub holds_back: bool,
    /// After so many choices that thread comes back early, and runs until it blocks.
    pub comes_back_after: Option<u64>,
    /// The thread that makes this visit is held back too. Visits count from the signal.
    pub holds_at: Option<Visit>,
    /// At this one, the thread that is held comes back, and no timer overtakes it any more.
    pub returns_at: Option<Visit>,
    /// Whether the step that ends the process waits until no other thread can move.
    pub lingers: bool,
    /// Whether a timer may run out while a thread could move.
    pub stalls: bool,
    /// Threads that go only if no other can. The one that was benched first comes first.
    benched: Vec<ThreadId>,
    /// The thread that has come back early.
    favourite: Option<ThreadId>,
    numbers: FxHashMap<ThreadId, usize>,
    visits: FxHashMap<(ThreadId, Site), u32>,
}

impl<'a> Strategy<'a> {
    pub fn new(mut picker: Picker<'a>, onset: Onset, choices: u64, random: Rng) -> Self {
        if let Picker::Chooser(chooser) = &mut picker {
            chooser.begin();
        }
        Self {
            picker,
            onset,
            choices_left: choices,
            choices_made: 0,
            spare_points: 0,
            random,
            holds_back: false,
            comes_back_after: None,
            holds_at: None,
            returns_at: None,
            lingers: false,
            stalls: false,
            favourite: None,
            benched: Vec::new(),
            numbers: FxHashMap::default(),
            visits: FxHashMap::default(),
        }
    }

    /// It holds the interrupted thread back, and leaves nothing to chance.
    pub fn holding(hold: Hold) -> Self {
        let random = Rng::with_seed(0);
        let plain = Self::new(Picker::InTurn, Onset::Signal, CHOICES_WHILE_HOLDING, random);
        Self { holds_back: true, lingers: hold == Hold::UntilEnd, stalls: true, ..plain }
    }

    pub fn is_spent(&self) -> bool {
        self.choices_left == 0
    }

    pub fn bench(&mut self, thread: ThreadId) {
        self.benched.retain(|&benched| benched != thread);
        self.benched.push(thread);
        self.favourite.take_if(|favourite| *favourite == thread);
    }

    /// One of `candidates`, after thread `last` has come to `site`. That comes first among them, and a
    /// thread whose timer has yet to run out comes last.
    pub fn choose(&mut self, last: ThreadId, site: Site, candidates: &[ThreadId]) -> ThreadId {
        self.choices_left -= 1;
        self.choices_made += 1;
        let (choices_for_one, spins) = match self.picker {
            Picker::Chooser(_) => (CHOICES_FOR_A_SPARE_POINT, SPINS),
            Picker::Interleaver(_) => (CLOSE_CHOICES_FOR_A_SPARE_POINT, SPINS),
            Picker::InTurn => (u64::MAX, SPINS_WHILE_HOLDING),
        };
        self.spare_points = self.random.u64(..=self.choices_made / choices_for_one);
        if candidates.len() > 1 {
            let visits = self.visits.entry((last, site)).or_default();
            *visits += 1;
            if visits.is_multiple_of(spins) {
                self.bench(last);
            }
        }
        if candidates[0] == last && is_due(&mut self.holds_at, site) {
            self.bench(last);
        } else if candidates[0] == last && is_due(&mut self.returns_at, site) {
            (self.comes_back_after, self.stalls) = (Some(0), false);
        }
        if self.comes_back_after == Some(0) && !self.benched.is_empty() {
            self.favourite = Some(self.benched.remove(0));
        }
        self.comes_back_after = self.comes_back_after.and_then(|choices| choices.checked_sub(1));
        self.favourite = self.favourite.filter(|favourite| candidates.contains(favourite));
        if let Some(favourite) = self.favourite {
            return favourite;
        }
        let mut free = candidates.to_vec();
        free.retain(|thread| !self.benched.contains(thread));
        if free.is_empty() {
            let first = self.benched.iter().position(|thread| candidates.contains(thread));
            return self.benched.remove(first.expect("all the candidates are benched"));
        }
        let numbers: Vec<_> = free.iter().map(|thread| self.number_of(*thread)).collect();
        match &mut self.picker {
            // Only a depth-first search can diverge, and none is used here.
            Picker::Chooser(chooser) => free[chooser.next_thread(&numbers).unwrap_or(0)],
            Picker::Interleaver(interleaver) => interleaver.next_thread(last, site, &free),
            Picker::InTurn => free[0],
        }
    }

    /// A chooser knows no processes, so threads are numbered across them as they first appear.
    fn number_of(&mut self, thread: ThreadId) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(thread).or_insert(next)
    }
}

/// Counts a visit to `site` off the awaited one, and says whether it was that.
fn is_due(awaited: &mut Option<Visit>, site: Site) -> bool {
    let Some(visit) = awaited.filter(|visit| visit.site == site) else { return false };
    *awaited = visit.number.checked_sub(1).map(|number| Visit { site, number });
    awaited.is_none()
}
