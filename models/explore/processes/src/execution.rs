//! The phases of one execution: the services, the program with its clients, its orphans, and the check.

use std::process::Command;
use std::time::Duration;

use curfew_explore::{Account, CheckRunner, Flow, Interruption, Supervised, Transcript, Workplace};
use curfew_process::sandbox::{Instance, Role};
use curfew_report::suite::Result;
use curfew_search::sweep::{Action, Horizon, Plan, Purpose, Visit};
use curfew_search::{End, Readiness, Settling, Stop};
use curfew_stacks::Runtime;
use nix::unistd::{Pid, getsid};

use crate::Commands;
use crate::horizon::Odometer;
use crate::lines::Lines;
use crate::parties::WORK_TO_START;
use crate::refusal::Refused;
use crate::stage::{Happening, PROGRAM, Setup, Stage};
use crate::steering::Steering;
use crate::story::Story;

/// How long a program may take to get ready.
const TIME_TO_START: Duration = Horizon::FAR.time;
const STEPS_TO_START: u64 = 50_000;
/// A program may print that it is ready just before it is.
const WORK_BEFORE_CLIENTS: Duration = Duration::from_millis(200);
const TIME_BETWEEN_SIGNALS: Duration = Duration::from_millis(1500);
/// A shutdown that has computed for so long when the search ends may be a hang.
const SUSPICIOUS: Duration = Duration::from_secs(1);

pub(crate) struct Execution<'a> {
    commands: &'a Commands<'a>,
    sandbox: &'a Instance,
    workplace: &'a Workplace,
    plan: &'a Plan,
    stage: Stage<'a>,
    steering: Steering<'a>,
    odometer: Odometer,
    settling: Settling,
    has_orphans: bool,
}

impl<'a> Execution<'a> {
    pub fn new(
        commands: &'a Commands,
        sandbox: &'a Instance,
        workplace: &'a Workplace,
        plan: &'a Plan,
    ) -> Result<Self> {
        let setup = Setup {
            around: plan.course.surroundings,
            traps_ticks: plan.traps_ticks,
            is_told: matches!(plan.purpose, Purpose::Trace | Purpose::Locate),
            has_program: true,
            deadline: plan.deadline,
        };
        Ok(Self {
            commands,
            sandbox,
            workplace,
            plan,
            stage: Stage::new(sandbox, commands.settings, workplace, setup)?,
            steering: Steering::new(sandbox, plan, Lines::new(&workplace.folder)),
            odometer: Odometer::new(plan.patience),
            settling: Settling::default(),
            has_orphans: false,
        })
    }

    fn phases(&mut self) -> Flow<End> {
        self.stage.start_services()?;
        self.stage.start(PROGRAM, &self.program())?;
        self.odometer.reset(&self.stage.tree);
        let stop = self.follow_program()?;
        self.steering.notes.stop = stop;
        let Some(status) = self.stage.status(PROGRAM) else {
            return self.tell_waits().map(|()| End::Stopped);
        };
        let (end, notes) = (End::from(status), &mut self.steering.notes);
        if notes.signals_sent == 0 {
            notes.signal_time = self.stage.tree.own_time(Role::Program);
        }
        self.await_orphans()?;
        if !self.steering.notes.is_ready && self.waits_for_listener() && !self.has_orphans {
            return Err(Refused::NeverListens(format!("ended with `{end}`")).into());
        }
        self.stage.end_clients().map(|()| end)
    }

    fn program(&self) -> Command {
        let given = &self.commands.program;
        let mut command = self.workplace.place(Command::new(given.get_program()));
        command
            .args(given.get_args())
            .envs(given.get_envs().filter_map(|(name, value)| Some((name, value?))));
        if let Some(folder) = given.get_current_dir() {
            command.current_dir(folder).env("PWD", folder);
        }
        let runtimes: &[_] = match self.plan.purpose {
            Purpose::Try | Purpose::Survey => &[],
            // Node would leave its files among the user's.
            Purpose::Locate if self.commands.settings.is_sandboxed => {
                &[Runtime::Python, Runtime::Node]
            }
            Purpose::Trace | Purpose::Locate => &[Runtime::Python],
        };
        command.envs(runtimes.iter().flat_map(|runtime| runtime.variables()));
        command
    }

    fn waits_for_listener(&self) -> bool {
        self.commands.settings.rules.readiness == Readiness::Listening
    }

    /// Until its first process has ended, or the execution has to be stopped.
    fn follow_program(&mut self) -> Flow<Option<Stop>> {
        while self.stage.status(PROGRAM).is_none() || self.steering.is_holding() {
            let happening = self.stage.next()?;
            let is_quiet = matches!(happening, Happening::Quiet);
            if !self.steering.notes.is_ready && self.is_ready(&happening)? {
                self.steering.begin(&mut self.stage);
                if self.plan.purpose == Purpose::Survey {
                    // Mappings are seen as they are made only from now on.
                    self.stage.tree.of(Role::Program).for_each(|(id, _)| self.look_at_mappings(id));
                }
                self.odometer.reset(&self.stage.tree);
                // The threads that wait have been woken, to be watched.
                if is_quiet {
                    continue;
                }
            }
            if self.steer(happening)? || (self.start_clients(is_quiet)? && is_quiet) {
                continue;
            }
            let stop = if self.steering.is_holding() {
                self.steering.keep_holds(&mut self.stage, is_quiet).map(|()| None)
            } else if self.stage.status(PROGRAM).is_some() {
                Ok(None)
            } else if !self.steering.notes.is_ready {
                self.await_readiness(is_quiet)
            } else if self.steering.notes.signals_sent == 0 {
                self.await_horizon(is_quiet)
            } else {
                self.await_end(is_quiet)
            };
            if let Some(stop) = stop? {
                return Ok(Some(stop));
            }
        }
        Ok(None)
    }

    fn listens_for_clients(&mut self) -> Flow<bool> {
        if self.sandbox.listeners(Role::Program)? == 0 {
            return Ok(false);
        }
        let (tree, has_fixed_address) = (&mut self.stage.tree, self.sandbox.has_fixed_address()?);
        let next_timer = tree.next_timer(&[Role::Program]).map(|time| tree.waited() + time);
        Ok(self.settling.is_over(has_fixed_address, tree.waited(), next_timer))
    }

    fn is_ready(&mut self, happening: &Happening) -> Flow<bool> {
        let is_quiet = matches!(happening, Happening::Quiet);
        Ok(match self.commands.settings.rules.readiness {
            Readiness::Printed(_) => self.stage.streams.output.has_awaited_text(),
            Readiness::Idle => is_quiet,
            Readiness::Listening => is_quiet && self.listens_for_clients()?,
            Readiness::AtOnce => matches!(happening, Happening::Changed(PROGRAM)),
        })
    }

    /// Says whether a signal has come while all was quiet, which it then no longer is.
    fn steer(&mut self, happening: Happening) -> Flow<bool> {
        let Self { stage, steering, odometer, .. } = self;
        match happening {
            Happening::Entering(tracee) => {
                odometer.steps += 1;
                steering.enter(stage, tracee)?;
            }
            Happening::Leaving(tracee, deed, result) => {
                steering.leave(stage, tracee, deed, result)?
            }
            Happening::Handled(tracee) => steering.handled(stage, tracee),
            Happening::Mapped(id) => self.look_at_mappings(id),
            Happening::Quiet => return steering.rest(stage),
            Happening::Changed(_) | Happening::Busy => {}
        }
        Ok(false)
    }

    /// Says whether it has started any.
    fn start_clients(&mut self, is_quiet: bool) -> Flow<bool> {
        let (notes, lines) = (&self.steering.notes, &self.commands.settings.clients);
        let is_due = notes.is_ready
            && notes.signals_sent == 0
            && (is_quiet || self.odometer.read(&self.stage.tree).work > WORK_BEFORE_CLIENTS);
        if lines.is_empty() || self.stage.clients.started.is_some() || !is_due {
            return Ok(false);
        }
        (0..lines.len()).try_for_each(|number| self.stage.start_client(number)).map(|()| true)
    }

    fn await_readiness(&mut self, is_quiet: bool) -> Flow<Option<Stop>> {
        let since = self.odometer.read(&self.stage.tree);
        let is_endless = since.work > WORK_TO_START
            || since.steps > STEPS_TO_START
            || since.time >= TIME_TO_START;
        let stop = if is_endless {
            Stop::Endless
        } else if is_quiet && !self.stage.tree.skip(TIME_TO_START - since.time)? {
            self.stage.tree.next_timer(&[Role::Program]).map_or(Stop::Deadlock, |_| Stop::Endless)
        } else {
            return Ok(None);
        };
        if self.waits_for_listener() {
            let instead = if stop == Stop::Deadlock { "went idle" } else { "went on and on" };
            return Err(Refused::NeverListens(instead.into()).into());
        }
        Ok(Some(stop))
    }

    /// Lets the program run on, until it has come to the horizon or to rest, and then signals it.
    fn await_horizon(&mut self, is_quiet: bool) -> Flow<Option<Stop>> {
        let planned = self.steering.next_move().map(|it| it.at).filter(|at| at.horizon().is_some());
        let has_signals = !self.commands.settings.rules.signals.is_empty();
        let horizon = planned.and_then(Visit::horizon).unwrap_or(self.plan.horizon);
        let horizon = if has_signals { horizon } else { Horizon::FAR };
        let Some(reached) = self.odometer.advance(&mut self.stage, horizon, is_quiet)? else {
            return Ok(None);
        };
        let has_more =
            !is_quiet || self.stage.tree.next_timer(&[Role::Program, Role::Service]).is_some();
        self.steering.notes.has_met_horizon = has_more;
        if !has_signals {
            return Ok(Some(if has_more { Stop::Endless } else { Stop::Deadlock }));
        }
        let at = planned.unwrap_or(Visit::at_horizon(reached));
        self.steering.signal_now(&mut self.stage, Some(at)).map(|()| None)
    }

    fn look_at_mappings(&self, process: Pid) {
        self.commands.mapped_files.look_at(process, &self.workplace.folder);
    }

    /// Sends the further signals, and waits out the grace period after the last.
    fn await_end(&mut self, is_quiet: bool) -> Flow<Option<Stop>> {
        let (rules, tree) = (&self.commands.settings.rules, &mut self.stage.tree);
        let spent = tree.own_time(Role::Program).saturating_sub(self.steering.grace_from);
        if self.steering.notes.signals_sent < rules.signals.len() {
            let is_aimed = self.steering.next_move().is_some_and(|it| it.action != Action::Pause);
            let left = TIME_BETWEEN_SIGNALS.saturating_sub(spent);
            if left.is_zero() || (is_quiet && !(is_aimed && tree.skip(left)?)) {
                self.steering.signal_now(&mut self.stage, None)?;
            }
            return Ok(None);
        }
        if spent > rules.grace {
            return Ok(Some(Stop::Late));
        }
        if is_quiet && !tree.skip(rules.grace - spent)? {
            let can_move =
                tree.next_timer(&[Role::Program, Role::Service]).is_some() || tree.has_called_out();
            return Ok(Some(if can_move { Stop::Late } else { Stop::Deadlock }));
        }
        Ok(None)
    }

    fn await_orphans(&mut self) -> Flow<()> {
        let rules = &self.commands.settings.rules;
        if self.stage.run_for(rules.grace, Role::Program, |stage| {
            stage.tree.of(Role::Program).next().is_none()
        })? {
            return Ok(());
        }
        let has_own_session = |id| getsid(Some(id)) != Ok(self.sandbox.init());
        let listens = self.sandbox.listeners(Role::Program)? > 0;
        let daemon =
            self.stage.tree.of(Role::Program).find(|(id, _)| listens || has_own_session(*id));
        if let Some((_, daemon)) =
            daemon.filter(|_| self.steering.notes.signals_sent == 0 && !rules.allows_orphans)
        {
            return Err(Refused::Daemon(daemon.name.clone()).into());
        }
        self.has_orphans = !rules.allows_orphans;
        if self.has_orphans { self.tell_waits() } else { Ok(()) }
    }

    fn tell_waits(&mut self) -> Flow<()> {
        self.stage.drain()?;
        if self.plan.purpose == Purpose::Trace {
            self.stage.story.iter_mut().for_each(Story::close);
            let waits = self.steering.lines.waits(&mut self.stage)?;
            self.stage.story.iter_mut().for_each(|story| story.trace.waits.clone_from(&waits));
        }
        Ok(())
    }
}

impl Supervised for Execution<'_> {
    fn run(&mut self) -> Flow<End> {
        let ended = self.phases();
        if let Err(Interruption::Ended(_)) = ended {
            let (tree, notes) = (&self.stage.tree, &mut self.steering.notes);
            notes.stop = Some(Stop::Abandoned);
            notes.is_overdue = notes.signals_sent > 0
                && self.stage.status(PROGRAM).is_none()
                && tree.work(Role::Program) > self.steering.work_at_signal + SUSPICIOUS;
        }
        ended
    }

    fn account(&mut self) -> Account {
        self.steering.finish();
        if self.steering.has_spared_interpreter {
            let why = "an interpreter got the signal inside each wait, and never just before one";
            self.commands.leave_out("interpreters", why.into());
        }
        let mut notes = std::mem::take(&mut self.steering.notes);
        notes.has_read_ticks = self.stage.tree.has_read_ticks;
        notes.asks_for_input = self.stage.asks_for_input;
        notes.asks_for_processors = self.stage.tree.has_counted_processors();
        let trace = self.stage.story.take().map(|story| story.finish()).unwrap_or_default();
        let transcript = Transcript { panic: self.stage.panic.take(), trace };
        let output = std::mem::take(&mut self.stage.streams.output);
        Account { output, transcript, notes, has_orphans: self.has_orphans }
    }

    fn check_runner(&mut self) -> &mut dyn CheckRunner {
        &mut self.stage
    }
}
