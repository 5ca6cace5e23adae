//! The breakpoints of one execution in the code outside the JDK.

use std::collections::HashSet;
use std::sync::Arc;

use curfew_jdwp::{Class, ClassId, Error, Location, Member, Op, Result, Vm};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::outline::{Candidate, Outline, Signature};
use crate::outline_cache::OutlineCache;
use crate::scope::{Depth, Scope};

/// A breakpoint is taken away once it has been passed so often, so that a long loop runs at full speed.
const MAX_VISITS: u32 = 5000;

pub(crate) struct Breakpoint {
    /// `None` at the entry of a synchronized method.
    pub op: Option<Arc<Op>>,
    visits: u32,
}

#[derive(Default)]
pub(crate) struct Breakpoints {
    breakpoints: FxHashMap<Location, Breakpoint>,
    /// Synchronized methods and volatile fields.
    shared: FxHashSet<Arc<Signature>>,
    harmless: FxHashSet<Arc<Member>>,
    /// Instructions that need a breakpoint if a class that is not yet loaded makes their member shared.
    undecided: FxHashMap<Arc<Signature>, Vec<(Location, Arc<Op>)>>,
    /// The names of the user's own classes.
    pub own_classes: Vec<String>,
    names: HashSet<String>,
    /// Whether none of the code of the next classes has run. That of the first has, or of a replaced one.
    are_classes_new: bool,
}

impl Breakpoints {
    /// Sets the breakpoints of classes that have been loaded.
    pub fn add(
        &mut self,
        vm: &mut Vm,
        scope: &Scope,
        outline_cache: &OutlineCache,
        classes: &[Class],
    ) -> Result<()> {
        let classes = classes.iter().map(|class| (class, scope.depth(&class.name)));
        let classes: Vec<_> = classes.filter(|(_, depth)| *depth != Depth::Blocking).collect();
        for &(class, depth) in &classes {
            if depth == Depth::Full {
                self.own_classes.push(class.name.clone());
            }
            if !self.names.insert(class.name.clone()) {
                outline_cache.distrust(&class.name);
            }
        }
        let outlines = outline_cache.outlines(vm, &classes)?;
        self.harmless.extend(outlines.iter().flat_map(|outline| &outline.harmless).cloned());
        let mut new = Vec::new();
        for signature in outlines.iter().flat_map(|outline| &outline.shared) {
            let waiting = self.undecided.remove(signature).into_iter().flatten();
            new.extend(waiting.map(|(at, op)| (at, Some(op))));
            self.shared.insert(signature.clone());
        }
        let added: FxHashSet<_> = classes.iter().map(|(class, _)| class.id).collect();
        for ((class, depth), outline) in classes.into_iter().zip(outlines) {
            new.extend(self.place(vm, class, depth, &outline)?);
        }
        let are_new = std::mem::replace(&mut self.are_classes_new, true);
        let running = if are_new { HashSet::new() } else { vm.running_methods()? };
        let is_idle = |entry: Location| added.contains(&entry.class) && !running.contains(&entry);
        vm.set_relayed_gates(new.iter().map(|(at, _)| *at), is_idle)?;
        self.breakpoints.extend(new.into_iter().map(|(at, op)| (at, Breakpoint { op, visits: 0 })));
        Ok(())
    }

    /// Gives the breakpoints that a class needs now, and notes those that it may need later.
    fn place(
        &mut self,
        vm: &mut Vm,
        class: &Class,
        depth: Depth,
        outline: &Outline,
    ) -> Result<Vec<(Location, Option<Arc<Op>>)>> {
        let mut new = Vec::new();
        for ((name, descriptor), candidates) in &outline.methods {
            let methods = vm.methods(class.id)?;
            let method = methods.iter().find(|it| it.name == *name && it.descriptor == *descriptor);
            let method = method.ok_or_else(|| {
                Error::Unsupported(format!("{} has lost its method {name}", class.name))
            })?;
            let before = new.len();
            for Candidate { offset, op, is_certain, member } in candidates {
                let at = method.at(*offset);
                let is_harmless = || {
                    depth == Depth::Full && op.member().is_some_and(|it| self.harmless.contains(it))
                };
                let is_shared = || member.as_ref().is_some_and(|it| self.shared.contains(it));
                if *is_certain && !is_harmless() || is_shared() {
                    new.push((at, Some(op.clone())));
                } else if let Some(member) = member {
                    self.undecided.entry(member.clone()).or_default().push((at, op.clone()));
                }
            }
            // A method reference reaches it through no call that has a breakpoint.
            if new.len() == before && depth == Depth::Full && method.is_synchronized() {
                new.push((method.entry(), None));
            }
        }
        Ok(new)
    }

    /// Drops what it knows of the instructions of a class.
    pub fn forget(&mut self, class: ClassId) {
        self.are_classes_new = false;
        self.breakpoints.retain(|at, _| at.class != class);
        for waiting in self.undecided.values_mut() {
            waiting.retain(|(at, _)| at.class != class);
        }
    }

    pub fn get(&self, at: Location) -> Option<&Breakpoint> {
        self.breakpoints.get(&at)
    }

    /// Notes that a thread has come to a breakpoint.
    pub fn visit(&mut self, vm: &mut Vm, at: Location) -> Result<()> {
        let Some(breakpoint) = self.breakpoints.get_mut(&at) else { return Ok(()) };
        breakpoint.visits += 1;
        if breakpoint.visits == MAX_VISITS { vm.clear_relayed_gate(at) } else { Ok(()) }
    }

    /// Whether a thread at this breakpoint offers its turn to another.
    pub fn yields(&self, at: Location) -> bool {
        let op = self.get(at).and_then(|breakpoint| breakpoint.op.as_deref());
        matches!(op, Some(Op::Call(call))
            if call.class == "java.lang.Thread" && ["yield", "onSpinWait"].contains(&&*call.name))
    }
}
