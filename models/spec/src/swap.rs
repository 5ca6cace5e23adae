//! Exchanging the names of two threads, wherever a state has them.

use crate::event::Who;
use crate::ids::{Actor, ThreadId};
use crate::machine::{Pc, State};
use crate::op::Handled;

#[derive(Clone, Copy)]
pub(crate) struct Swap(pub ThreadId, pub ThreadId);

impl Swap {
    pub fn id(self, id: ThreadId) -> ThreadId {
        if id == self.0 {
            self.1
        } else if id == self.1 {
            self.0
        } else {
            id
        }
    }

    pub fn who(self, who: Who) -> Who {
        if let Who::Thread(id) = who { Who::Thread(self.id(id)) } else { who }
    }

    /// A hidden thread's index is past those of the scenario's threads, and so stays.
    fn index(self, index: u16) -> u16 {
        u8::try_from(index).map_or(index, |id| self.id(ThreadId(id)).0.into())
    }

    fn level(self, level: Handled) -> Handled {
        if let Handled::Thread(id) = level { Handled::Thread(self.id(id)) } else { level }
    }

    fn pc(self, pc: &mut Pc) {
        match pc {
            Pc::Join(id)
            | Pc::JoinTimed(id)
            | Pc::HostHook(id)
            | Pc::JoinHook(id)
            | Pc::AwaitHook(id) => {
                *id = self.id(*id);
            }
            Pc::FindHandler(level) => *level = self.level(*level),
            Pc::Unstarted
            | Pc::Next
            | Pc::Checked
            | Pc::Write(_)
            | Pc::Die
            | Pc::Dead
            | Pc::WatchThreads
            | Pc::WatchDeadline
            | Pc::Enter
            | Pc::Stalled
            | Pc::TakeMonitor
            | Pc::Slot(_)
            | Pc::TakeHooks
            | Pc::StartHook
            | Pc::TakeFiles
            | Pc::DeleteFile
            | Pc::AfterSlots
            | Pc::TakeFinalizer
            | Pc::AwaitFinalizers(_)
            | Pc::ReleaseMonitor
            | Pc::End(_)
            | Pc::Kill(_) => {}
        }
    }

    pub fn state(self, State { shared, threads }: &mut State) {
        threads.swap(self.0.index(), self.1.index());
        for thread in threads {
            thread.who = self.who(thread.who);
            if let Some(Actor::Thread(id) | Actor::Handler(_, id)) = &mut thread.actor {
                *id = self.id(*id);
            }
            self.pc(&mut thread.pc);
        }
        shared.runner = shared.runner.map(|runner| self.index(runner));
        for (_, owner) in &mut shared.locks {
            *owner = self.index(*owner);
        }
        shared.locks.sort_unstable();
        for (level, _) in &mut shared.handlers {
            *level = self.level(*level);
        }
        shared.handlers.sort_unstable();
    }
}
