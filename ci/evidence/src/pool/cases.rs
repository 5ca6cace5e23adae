//! Small programs that tell the worker pool's steps apart.

use std::fmt;

use self::Op::{Await, Get, Set, Start};

/// Flags are numbered from 0, and hooks from 1.
#[derive(Clone, Copy)]
pub enum Op {
    Set(usize),
    Await(usize),
    Get(usize),
    /// Starts a hook by hand.
    Start(usize),
}

pub const FLAGS: usize = 3;

#[derive(Clone, Copy)]
pub struct Stage {
    pub hooks: &'static [usize],
    pub limited: bool,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    /// `main`, which exits after its last operation, and then each hook.
    pub bodies: &'static [&'static [Op]],
    pub stages: &'static [Stage],
    /// Whether each creation of a thread may fail.
    pub faults: bool,
}

const fn stage(hooks: &'static [usize]) -> Stage {
    Stage { hooks, limited: false }
}

const fn limited(hooks: &'static [usize]) -> Stage {
    Stage { hooks, limited: true }
}

const fn case(name: &'static str, bodies: &'static [&[Op]], stages: &'static [Stage]) -> Case {
    Case { name, bodies, stages, faults: false }
}

/// No body sets this flag.
const NEVER: Op = Await(2);

const PROGRAMS: &[Case] = &[
    case("one hook", &[&[], &[]], &[stage(&[1])]),
    case("three hooks", &[&[], &[], &[], &[]], &[stage(&[1, 2, 3])]),
    case("two that meet", &[&[], &[Set(0), Await(1)], &[Set(1), Await(0)]], &[stage(&[1, 2])]),
    case("one blocks for good", &[&[], &[NEVER], &[], &[]], &[stage(&[1, 2, 3])]),
    case("two block for good", &[&[], &[NEVER], &[NEVER], &[]], &[stage(&[1, 2, 3])]),
    case("two stages", &[&[], &[Set(0)], &[], &[Get(0)]], &[stage(&[1, 2]), stage(&[3])]),
    case("a wait for a later stage", &[&[], &[Await(0)], &[Set(0)]], &[stage(&[1]), stage(&[2])]),
    case("started by main", &[&[Start(1)], &[Await(0)], &[Set(0)]], &[stage(&[1, 2])]),
    case("started by a hook", &[&[], &[Start(2)], &[], &[]], &[stage(&[1, 2, 3])]),
    case("started a stage early", &[&[], &[Start(2)], &[], &[]], &[stage(&[1]), stage(&[2, 3])]),
    case("left behind", &[&[], &[NEVER], &[Set(0)], &[Get(0)]], &[limited(&[1, 2]), stage(&[3])]),
    case("freed later", &[&[], &[Await(0)], &[Set(0)], &[]], &[limited(&[1]), stage(&[2, 3])]),
];

/// Each program, with threads that can always be created and with threads that may not be.
pub fn all() -> Vec<Case> {
    PROGRAMS.iter().flat_map(|&case| [case, Case { faults: true, ..case }]).collect()
}

/// The form that proofs/Outcomes/Pool.lean reads.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.faults {
            writeln!(f, "faults")?;
        }
        for body in self.bodies {
            write!(f, "run")?;
            for op in *body {
                match op {
                    Set(flag) => write!(f, " set {flag}")?,
                    Await(flag) => write!(f, " await {flag}")?,
                    Get(flag) => write!(f, " get {flag}")?,
                    Start(hook) => write!(f, " start {hook}")?,
                }
            }
            writeln!(f)?;
        }
        for stage in self.stages {
            write!(f, "{}", if stage.limited { "limited-stage" } else { "stage" })?;
            stage.hooks.iter().try_for_each(|hook| write!(f, " {hook}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
