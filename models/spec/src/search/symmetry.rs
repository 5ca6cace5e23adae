//! Threads that differ only in their names: the symmetry reduction.
//!
//! A *crew* is a thread that one operation starts, with the threads that only it names, such as an
//! adder and its hook. Once two like crews are started, swapping them in a state changes nothing
//! in its future but names, which no invariant depends on.

use crate::machine::{Pc, State};
use crate::{Actor, Handled, Invariants, Op, Scenario, ThreadId, Who};

/// Its leader first, then the others as the leader first names them.
type Crew = Vec<ThreadId>;

/// The classes of two or more like crews.
#[derive(Clone, Debug, Default)]
pub(super) struct Symmetry(Vec<Vec<Crew>>);

/// Exchanges two names.
#[derive(Clone, Copy)]
pub(crate) struct Swap(pub ThreadId, pub ThreadId);

impl Symmetry {
    pub fn new(scenario: &Scenario) -> Symmetry {
        let mut uses = vec![Vec::new(); scenario.threads().len()];
        for actor in scenario.blocks() {
            for &op in &scenario.block(actor).ops {
                op.thread().inspect(|thread| uses[thread.index()].push((actor, op)));
            }
        }
        let crew = |leader: ThreadId| {
            let [(Actor::Thread(_), Op::Start(_) | Op::Spawn(_))] = uses[leader.index()][..] else {
                return None;
            };
            let mut crew = vec![leader];
            for member in scenario.thread(leader).ops.iter().filter_map(|op| op.thread()) {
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
    // An operation without its thread, and that thread's place in the crew or else its name.
    let shape = |crew: &Crew, op: Op| {
        let place = op.thread().and_then(|named| crew.iter().position(|&member| member == named));
        let unnamed =
            op.thread().filter(|_| place.is_some()).map(|t| Swap(t, ThreadId::MAIN).op(op));
        (unnamed.unwrap_or(op), place)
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

impl Swap {
    pub fn id(self, id: ThreadId) -> ThreadId {
        match id {
            _ if id == self.0 => self.1,
            _ if id == self.1 => self.0,
            _ => id,
        }
    }

    pub fn who(self, who: Who) -> Who {
        if let Who::Thread(id) = who { Who::Thread(self.id(id)) } else { who }
    }

    fn index(self, index: u16) -> u16 {
        u8::try_from(index).map_or(index, |id| self.id(ThreadId(id)).0.into())
    }

    fn level(self, level: Handled) -> Handled {
        if let Handled::Thread(id) = level { Handled::Thread(self.id(id)) } else { level }
    }

    fn op(self, op: Op) -> Op {
        match op {
            Op::Add(id, stage) => Op::Add(self.id(id), stage),
            Op::Remove(id) => Op::Remove(self.id(id)),
            Op::Start(id) => Op::Start(self.id(id)),
            Op::Spawn(id) => Op::Spawn(self.id(id)),
            Op::Join(id) => Op::Join(self.id(id)),
            Op::Interrupt(id) => Op::Interrupt(self.id(id)),
            Op::Alive(id) => Op::Alive(self.id(id)),
            Op::Handler(level, routine) => Op::Handler(self.level(level), routine),
            _ => op,
        }
    }

    fn state(self, State { shared, threads }: &mut State) {
        threads.swap(self.0.index(), self.1.index());
        for thread in threads {
            thread.who = self.who(thread.who);
            if let Some(Actor::Thread(id) | Actor::Handler(_, id)) = &mut thread.actor {
                *id = self.id(*id);
            }
            match &mut thread.pc {
                Pc::Join(id) | Pc::HostHook(id) | Pc::JoinHook(id) | Pc::AwaitHook(id) => {
                    *id = self.id(*id)
                }
                Pc::FindHandler(level) => *level = self.level(*level),
                _ => {}
            }
        }
        shared.runner = shared.runner.map(|runner| self.index(runner));
        shared.locks.iter_mut().for_each(|(_, owner)| *owner = self.index(*owner));
        shared.locks.sort_unstable();
        shared.handlers.iter_mut().for_each(|(level, _)| *level = self.level(*level));
        shared.handlers.sort_unstable();
    }
}
