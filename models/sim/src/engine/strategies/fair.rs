//! Which tasks may go next, if no thread that polls is to keep the others out.

use crate::engine::world::World;

/// After so many steps without a turn, a task goes before one that would only carry on.
const LONGEST_WAIT: usize = 64;

/// Indexes in `ready`, in its order. There is always one.
pub(super) fn candidates(world: &World, ready: &[usize]) -> Vec<usize> {
    let all = 0..ready.len();
    if world.tired_at.is_none() {
        return all.collect();
    }
    let task = |index: &usize| &world.tasks[ready[*index]];
    // A deadline that cut in on a polling thread would hide a livelock.
    let others = || all.clone().filter(|index| !task(index).is_deadline);
    let rested = || others().filter(|index| !task(index).stamina.is_tired);
    let waited = |index: &usize| world.steps - task(index).stepped_at;
    match rested().max_by_key(waited) {
        Some(longest) if waited(&longest) > LONGEST_WAIT => vec![longest],
        Some(_) => rested().collect(),
        None => vec![others().max_by_key(waited).unwrap_or(0)],
    }
}

/// The index in `ready` of the task that goes next if nobody is pre-empted without need.
pub(super) fn carry_on(world: &World, ready: &[usize]) -> usize {
    candidates(world, ready)[0]
}
