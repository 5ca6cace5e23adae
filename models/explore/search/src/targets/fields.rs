//! Finds the steps that touch a field which another thread touches during the shutdown, if either writes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Guess, Reason, Survey};
use crate::facts::{Field, Intent, Observation};
use crate::token::Hold;

/// The step after an observation.
#[derive(Clone, Copy)]
struct Access {
    point: usize,
    field: Field,
    writes: bool,
}

pub(super) fn guesses(survey: &Survey) -> Vec<Guess> {
    let accesses = accesses(survey);
    let mut of_shutdown = FxHashMap::<_, Vec<_>>::default();
    for access in accesses.iter().filter(|access| !survey.is_before(access.point)) {
        of_shutdown.entry(access.field).or_default().push(*access);
    }
    let mut guesses = Vec::new();
    for access in accesses {
        let thread = survey.points[access.point].thread;
        let others = of_shutdown.get(&access.field).into_iter().flatten();
        let rivals = others
            .filter(|it| survey.points[it.point].thread != thread && (it.writes || access.writes));
        if let Some(rival) = rivals.min_by_key(|rival| !rival.writes) {
            guesses.extend(around(survey, access, *rival));
        }
    }
    guesses
}

/// The first of each thread at each site, before the shutdown and in it.
fn accesses(survey: &Survey) -> Vec<Access> {
    let mut seen = FxHashSet::default();
    let access = |(point, it): (usize, &Observation)| {
        let (Intent::Reads(field) | Intent::Writes(field)) = it.facts.intent else { return None };
        let writes = it.facts.intent == Intent::Writes(field);
        let is_first = seen.insert((it.thread, it.visit.site, survey.is_before(point)));
        is_first.then_some(Access { point, field, writes })
    };
    survey.points.iter().enumerate().filter_map(access).collect()
}

/// Holds the thread just before its access, and just after it.
fn around(survey: &Survey, access: Access, rival: Access) -> Vec<Guess> {
    let is_own = survey.points[access.point].facts.is_own;
    let reason = if is_own { Reason::Field } else { Reason::FieldInLibraries };
    // With a lock of the rival's, it would only keep that out.
    let locks = survey.held(rival.point);
    let after = |point: usize, locks| survey.on_from(survey.next[point]?, locks);
    let ways = [
        (Hold::UntilEnd, None),
        (Hold::ForGood, None),
        // It sees the shutdown half done.
        (Hold::UntilEnd, after(rival.point, survey.held(access.point))),
    ];
    let mut guesses = Vec::new();
    for holds_at in [survey.back_from(access.point, locks), after(access.point, locks)] {
        for (way, (hold, returns_at)) in (0..).zip(ways) {
            let rank = 2 * way + u8::from(!rival.writes);
            guesses.extend(holds_at.map(|holds_at| Guess {
                reason,
                rank,
                holds_at,
                returns_at,
                hold,
            }));
        }
    }
    guesses
}
