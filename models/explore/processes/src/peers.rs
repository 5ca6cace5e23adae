//! The clients and the services of a program at the level `threads`, where each is one more thread.
//!
//! In its turn, a peer runs until it is quiet. Out of its turn it may do what nobody can notice, such as
//! tick, and is held as soon as it uses a connection. It is then ready. So the program never sees an
//! answer early. A timer that runs out in real time changes a schedule only if the peer then acts on it,
//! as a client does that gives up. Stopping the processes with a signal was rejected, since nothing would
//! then tell that one has something to do.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use curfew_explore::{CheckRunner, Flow, Interruption, News, Peers, Venue};
use curfew_process::sandbox::Role;
use curfew_search::{Clients, End, Lease, Point, Readiness, Runner, Signal, Site};
use nix::libc;

use crate::clients::{self, is_sleep};
use crate::deeds::{Class, Deed};
use crate::objects::Kind;
use crate::refusal::Refused;
use crate::stage::{Happening, Setup, Stage};
use crate::story::Story;
use crate::tree::{Party, Tracee, with_slack};

const ROLES: [Role; 2] = [Role::Client, Role::Service];
/// How long the peers may compute before they are quiet again.
const MAX_WORK: Duration = Duration::from_secs(20);
/// Times that come from the real clock are rounded to this, so that they are the same in most executions.
const GRAIN: Duration = Duration::from_millis(10);

/// Who may use connections.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Nobodys,
    Of(Party),
    /// The program has ended.
    Everybodys,
}

impl Turn {
    fn includes(self, party: Party) -> bool {
        self == Self::Everybodys || self == Self::Of(party)
    }
}

struct TracedPeers<'a> {
    stage: Stage<'a>,
    news: &'a RefCell<News>,
    /// How much of the clients' output is in the news.
    told_bytes: usize,
    turn: Turn,
    /// The threads that wait for their party's turn.
    held: Vec<Tracee>,
    /// When each sleep of a client ends, in the program's own time.
    sleeps: BTreeMap<Tracee, Duration>,
    /// The program's own time at the last turn.
    now: Duration,
    /// How long the program has waited since that turn.
    idle: Duration,
    /// The part of that by which the peers' clock is behind.
    owed: Duration,
    /// These two are asked only if the clients wait for them.
    has_listener: bool,
    has_fixed_address: bool,
}

/// Starts the services, and returns once they are ready. The clients start in their first turns.
pub fn start_peers(venue: Venue<'_>) -> Flow<Box<dyn Peers + '_>> {
    let Venue { sandbox, settings, workplace, news, is_traced, deadline } = venue;
    let setup = Setup { is_told: is_traced, deadline, ..Setup::default() };
    let mut peers = TracedPeers {
        stage: Stage::new(sandbox, settings, workplace, setup)?,
        news,
        told_bytes: 0,
        turn: Turn::Everybodys,
        held: Vec::new(),
        sleeps: BTreeMap::new(),
        now: Duration::ZERO,
        idle: Duration::ZERO,
        owed: Duration::ZERO,
        has_listener: false,
        has_fixed_address: false,
    };
    peers.stage.start_services()?;
    ROLES.into_iter().for_each(|role| peers.stage.tree.watch(role));
    peers.settle()?;
    peers.turn = Turn::Nobodys;
    // How the services got ready is no part of the story.
    peers.stage.story.iter_mut().for_each(|story| *story = Story::default());
    Ok(Box::new(peers))
}

impl TracedPeers<'_> {
    /// The scheduler numbers the clients first, and then the services.
    fn party(&self, thread: usize) -> Party {
        match thread.checked_sub(self.stage.settings.clients.len()) {
            Some(number) => Party { role: Role::Service, number },
            None => Party { role: Role::Client, number: thread },
        }
    }

    fn party_of(&self, tracee: Tracee) -> Party {
        self.stage.tree.process_of(tracee).party
    }

    fn work(&self) -> Duration {
        ROLES.into_iter().map(|role| self.stage.tree.work(role)).sum()
    }

    /// Lets every thread run that is not held, until all are quiet.
    fn settle(&mut self) -> Flow<()> {
        let end_of_work = self.work() + MAX_WORK;
        loop {
            match self.stage.next()? {
                Happening::Entering(tracee) => self.enter(tracee),
                Happening::Leaving(tracee, deed, result) => self.leave(tracee, &deed, result),
                Happening::Quiet => break,
                Happening::Changed(Party { role: Role::Client, .. }) | Happening::Busy => {
                    self.stage.clients.refuse_if_endless(&self.stage.tree)?;
                }
                Happening::Changed(_) | Happening::Handled(_) | Happening::Mapped(_) => {}
            }
            if self.work() > end_of_work {
                return Err(Refused::BusyPeer(MAX_WORK).into());
            }
        }
        let tree = &mut self.stage.tree;
        tree.pause();
        self.held.retain(|tracee| tree.threads.contains_key(tracee));
        self.sleeps.retain(|tracee, _| tree.threads.contains_key(tracee));
        Ok(())
    }

    fn enter(&mut self, tracee: Tracee) {
        let (deed, thread) = (&self.stage.deeds[&tracee], &self.stage.tree.threads[&tracee]);
        let is_of_client = self.party_of(tracee).role == Role::Client;
        match thread.time_limit() {
            _ if self.turn == Turn::Everybodys => {}
            Some((length, _)) if is_of_client && is_sleep(tracee, thread) => {
                self.sleeps.entry(tracee).or_insert(self.now + round(length));
            }
            _ if deed.call.number == libc::SYS_connect
                || (deed.has_effect() && is_connection(deed)) =>
            {
                self.stage.clients.acts += u64::from(is_of_client && deed.class == Class::Send);
                self.await_turn(tracee);
            }
            _ => {}
        }
    }

    fn leave(&mut self, tracee: Tracee, deed: &Deed, result: i64) {
        if self.sleeps.contains_key(&tracee) {
            // The real clock may get there before the program's.
            match result {
                0 => self.stage.tree.hold(tracee),
                _ => _ = self.sleeps.remove(&tracee),
            }
        } else if deed.class == Class::Receive
            && (is_connection(deed) || deed.object.kind == Kind::Listener)
            && (result >= 0 || result == -i64::from(libc::ECONNRESET))
        {
            self.await_turn(tracee);
        }
    }

    fn await_turn(&mut self, tracee: Tracee) {
        if !self.turn.includes(self.party_of(tracee)) {
            self.stage.tree.hold(tracee);
            self.held.push(tracee);
        }
    }

    /// Lets the threads go on whose turn it is, if they were held or their sleep is over.
    fn release(&mut self) -> Flow<()> {
        let (tree, turn, now) = (&mut self.stage.tree, self.turn, self.now);
        let has_turn = |tracee: &Tracee| turn.includes(tree.process_of(*tracee).party);
        let is_over = |tracee: &Tracee, until: &mut Duration| *until <= now && has_turn(tracee);
        let woken: Vec<_> = self.sleeps.extract_if(.., is_over).map(|(tracee, _)| tracee).collect();
        let freed: Vec<_> = self.held.extract_if(.., |tracee| has_turn(tracee)).collect();
        let ends = woken.iter().filter_map(|tracee| tree.threads[tracee].time_limit());
        let rest = ends.map(|(_, end)| end.saturating_sub(tree.now())).max().unwrap_or_default();
        let time = rest.max(std::mem::take(&mut self.owed));
        if !time.is_zero() {
            tree.jump(time)?;
        }
        woken.into_iter().chain(freed).for_each(|tracee| tree.release(tracee));
        Ok(())
    }

    fn tell_news(&mut self) {
        let (mut news, printed) = (self.news.borrow_mut(), self.stage.streams.output.bytes());
        news.printed.extend(&printed[std::mem::replace(&mut self.told_bytes, printed.len())..]);
        news.events.extend(
            self.stage.story.iter_mut().flat_map(|story| std::mem::take(story).finish().events),
        );
    }

    fn point(&mut self) -> Flow<Point> {
        let Stage { settings, sandbox, tree, roots, clients, .. } = &self.stage;
        if settings.rules.readiness == Readiness::Listening
            && clients.started.is_none()
            && !self.has_fixed_address
        {
            self.has_listener = sandbox.listeners(Role::Program)? > 0;
            self.has_fixed_address = self.has_listener && sandbox.has_fixed_address()?;
        }
        let mut point = Point {
            clients: Clients {
                has_listener: self.has_listener,
                has_fixed_address: self.has_fixed_address,
                is_any_asleep: !self.sleeps.is_empty(),
                is_any_alive: clients.are_alive(tree),
                ..Clients::default()
            },
            ..Point::default()
        };
        for thread in 0..settings.clients.len() + settings.services.len() {
            let party = self.party(thread);
            let sleeps = self.sleeps.iter().filter(|(tracee, _)| self.party_of(**tracee) == party);
            if !roots.contains_key(&party) {
                point.clients.unstarted.push(thread);
            } else if self.held.iter().any(|tracee| self.party_of(*tracee) == party) {
                point.ready.push(thread);
            } else {
                point.sleeping.extend(sleeps.map(|(_, until)| (thread, *until)).min());
            }
        }
        if self.sleeps.values().any(|until| until.saturating_sub(self.now) > clients::MAX_TIME) {
            return Err(clients::Clients::too_slow().into());
        }
        Ok(point)
    }
}

impl Runner<Interruption> for TracedPeers<'_> {
    fn look(&mut self) -> Flow<Point> {
        if !self.stage.tree.is_quiet() {
            self.settle()?;
        }
        self.point()
    }

    fn run(&mut self, thread: usize, lease: Lease) -> Flow<Point> {
        let (party, acts) = (self.party(thread), self.stage.clients.acts);
        (self.turn, self.now, self.idle) = (Turn::Of(party), lease.now, Duration::ZERO);
        self.release()?;
        if !self.stage.roots.contains_key(&party) {
            self.stage.start_client(party.number)?;
        }
        self.settle()?;
        self.turn = Turn::Nobodys;
        self.tell_news();
        let mut point = Point { steps: 1, site: Site(!(thread as u64)), ..self.point()? };
        point.clients.have_acted = self.stage.clients.acts != acts;
        Ok(point)
    }

    /// Only a token that was made for something else sends one.
    fn signal(&mut self, _: Signal, _: Duration) -> Flow<Point> {
        self.point()
    }

    fn wait(&mut self, limit: Duration) -> Flow<Option<Duration>> {
        let mut waited = Duration::ZERO;
        loop {
            let next = self.stage.tree.next_timer(&ROLES).map(|time| with_slack(time, self.idle));
            let time = next.map(|time| time.saturating_sub(self.owed));
            let step = time.unwrap_or(Duration::MAX).min(limit - waited);
            (waited, self.idle, self.owed) = (waited + step, self.idle + step, self.owed + step);
            if time != Some(step) {
                return Ok(None);
            }
            self.stage.tree.jump(std::mem::take(&mut self.owed))?;
            self.settle()?;
            if !self.held.is_empty() {
                return Ok(Some(round(waited).min(limit)));
            } else if waited == limit {
                return Ok(None);
            }
        }
    }
}

impl Peers for TracedPeers<'_> {
    fn finish(&mut self, end: End) -> Flow<()> {
        if self.stage.settings.rules.readiness == Readiness::Listening && !self.has_listener {
            let instead = match end {
                End::Stopped => "went idle or went on and on".into(),
                _ => format!("ended with `{end}`"),
            };
            return Err(Refused::NeverListens(instead).into());
        }
        if end.status().is_some() {
            self.turn = Turn::Everybodys;
            self.release()?;
            let tree = &mut self.stage.tree;
            std::mem::take(&mut self.sleeps).into_keys().for_each(|tracee| tree.release(tracee));
            // A service has to take what the program has sent it, before the check asks.
            self.settle()?;
            self.stage.end_clients()?;
            self.stage.tree.pause();
        }
        self.tell_news();
        Ok(())
    }

    fn check_runner(&mut self) -> &mut dyn CheckRunner {
        &mut self.stage
    }
}

/// The job's thread is their tracer, and lives on.
impl Drop for TracedPeers<'_> {
    fn drop(&mut self) {
        self.stage.tree.kill_all();
    }
}

fn is_connection(deed: &Deed) -> bool {
    matches!(deed.object.kind, Kind::Accepted | Kind::Connection)
}

/// To the nearest grain, and at least to one.
fn round(time: Duration) -> Duration {
    GRAIN.mul_f64(time.div_duration_f64(GRAIN).round().max(1.0))
}
