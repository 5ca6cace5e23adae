//! Starts and ends what runs beside the program, at either level: the services, the clients and the check.

use std::os::fd::{BorrowedFd, RawFd};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use curfew_explore::{CheckRunner, Flow};
use curfew_process::sandbox::Role;

use crate::refusal::Refused;
use crate::stage::{Happening, Stage};
use crate::tree::Party;

const CHECK: Party = Party { role: Role::Check, number: 0 };
/// How long a service may take to get ready.
const TIME_FOR_A_SERVICE: Duration = Duration::from_secs(5 * 60);
/// How long a service or the program may compute for that.
pub(crate) const WORK_TO_START: Duration = Duration::from_secs(2 * 60);
/// A script that starts a service may wait for it, and then go on to fill it.
const TIME_TO_SETTLE: Duration = Duration::from_millis(1100);
/// How long clients may go on after the program, to print what they have got.
const TIME_FOR_CLIENTS: Duration = Duration::from_secs(2);

impl Stage<'_> {
    fn shell(&self, line: &str) -> Command {
        let mut command = self.workplace.place(Command::new("sh"));
        command.args(["-c", line]);
        command
    }

    /// Runs the tree until `is_done`, and says whether that came within `limit` of a role's own time.
    pub fn run_for(
        &mut self,
        limit: Duration,
        role: Role,
        is_done: impl Fn(&Stage) -> bool,
    ) -> Flow<bool> {
        let end = self.tree.own_time(role) + limit;
        while !is_done(self) {
            let is_quiet = matches!(self.next()?, Happening::Quiet);
            let left = end.saturating_sub(self.tree.own_time(role));
            if left.is_zero() || (is_quiet && !self.tree.skip(left)?) {
                return Ok(is_done(self));
            }
        }
        Ok(true)
    }

    /// Returns once each listens and is quiet.
    pub fn start_services(&mut self) -> Flow<()> {
        (0..self.settings.services.len()).try_for_each(|number| self.start_service(number))
    }

    fn start_service(&mut self, number: usize) -> Flow<()> {
        let (party, line) =
            (Party { role: Role::Service, number }, &self.settings.services[number]);
        let (listeners, tree) = (self.sandbox.listeners(Role::Service)?, &self.tree);
        let (end, end_of_work) = (
            tree.own_time(Role::Service) + TIME_FOR_A_SERVICE,
            tree.work(Role::Service) + WORK_TO_START,
        );
        self.start(party, &self.shell(line))?;
        let (mut listens, mut changed) = (false, self.tree.waited());
        loop {
            let happening = self.next()?;
            let tree = &mut self.tree;
            let mut left = end.saturating_sub(tree.own_time(Role::Service));
            match happening {
                Happening::Changed(_) => changed = tree.waited(),
                Happening::Quiet => {
                    listens = listens || self.sandbox.listeners(Role::Service)? > listeners;
                    let limit = if listens {
                        (changed + TIME_TO_SETTLE).saturating_sub(tree.waited())
                    } else {
                        left
                    };
                    if !tree.skip(limit.min(left))? {
                        left = Duration::ZERO;
                    }
                }
                _ => {}
            }
            if left.is_zero() && listens {
                return Ok(());
            }
            if left.is_zero() || tree.work(Role::Service) > end_of_work {
                let output = self.streams.end_of_services();
                return Err(Refused::ServiceNotReady { command: line.clone(), output }.into());
            }
        }
    }

    pub fn start_client(&mut self, number: usize) -> Flow<()> {
        self.clients.started.get_or_insert(self.tree.own_time(Role::Client));
        self.start(
            Party { role: Role::Client, number },
            &self.shell(&self.settings.clients[number]),
        )
    }

    /// Call it when the program has ended. Whatever is left of that goes too.
    pub fn end_clients(&mut self) -> Flow<()> {
        self.run_for(TIME_FOR_CLIENTS, Role::Client, |stage| {
            !stage.clients.are_alive(&stage.tree)
        })?;
        while self.tree.kill(&[Role::Program, Role::Client]) {
            self.next()?;
        }
        self.drain().map(drop)
    }
}

impl CheckRunner for Stage<'_> {
    fn run_check(
        &mut self,
        command: &Command,
        streams: &[(RawFd, BorrowedFd)],
        limit: Duration,
    ) -> Flow<Option<ExitStatus>> {
        self.tree.stop_watching(Role::Service);
        self.tree.date_files()?;
        let id = self.tree.start(CHECK, command, streams, false)?;
        self.roots.insert(CHECK, (id, None));
        self.run_for(limit, Role::Check, |stage| stage.status(CHECK).is_some())?;
        Ok(self.status(CHECK))
    }
}
