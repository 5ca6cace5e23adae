//! The ten system slots, which are the shutdown sequence.

use std::mem;
use std::path::PathBuf;

use crate::cause::{Cause, Phase};
use crate::error::SlotError;
use crate::panic::swallow;
use crate::runtime::Runtime;
use crate::seam::{Event, Platform};
use crate::state::Section;
use crate::state::hooks::Registry;
use crate::state::slots::{Extent, Routine, SLOT_COUNT, Slot};

const HOOKS: u8 = 1;
const FILES: u8 = 2;

/// What the sequence does next.
#[derive(Hash)]
enum Work {
    Nothing,
    Hooks(Registry),
    Files(Vec<(PathBuf, Extent)>),
    Routine(Routine),
    Finalizers,
    /// End the process, with this status if one was set.
    End(Option<i32>),
}

impl<P: Platform> Runtime<P> {
    /// Puts `routine` in a system slot. Slots 0 to 9 run in order on the thread that shuts down:
    /// slot 1 runs the hooks, and slot 2 deletes files. A panic in a routine reaches no handler.
    pub fn set_slot(
        &self,
        slot: u8,
        routine: impl FnOnce() + Send + 'static,
    ) -> Result<(), SlotError> {
        self.fill_slot(slot, false, Routine::new::<P>(Box::new(routine)))
    }

    /// As [`set_slot`](Self::set_slot), but also during shutdown, for a slot above the current one.
    pub fn set_slot_late(
        &self,
        slot: u8,
        routine: impl FnOnce() + Send + 'static,
    ) -> Result<(), SlotError> {
        self.fill_slot(slot, true, Routine::new::<P>(Box::new(routine)))
    }

    /// `late-slot`
    fn fill_slot(&self, number: u8, late: bool, routine: Routine) -> Result<(), SlotError> {
        if self.options().is_in_forked_child() {
            return Err(SlotError::Forked);
        }
        if late {
            P::observe(Event::LateSlot);
        }
        // A refused routine is handed back, so that it is dropped outside the lock.
        let verdict = self.lock(|s| {
            let is_ahead = number >= s.slots.reached.max(1);
            let is_open = !s.progress.has_begun() || (late && is_ahead);
            let refusal = match s.slots.slots.get_mut(usize::from(number)) {
                None => SlotError::NoSuchSlot,
                Some(Slot::Filled(_) | Slot::Spent) => SlotError::Taken,
                Some(_) if number == HOOKS || number == FILES => SlotError::Taken,
                Some(_) if !is_open => SlotError::InProgress,
                Some(slot) => {
                    *slot = Slot::Filled(routine);
                    return Ok(());
                }
            };
            Err((refusal, routine))
        });
        verdict.map_err(|(refusal, _routine)| refusal)
    }

    /// Runs the slots that have not been reached, then the finalizers if they are on. An exit in a
    /// routine comes here again. Returns the status that was set in place of the cause's, if one was.
    pub(crate) fn run_sequence(&self, cause: Cause) -> Option<i32> {
        loop {
            match self.lock(Self::next_work) {
                Work::Nothing => {}
                Work::Hooks(hooks) => self.run_hooks(hooks, cause),
                Work::Files(paths) => Self::delete_files(paths),
                Work::Routine(routine) => swallow::<P>(routine.value),
                Work::Finalizers => return self.run_finalizers(),
                Work::End(status) => return status,
            }
        }
    }

    fn next_work(s: &mut Section) -> Work {
        while s.slots.reached < SLOT_COUNT {
            match Self::reach_next_slot(s) {
                Work::Nothing if !P::stops_at_empty_slots() => {}
                work => return work,
            }
        }
        if !s.finalizers.switched_on {
            return Work::End(s.progress.status);
        }
        s.progress.advance::<P>(Phase::Finalizers);
        Work::Finalizers
    }

    fn reach_next_slot(s: &mut Section) -> Work {
        let number = s.slots.reached;
        s.slots.reached += 1;
        P::observe(Event::Slot(number));
        match number {
            // Nobody can tell taking a registry from making its slot current, so they are one step.
            HOOKS => Work::Hooks(mem::take(&mut s.hooks.registry)),
            FILES => Work::Files(s.files.close()),
            _ => match s.slots.slots[usize::from(number)].spend() {
                Some(routine) => Work::Routine(routine),
                None => Work::Nothing,
            },
        }
    }
}
