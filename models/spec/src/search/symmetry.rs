//! Threads that differ only in their names: the symmetry reduction.
//!
//! A *crew* is a thread that one operation starts, with the threads that only it names, such as an
//! adder and its hook. Once two like crews are started, swapping them in a state changes nothing
//! in its future but names, which no invariant depends on.

use crate::ids::{Actor, ThreadId};
use crate::invariants::Invariants;
use crate::machine::{Pc, State};
use crate::op::{Access, Op};
use crate::scenario::Scenario;
use crate::swap::Swap;

/// Its leader first, then the others as the leader first names them.
type Crew = Vec<ThreadId>;

/// The classes of two or more like crews.
#[derive(Clone, Debug, Default)]
pub(super) struct Symmetry(Vec<Vec<Crew>>);

impl Symmetry {
    pub fn new(scenario: &Scenario) -> Symmetry {
        let mut uses = vec![Vec::new(); scenario.threads().len()];
        for actor in scenario.blocks() {
            for &op in &scenario.block(actor).ops {
                for thread in op.threads() {
                    uses[thread.index()].push((actor, op));
                }
            }
        }
        let crew = |leader: ThreadId| {
            let [(Actor::Thread(_), only_use)] = uses[leader.index()][..] else { return None };
            if !only_use.has_access(Access::Starts(leader)) {
                return None;
            }
            let mut crew = vec![leader];
            for member in scenario.thread(leader).ops.iter().flat_map(|op| op.threads()) {
                let is_own = uses[member.index()].iter().all(|by| by.0 == Actor::Thread(leader));
                if is_own && !crew.contains(&member) {
                    crew.push(member);
                }
            }
            (!crew.contains(&ThreadId::MAIN)).then_some(crew)
        };
        let mut classes: Vec<Vec<Crew>> = Vec::new();
        let mut taken = Vec::new();
        for crew in scenario.threads().filter_map(crew) {
            if crew.iter().any(|member| taken.contains(member)) {
                continue;
            }
            taken.extend(&crew);
            match classes.iter_mut().find(|class| are_alike(scenario, &class[0], &crew)) {
                Some(class) => class.push(crew),
                None => classes.push(vec![crew]),
            }
        }
        classes.retain(|class| class.len() > 1);
        Symmetry(classes)
    }

    /// Sorts the started crews of each class by how far they have got.
    pub fn canonicalise(&self, state: &mut State, invariants: &mut Invariants) {
        for class in &self.0 {
            let is_started = |crew: &&Crew| state.threads[crew[0].index()].pc != Pc::Unstarted;
            let crews: Vec<_> = class.iter().filter(is_started).collect();
            // An insertion sort, as one step leaves them nearly sorted.
            for unsorted in 1..crews.len() {
                for pair in crews[..=unsorted].windows(2).rev() {
                    if progress(state, pair[0]).le(progress(state, pair[1])) {
                        break;
                    }
                    for (&one, &other) in pair[0].iter().zip(pair[1]) {
                        Swap(one, other).state(state);
                        invariants.swap(Swap(one, other));
                    }
                }
            }
        }
    }
}

fn are_alike(scenario: &Scenario, one: &Crew, other: &Crew) -> bool {
    // An operation with `main` for each member that it names, and those members' places.
    let shape = |crew: &Crew, op: Op| {
        let place = |named| crew.iter().position(|&member| member == named);
        let unnamed =
            op.renamed(|named| if crew.contains(&named) { ThreadId::MAIN } else { named });
        (unnamed, op.threads().map(place).collect::<Vec<_>>())
    };
    let are_alike = |(&a, &b): (&ThreadId, &ThreadId)| {
        let ops = |crew, id| scenario.thread(id).ops.iter().map(move |&op| shape(crew, op));
        scenario.is_daemon(a) == scenario.is_daemon(b)
            && scenario.group_of(a) == scenario.group_of(b)
            && ops(one, a).eq(ops(other, b))
    };
    one.len() == other.len() && one.iter().zip(other).all(are_alike)
}

/// Any order would be sound. This one mentions no name, so like states end up equal.
fn progress(state: &State, crew: &Crew) -> impl Iterator<Item = impl Ord> {
    crew.iter().map(|member| {
        let thread = &state.threads[member.index()];
        let stage =
            [Pc::Dead, Pc::Die, Pc::Checked, Pc::Next, Pc::Unstarted].map(|pc| thread.pc != pc);
        (stage, thread.lines, thread.hook, thread.interrupted)
    })
}
