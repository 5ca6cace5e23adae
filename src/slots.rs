//! The ten system slots, which are the shutdown sequence.

use std::mem;
use std::path::PathBuf;

use crate::hooks::Registry;
use crate::platform::{Event, Platform};
use crate::runtime::{Routine, Section, swallow};
use crate::{Cause, Phase, Runtime, SlotError};

const COUNT: u8 = 10;
const HOOKS: u8 = 1;
const FILES: u8 = 2;

#[derive(Default, Hash)]
pub(crate) struct Slots {
    slots: [Slot; COUNT as usize],
    /// How many slots have been made current. It only grows, so none runs twice (`slot-order`).
    pub reached: u8,
}

#[derive(Default, Hash)]
enum Slot {
    #[default]
    Free,
    Filled(Routine),
    Spent,
}

/// What the sequence does next.
#[derive(Hash)]
enum Work {
    Nothing,
    Hooks(Registry),
    Files(Vec<PathBuf>),
    Routine(Routine),
    Finalizers,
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
        if late {
            P::observe(Event::LateSlot);
        }
        let verdict = self.lock(|s| {
            let is_ahead = number >= s.slots.reached.max(1);
            let is_open = s.progress.phase == Phase::Running || (late && is_ahead);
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
        verdict.map_err(|(refusal, _)| refusal)
    }

    /// Runs the slots that have not been reached, then the finalizers if they are on. An exit in a
    /// routine comes here again.
    pub(crate) fn run_sequence(&self, cause: Cause) {
        while let Some(work) = self.lock(Self::next_work) {
            match work {
                Work::Nothing => {}
                Work::Hooks(hooks) => self.run_hooks(hooks, cause),
                Work::Files(files) => files.iter().for_each(|path| P::delete(path)),
                Work::Routine(routine) => swallow::<P>(routine.value),
                Work::Finalizers => return self.run_finalizers(),
            }
        }
    }

    fn next_work(s: &mut Section) -> Option<Work> {
        while s.slots.reached < COUNT {
            match Self::reach_next_slot(s) {
                Work::Nothing if !P::stops_at_empty_slots() => {}
                work => return Some(work),
            }
        }
        s.finalizers.switched_on.then(|| {
            Self::advance(s, Phase::Finalizers);
            Work::Finalizers
        })
    }

    fn reach_next_slot(s: &mut Section) -> Work {
        let number = s.slots.reached;
        s.slots.reached += 1;
        P::observe(Event::Slot(number));
        match number {
            // Nobody can tell taking a registry from making its slot current, so they are one step.
            HOOKS => Work::Hooks(mem::take(&mut s.hooks.registry)),
            FILES => Work::Files(s.files.close()),
            _ => s.slots.slots[usize::from(number)].spend().map_or(Work::Nothing, Work::Routine),
        }
    }
}

impl Slot {
    fn spend(&mut self) -> Option<Routine> {
        let Self::Filled(routine) = mem::take(self) else { return None };
        *self = Self::Spent;
        Some(routine)
    }
}
