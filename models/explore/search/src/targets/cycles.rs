//! Finds the cycles of waits that another order of the same steps could close.
//!
//! Each time that a thread takes a lock, waits for another thread or exits, it *requests* something
//! while it has other things. Requests of different threads form a cycle if each asks for what the next
//! has. Two that have the same lock cannot come at once, so they form none.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Guess, Reason, Survey};
use crate::facts::{Intent, Lock};
use crate::ids::ThreadId;
use crate::token::Hold;

const MAX_THREADS_IN_CYCLE: usize = 4;
/// The number of chains grows with a power of the requests, so only so many are followed.
const MAX_CHAINS: u32 = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Resource {
    Lock(Lock),
    /// That the thread goes on. It always has that itself.
    Progress(ThreadId),
    /// That the shutdown ends. Every thread has that which starts during it, as a hook does.
    Shutdown,
}

#[derive(Debug)]
struct Request {
    thread: ThreadId,
    held: Vec<Lock>,
    wants: Resource,
    /// The thread's last point before it.
    point: usize,
}

pub(super) fn guesses(survey: &Survey) -> Vec<Guess> {
    let requests = requests(survey);
    let old: FxHashSet<_> = survey.points[..survey.shutdown].iter().map(|it| it.thread).collect();
    let mut holders = FxHashMap::<_, Vec<_>>::default();
    for request in &requests {
        let locks = request.held.iter().map(|&lock| Resource::Lock(lock));
        let shutdown = (!old.contains(&request.thread)).then_some(Resource::Shutdown);
        for resource in locks.chain(shutdown).chain([Resource::Progress(request.thread)]) {
            holders.entry(resource).or_default().push(request);
        }
    }
    let mut finder = Finder { survey, holders: &holders, chains: 0, guesses: Vec::new() };
    for length in 2..=MAX_THREADS_IN_CYCLE {
        // Only before a lock can a thread be held to any effect.
        for first in requests.iter().filter(|it| matches!(it.wants, Resource::Lock(_))) {
            finder.extend(&mut vec![first], length);
        }
    }
    finder.guesses
}

/// The first of each kind.
fn requests(survey: &Survey) -> Vec<Request> {
    let (mut requests, mut seen) = (Vec::new(), FxHashSet::default());
    let mut add = |from: usize, held: Vec<Lock>, wants| {
        let Some(point) = survey.back_from(from, &[]) else { return };
        let (thread, site) = (survey.points[point].thread, survey.points[point].visit.site);
        if seen.insert((thread, site, held.clone(), wants, survey.is_before(point))) {
            requests.push(Request { thread, held, wants, point });
        }
    };
    let mut blocked = FxHashMap::<ThreadId, (usize, Vec<Lock>)>::default();
    for (number, point) in survey.points.iter().enumerate() {
        let held = &point.facts.held;
        if let Some(before) = survey.previous[number] {
            let (kept, taken): (Vec<_>, Vec<_>) =
                held.iter().partition(|lock| survey.held(before).contains(lock));
            for lock in taken {
                add(before, kept.clone(), Resource::Lock(lock));
                // A wait on a monitor or a condition lets go of its lock.
                blocked.values_mut().for_each(|(_, held)| held.retain(|it| *it != lock));
            }
        }
        for (from, held) in point.woken.iter().filter_map(|thread| blocked.remove(thread)) {
            if !survey.is_before(number) {
                add(from, held, Resource::Progress(point.thread));
            }
        }
        if point.facts.intent == Intent::Exits {
            add(number, held.clone(), Resource::Shutdown);
        }
        blocked.remove(&point.thread);
        blocked.extend(point.is_blocked.then(|| (point.thread, (number, held.clone()))));
    }
    requests
}

struct Finder<'a> {
    survey: &'a Survey<'a>,
    /// The requests that are made while their thread has each resource.
    holders: &'a FxHashMap<Resource, Vec<&'a Request>>,
    chains: u32,
    guesses: Vec<Guess>,
}

impl<'a> Finder<'a> {
    /// Finds the cycles of this length that begin with `chain`.
    fn extend(&mut self, chain: &mut Vec<&'a Request>, length: usize) {
        let holders = self.holders.get(&chain[chain.len() - 1].wants).into_iter().flatten();
        if chain.len() == length {
            let is_closed = holders.into_iter().any(|holder| std::ptr::eq(*holder, chain[0]));
            if is_closed && chain.iter().any(|it| !self.survey.is_before(it.point)) {
                self.aim_at(chain);
            }
            return;
        }
        for &next in holders {
            let excludes = |other: &&Request| {
                other.thread == next.thread || other.held.iter().any(|it| next.held.contains(it))
            };
            if self.chains < MAX_CHAINS && !chain.iter().any(excludes) {
                self.chains += 1;
                chain.push(next);
                self.extend(chain, length);
                chain.pop();
            }
        }
    }

    /// Holds the first thread until the second has the lock that it wants.
    fn aim_at(&mut self, cycle: &[&Request]) {
        let (first, second) = (cycle[0], cycle[1]);
        let is_own = cycle.iter().any(|it| self.survey.points[it.point].facts.is_own);
        let reason = if is_own { Reason::Cycle } else { Reason::CycleInLibraries };
        // The second may need the first one's locks on its way, and then that has to take them later.
        let with_no_lock = self.survey.back_from(first.point, &first.held);
        let ways = [
            (Some(first.point), Some(second.point)),
            (with_no_lock, Some(second.point)),
            (Some(first.point), None),
        ];
        for (way, (holds_at, returns_at)) in (0..).zip(ways) {
            let rank = way + cycle.len() as u8;
            let guess =
                |holds_at| Guess { reason, rank, holds_at, returns_at, hold: Hold::UntilEnd };
            self.guesses.extend(holds_at.map(guess));
        }
    }
}
