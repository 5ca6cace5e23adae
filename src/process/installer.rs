//! The order in which a runtime is tied to its process.

use std::sync::{Arc, OnceLock};

use super::system::System;
use crate::cause::Signal;
use crate::error::InstallError;
use crate::options::{Options, Reaction};
use crate::runtime::Runtime;
use crate::seam::{Monitor, Platform};

/// One thread may come to run the sequence, and the other then goes on listening. Both are created
/// at once, so a signal still works when no thread can be (`no-thread-loses-nothing`).
const LISTENERS: usize = 2;

/// Makes and keeps the one runtime of a process.
pub struct Installer<S: System> {
    stage: S::Monitor<Stage>,
    /// Set in the step that reaches [`Stage::Installed`].
    runtime: OnceLock<Runtime<S>>,
}

#[derive(Clone, Copy, PartialEq, Hash)]
enum Stage {
    Absent,
    Installing,
    Installed,
}

/// Whether the listeners are needed, once that is known.
type GoAhead<S> = Arc<<S as Platform>::Monitor<Option<bool>>>;

impl<S: System> Default for Installer<S> {
    fn default() -> Self {
        Self { stage: Monitor::new(Stage::Absent), runtime: OnceLock::new() }
    }
}

impl<S: System> Installer<S> {
    /// The runtime, if it has been installed. It takes no lock, and no step that a model could see.
    pub(super) fn get(&self) -> Option<&Runtime<S>> {
        self.runtime.get()
    }

    /// The runtime, if there is one once an installation that is under way has ended.
    pub fn settled(&self) -> Option<&Runtime<S>> {
        let stage = self.stage.wait(|stage| (**stage != Stage::Installing).then_some(**stage));
        if stage == Stage::Installed { self.get() } else { None }
    }

    /// Installs a runtime. Nobody gets it until every way of ending leads to it, so no hook is
    /// accepted that a signal or an exit could bypass.
    pub fn install(&self, options: Options) -> Result<&Runtime<S>, InstallError> {
        self.stage
            .wait(|stage| match **stage {
                Stage::Absent => {
                    **stage = Stage::Installing;
                    Some(Ok(()))
                }
                Stage::Installing => None,
                Stage::Installed => Some(Err(())),
            })
            .map_err(|()| InstallError::AlreadyInstalled)?;

        let runtime = Runtime::with_options(options);
        let go_ahead: GoAhead<S> = Arc::new(Monitor::new(None));
        let result = Self::connect(&runtime, &go_ahead);
        go_ahead.lock(|is_needed| {
            **is_needed = Some(result.is_ok());
            is_needed.notify_all();
        });
        self.stage.lock(|stage| {
            if result.is_ok() {
                self.runtime.get_or_init(|| runtime);
                **stage = Stage::Installed;
            } else {
                **stage = Stage::Absent;
            }
            stage.notify_all();
        });
        result?;
        Ok(self.get().expect("it was just set"))
    }

    /// What can be refused comes first, since a handler with no listener would swallow signals.
    fn connect(runtime: &Runtime<S>, go_ahead: &GoAhead<S>) -> Result<(), InstallError> {
        let signals = S::prepare_signals(runtime.options())?;
        if !signals.is_empty() {
            for _ in 0..LISTENERS {
                let (runtime, go_ahead, signals) =
                    (runtime.clone(), go_ahead.clone(), signals.clone());
                S::spawn("signals", move || {
                    if go_ahead.wait(|is_needed| **is_needed) {
                        Self::listen(&runtime, &signals);
                    }
                })?;
            }
        }
        S::watch_exits()?;
        for signal in signals {
            S::catch(signal)?;
        }
        Ok(())
    }

    fn listen(runtime: &Runtime<S>, signals: &[Signal]) {
        // Only now, or a signal that was blocked and pending would have its default action.
        S::unblock(signals);
        while let Some(signal) = S::next_signal() {
            match runtime.options().reaction(signal) {
                Reaction::ShutDown => runtime.exit_by_signal(signal),
                Reaction::Dump => runtime.warn(|| runtime.dump()),
                Reaction::Default => {}
            }
        }
    }
}
