//! How a thread goes round its polling loops.
//!
//! A *pause* is a sleep, a yield or a time-out. A *loop* is a place where one thread pauses, and a
//! *round* is what the thread does from one pause there to the next. A thread's history grows with
//! each round, so a search over histories would never end. In a loop that the search has found to be
//! *idle*, a round that repeats the one before it is therefore forgotten, or *folded*. Only the
//! round's steps are compared, so a search that folds is bounded.

use crate::engine::fingerprint::fingerprint;
use crate::engine::step::{Site, site_key};

/// The most places of one round at which taking a lock can count as only a look.
const MAX_LOOKS: usize = 16;
/// A thread that has gone round this often is past every bound, and nothing more is kept for it.
const MAX_SAVED: usize = 4096;

/// A loop, in every execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LoopId {
    pub thread: u64,
    pub site: Site,
}

/// All that a thread has learnt.
pub(crate) type History = (u128, u128);

/// Where a thread paused last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub site: Site,
    /// Its pauses there, leaving out those after a repeat in an idle loop.
    pub pauses: u32,
    /// It has paused in an idle loop, so it may come to the same state twice.
    pub may_recur: bool,
}

#[derive(Default)]
pub(crate) struct Rounds {
    now: Loops,
    /// The state after each pause in an idle loop.
    saved: Vec<(History, Loops)>,
    /// How often it has folded a round.
    pub folds: u32,
}

#[derive(Clone, Default)]
struct Loops {
    all: Vec<Loop>,
    position: Option<Position>,
    /// Where it has taken locks since its last pause anywhere.
    locks: Vec<usize>,
}

#[derive(Clone)]
struct Loop {
    site: Site,
    is_idle: bool,
    pauses: u32,
    /// How many rounds in a row have repeated the one before.
    repeats: u32,
    /// The hashes of the steps and results of the last round, and of this one so far.
    last_round: Option<u128>,
    this_round: u128,
    /// Where it took locks in the last round and has not in this one, and where it has.
    last_locks: Vec<usize>,
    these_locks: Vec<usize>,
    /// Its latest entry in `saved`.
    saved_at: Option<usize>,
}

impl Rounds {
    pub fn position(&self) -> Option<Position> {
        self.now.position
    }

    pub fn clear(&mut self) {
        *self = Self { folds: self.folds, ..Self::default() };
    }

    pub fn learn(&mut self, result: u128) {
        for each in &mut self.now.all {
            each.this_round = fingerprint(&(each.this_round, result));
        }
    }

    /// Notes that a lock is taken at `site`, and says whether an idle loop is taking it again.
    pub fn take_lock(&mut self, site: Site) -> bool {
        let site = site_key(site);
        let mut is_look = false;
        remember(&mut self.now.locks, site);
        for each in self.now.all.iter_mut().filter(|each| each.is_idle) {
            remember(&mut each.these_locks, site);
            if let Some(at) = each.last_locks.iter().position(|taken| *taken == site) {
                each.last_locks.remove(at);
                is_look = true;
            }
        }
        is_look
    }

    /// Ends a round at `site`, and gives the history to go on with. `patience` is how many repeats
    /// it takes to fold, if the loop is idle.
    pub fn pause(&mut self, site: Site, patience: Option<u32>, history: History) -> History {
        let locks = std::mem::take(&mut self.now.locks);
        let index = self.now.all.iter().position(|each| each.site == site).unwrap_or_else(|| {
            self.now.all.push(Loop::new(site));
            self.now.all.len() - 1
        });
        let this = &mut self.now.all[index];
        let is_repeat = this.is_idle && this.last_round == Some(this.this_round);
        let is_spent = patience.is_some_and(|patience| this.repeats + 1 >= patience);
        if let Some(saved_at) = this.saved_at.filter(|_| is_repeat && is_spent) {
            return self.fold(saved_at);
        }
        if this.is_idle {
            this.last_locks = std::mem::take(&mut this.these_locks);
        } else {
            this.last_locks = locks;
        }
        this.is_idle = patience.is_some();
        this.last_round = (this.pauses > 0).then_some(this.this_round);
        this.this_round = 0;
        if is_repeat {
            this.repeats += 1;
        } else {
            this.repeats = 0;
            this.pauses += 1;
        }
        let is_saved = this.is_idle && self.saved.len() < MAX_SAVED;
        this.saved_at = is_saved.then_some(self.saved.len());
        let may_recur = this.is_idle || self.now.position.is_some_and(|before| before.may_recur);
        self.now.position = Some(Position { site, pauses: this.pauses, may_recur });
        if is_saved {
            self.saved.push((history, self.now.clone()));
        }
        history
    }

    fn fold(&mut self, saved_at: usize) -> History {
        self.saved.truncate(saved_at + 1);
        let (history, loops) = &self.saved[saved_at];
        self.now = loops.clone();
        self.folds += 1;
        *history
    }
}

impl Loop {
    fn new(site: Site) -> Self {
        Self {
            site,
            is_idle: false,
            pauses: 0,
            repeats: 0,
            last_round: None,
            this_round: 0,
            last_locks: Vec::new(),
            these_locks: Vec::new(),
            saved_at: None,
        }
    }
}

fn remember(sites: &mut Vec<usize>, site: usize) {
    if sites.len() == MAX_LOOKS {
        sites.remove(0);
    }
    sites.push(site);
}
