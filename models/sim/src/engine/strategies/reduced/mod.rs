//! The exhaustive search. It learns what each thread does from executions, and explores the
//! interleavings of what it has learnt without running the program.
//!
//! # The contract
//!
//! The search is sound if **threads share nothing but objects, and use them only in steps**. Then a
//! thread's next move depends only on the results of its earlier steps, and a step depends only on
//! its thread and its object. Say that A and B each lock `m`, while C stores to `flag`:
//!
//! - Once an execution has shown what A does after it finds `m` as B left it, that is known for
//!   every place that C may have come to. Nothing is run again to try those ([`knowledge`]).
//! - C's store commutes with all that A and B will ever do, so only one order of it is tried
//!   ([`persistent`]).
//! - When neither will lock `m` again, states that differ only in `m` are the same ([`state`]).
//!
//! A primitive has one duty: what it hands from one thread to another, it puts into its state, as
//! a hash or as the giver's stamp. The engine does the rest. It takes each step, its place and its
//! result into the thread's history, and each object's state into the identity of the whole.
//!
//! Every execution checks the contract. If C also counted its stores in an atomic of std's, and A
//! acted on that count, A would sooner or later do two things in one situation. The search then
//! stops as inconclusive.
//!
//! "Will ever do" means "has been seen to do". A pass of the [`walk`] is repeated until none of the
//! futures that it relied on has grown. After that pass, no unknown step can be reached: the first
//! such step lies at the end of a path of known ones, and the reduction keeps the end of every path.

mod cycles;
mod guide;
mod knowledge;
mod loops;
mod persistent;
mod plan;
mod state;
mod walk;
mod witness;

use self::guide::{Guide, Lesson};
use self::knowledge::Knowledge;
use self::loops::Loops;
use self::plan::{Errand, Plan};
use self::walk::{Ground, Progress, Walk};
use crate::engine::coverage::Coverage;
use crate::engine::findings::Findings;
use crate::engine::limits::{Spending, Stop};
use crate::engine::step::Site;
use crate::engine::strategy::{Refusal, Strategy};
use crate::engine::world::World;

/// After a pass with more states than this, no loop is given more rounds.
const WIDENING_STATES: usize = 20_000;

pub(crate) struct Reduced {
    knowledge: Knowledge,
    loops: Loops,
    reduces: bool,
    keeps_graph: bool,
    forgets_workers: bool,
    walk: Walk,
    stage: Stage,
    guide: Option<Guide>,
}

enum Stage {
    Walking,
    /// Running what the graph of the walk asks for.
    Circling(Vec<Plan>),
    /// So many audits are left.
    Auditing(u64),
}

impl Reduced {
    pub fn new() -> Self {
        let mut knowledge = Knowledge::new();
        knowledge.begin_pass();
        Self {
            knowledge,
            loops: Loops::default(),
            reduces: true,
            keeps_graph: false,
            forgets_workers: true,
            walk: Walk::new(true, false),
            stage: Stage::Walking,
            guide: None,
        }
    }

    fn begin_pass(&mut self) {
        self.knowledge.begin_pass();
        self.loops.begin_pass();
        self.walk = Walk::new(self.reduces, self.keeps_graph);
        self.stage = Stage::Walking;
    }

    fn heed(&mut self, lesson: Lesson) -> Result<(), Stop> {
        let histories_have_changed = match lesson {
            Lesson::Tried(id, trial) => self.loops.judge(id, trial),
            Lesson::Counts(id, rounds) => {
                self.loops.be_patient(id, rounds);
                true
            }
            Lesson::WorkersRemember => {
                self.forgets_workers = false;
                true
            }
            Lesson::Contradiction(..) if self.loops.distrust() => true,
            Lesson::Contradiction(thread, site) => return Err(nondeterministic(&thread, site)),
        };
        if histories_have_changed {
            self.knowledge = Knowledge::new();
        }
        self.begin_pass();
        Ok(())
    }

    fn next_plan(
        &mut self,
        findings: &Findings,
        spending: &Spending,
    ) -> Result<Option<Plan>, Stop> {
        loop {
            match &mut self.stage {
                Stage::Walking => {
                    let (knowledge, loops) = (&mut self.knowledge, &mut self.loops);
                    match self.walk.resume(&mut Ground { knowledge, loops, findings, spending })? {
                        Progress::Needs(plan) => return Ok(Some(plan)),
                        Progress::NeedsGraph => {
                            self.keeps_graph = true;
                            self.begin_pass();
                        }
                        Progress::NeedsEveryOrder => self.stop_reducing(),
                        Progress::Done => self.end_pass(),
                    }
                }
                Stage::Circling(plans) => match plans.pop() {
                    Some(Plan { errand: Errand::Pump(node), .. })
                        if self.knowledge.node(node).is_pumped => {}
                    Some(plan) => return Ok(Some(plan)),
                    None if self.walk.states() < WIDENING_STATES && self.loops.widen() => {
                        self.begin_pass();
                    }
                    None => {
                        let audits = spending.search.audits.min(self.walk.states() as u64);
                        let spare = spending.search.max_runs - spending.runs;
                        self.stage = Stage::Auditing(audits.min(spare));
                    }
                },
                Stage::Auditing(0) => return Ok(None),
                Stage::Auditing(left) => {
                    *left -= 1;
                    return Ok(Some(Plan { path: Vec::new(), errand: Errand::Audit }));
                }
            }
        }
    }

    fn stop_reducing(&mut self) {
        self.reduces = false;
        self.begin_pass();
    }

    fn end_pass(&mut self) {
        if self.knowledge.is_stale && !planted!(OnePassIsEnough) {
            return self.begin_pass();
        }
        let errands = match &self.walk.graph {
            Some(graph) => graph.errands(&self.knowledge),
            None => Some(Vec::new()),
        };
        let Some(mut plans) = errands else { return self.stop_reducing() };
        // The pumps go first, since a cycle means nothing if its loop counts.
        plans.append(&mut self.walk.pumps);
        self.stage = Stage::Circling(plans);
    }
}

fn nondeterministic(thread: &str, site: Option<Site>) -> Stop {
    let place = site.map(|site| format!(" after its step at {site}")).unwrap_or_default();
    Stop::Nondeterministic(format!(
        "the program did not repeat itself: thread {thread:?} did two different things{place}, \
         though the model saw no difference. It depends on something outside the model, such as \
         an atomic, a Mutex or an Arc of std's, the real time, or the order of a HashMap"
    ))
}

impl Strategy for Reduced {
    fn begin(&mut self, findings: &Findings, spending: &Spending) -> Result<bool, Stop> {
        if let Some(lesson) = self.guide.take().and_then(|guide| guide.lesson) {
            self.heed(lesson)?;
        }
        let plan = self.next_plan(findings, spending)?;
        self.guide = plan.map(|plan| Guide::new(plan, spending.runs, &self.knowledge));
        Ok(self.guide.is_some())
    }

    fn prepare(&mut self, world: &mut World) {
        world.keeps_hashes = true;
        world.forgets_workers = self.forgets_workers;
        world.idle_loops = self.loops.idle();
        self.guide.as_ref().expect("an execution is planned").prepare(world);
    }

    fn observe(&mut self, world: &mut World) {
        self.guide.as_mut().expect("an execution is planned").observe(world, &mut self.knowledge);
    }

    fn next_task(&mut self, world: &mut World, ready: &[usize]) -> Result<usize, Refusal> {
        let guide = self.guide.as_mut().expect("an execution is planned");
        guide.next_task(world, ready, &mut self.knowledge, &self.loops)
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Refusal> {
        Ok(self.guide.as_mut().expect("an execution is planned").pick(ways))
    }

    fn bytes(&self) -> usize {
        self.knowledge.bytes() + self.walk.bytes()
    }

    fn qualify(&self, coverage: &mut Coverage) {
        self.loops.qualify(coverage);
    }
}
