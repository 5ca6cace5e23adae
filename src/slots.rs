//! The ten system slots, which are the shutdown sequence.

use std::mem;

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

/// What the current slot holds.
#[derive(Hash)]
enum Work {
    Nothing,
    Hooks(Registry),
    Files,
    Routine(Routine),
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

    /// Runs the slots that have not been reached. An exit in a routine comes here again.
    pub(crate) fn run_slots(&self, cause: Cause) {
        while let Some(work) = self.lock(Self::reach_next_slot) {
            match work {
                Work::Nothing => {}
                Work::Hooks(hooks) => self.run_hooks(&hooks, cause),
                Work::Files => self.delete_files(),
                Work::Routine(routine) => swallow::<P>(routine.value),
            }
        }
    }

    fn reach_next_slot(s: &mut Section) -> Option<Work> {
        let number = Some(s.slots.reached).filter(|number| *number < COUNT)?;
        s.slots.reached += 1;
        P::observe(Event::Slot(number));
        Some(match number {
            // The registry closed when shutdown began, so taking it needs no step of its own.
            HOOKS => Work::Hooks(mem::take(&mut s.hooks.registry)),
            FILES => Work::Files,
            _ => s.slots.slots[usize::from(number)].spend().map_or(Work::Nothing, Work::Routine),
        })
    }
}

impl Slot {
    fn spend(&mut self) -> Option<Routine> {
        let Self::Filled(routine) = mem::take(self) else { return None };
        *self = Self::Spent;
        Some(routine)
    }
}
