//! Records an execution for the report, with a lane for each process.

use std::collections::{BTreeMap, VecDeque};

use curfew_explore::trace::{Action, Event, Location, Moment, Trace};
use curfew_process::sandbox::Role;
use curfew_report::suite::style::count;
use curfew_search::{End, Signal};
use nix::libc;
use nix::unistd::Pid;
use rustc_hash::FxHashMap;

use crate::deeds::{Class, Deed, quote};
use crate::objects::Kind;
use crate::points::Side;
use crate::tree::{Party, Process, Tracee};

/// Before the signal, only so many of the latest steps are kept.
const MAX_STEPS: usize = 2000;
/// The pieces of a line are joined up to this length.
const MAX_LINE: usize = 1000;

#[derive(Default)]
pub(crate) struct Story {
    pub trace: Trace,
    events: VecDeque<Event>,
    has_signal: bool,
    is_closed: bool,
    /// The processes that have had each name, in order.
    namesakes: FxHashMap<String, Vec<Pid>>,
    last_of_lane: FxHashMap<String, Action>,
    /// What a client has sent on a descriptor and has had no answer to, with its lane.
    requests: BTreeMap<(Pid, u64), (String, String)>,
    last_answered: Option<(String, String)>,
    /// The start of a line that the latest step has printed, with its lane.
    open_line: Option<(String, Vec<u8>)>,
}

pub(crate) fn system_call(deed: &Deed) -> Action {
    Action::SystemCall(deed.name().into(), deed.object.words())
}

impl Story {
    /// A client or a service has one lane for all its processes.
    pub fn lane(&mut self, id: Pid, process: &Process) -> String {
        let (name, position) = match process.party {
            Party { role: Role::Program, .. } => {
                let all = self.namesakes.entry(process.name.clone()).or_default();
                let position = all.iter().position(|it| *it == id).unwrap_or(all.len());
                all.extend((position == all.len()).then_some(id));
                (&*process.name, position)
            }
            Party { role: Role::Service, number } => ("--with", number),
            Party { number, .. } => ("client", number),
        };
        if position == 0 { name.into() } else { format!("{name} {}", position + 1) }
    }

    pub fn add(&mut self, id: Pid, process: &Process, action: Action) {
        let thread = self.lane(id, process);
        // A loop that polls would fill the page.
        if self.is_closed
            || self
                .last_of_lane
                .insert(thread.clone(), action.clone())
                .is_some_and(|last| last == action)
        {
            return;
        }
        if self.events.len() >= MAX_STEPS {
            self.events.remove(if self.has_signal { MAX_STEPS * 3 / 4 } else { 0 });
        }
        self.open_line = None;
        self.events.push_back(Event { thread, action, at: None });
    }

    /// Unbuffered output comes in many pieces, which make one step if nothing comes between them.
    fn print(&mut self, id: Pid, process: &Process, piece: Vec<u8>, length: usize) {
        let (lane, mut line) = (self.lane(id, process), Vec::new());
        if let Some((_, start)) = self.open_line.take().filter(|(own, _)| *own == lane) {
            self.events.pop_back();
            self.last_of_lane.remove(&lane);
            line = start;
        }
        let length = line.len() + length;
        line.extend(piece);
        let data = quote(&line).unwrap_or_else(|| count(length, "byte"));
        self.add(id, process, Action::Does(format!("prints {data}")));
        let is_latest = !self.is_closed && self.events.back().is_some_and(|it| it.thread == lane);
        let is_open = line.len() == length && length < MAX_LINE && !line.contains(&b'\n');
        self.open_line = (is_open && is_latest).then_some((lane, line));
    }

    /// A call that has succeeded.
    pub fn deed(&mut self, id: Pid, process: &Process, tracee: Tracee, deed: &Deed, result: i64) {
        let moves_data =
            matches!(deed.class, Class::Send | Class::Receive) && deed.object.kind != Kind::Nothing;
        let is_told = match process.party.role {
            Role::Program => (deed.has_effect() || moves_data) && !is_routine(deed),
            Role::Client => {
                moves_data && matches!(deed.object.kind, Kind::Connection | Kind::Output)
            }
            Role::Service => moves_data && deed.object.kind == Kind::Accepted,
            Role::Check => false,
        };
        if !is_told {
            return;
        }
        if (deed.class, deed.object.kind) == (Class::Send, Kind::Output) {
            let piece = deed.data(tracee, MAX_LINE.min(result as usize)).unwrap_or_default();
            return self.print(id, process, piece, result as usize);
        }
        let quote = deed.quote(tracee, result as usize).filter(|_| moves_data);
        // Runtimes wake their own threads so.
        if deed.object.kind == Kind::Pipe
            && result > 0
            && quote.as_ref().is_none_or(|_| result == 1)
        {
            return;
        }
        let data = quote.unwrap_or_else(|| count(result as usize, "byte"));
        if process.party.role == Role::Client && deed.object.kind == Kind::Connection {
            let (key, lane) = ((id, deed.call.arguments[0]), self.lane(id, process));
            if deed.class == Class::Send {
                self.requests.entry(key).or_insert((lane, data.clone()));
            } else if let Some(request) = self.requests.remove(&key) {
                self.last_answered = Some(request).filter(|_| result > 0);
            }
        }
        let object = deed.object.words().unwrap_or_default();
        let action = match (deed.class, deed.object.kind) {
            (Class::Receive, Kind::Listener) => Action::Does("accepts a connection".into()),
            (Class::Receive, _) if result == 0 && process.party.role != Role::Program => return,
            (Class::Receive, _) if result == 0 => {
                Action::Does(format!("reads the end of {object}"))
            }
            (Class::Send, Kind::Accepted) => Action::Does(format!("answers {data}")),
            (Class::Send, Kind::Connection) => {
                Action::Does(format!("sends {data} to {}", deed.object.name))
            }
            (Class::Send, _) => Action::Does(format!("writes {data} to {object}")),
            (Class::Receive, _) if deed.object.is_socket() => {
                Action::Does(format!("receives {data}"))
            }
            (Class::Receive, _) => Action::Does(format!("reads {data} from {object}")),
            _ => system_call(deed),
        };
        self.add(id, process, action);
    }

    pub fn end(&mut self, id: Pid, process: &Process, end: End) {
        self.requests.retain(|(owner, _), _| *owner != id);
        if process.party.role == Role::Program {
            self.add(id, process, Action::Does(format!("ends with `{end}`")));
        }
    }

    pub fn signal(
        &mut self,
        signal: Signal,
        lane: String,
        place: Option<(Side, &Deed)>,
        at: Option<Location>,
    ) {
        let moment = place.map_or(Moment::Here, |(side, deed)| {
            let call = Box::new(system_call(deed));
            match side {
                Side::Before => Moment::Before(call),
                Side::Amid | Side::Waiting => Moment::In(call),
                Side::After => Moment::Past(call),
            }
        });
        if !std::mem::replace(&mut self.has_signal, true) {
            self.events.drain(..self.events.len().saturating_sub(MAX_STEPS / 2));
            let in_flight = |(lane, data): &(String, String)| {
                format!("In flight: {} has sent {data}, and has no answer yet.", subject(lane))
            };
            let answered = |(lane, data): &(String, String)| {
                format!("By then, {} had its answer to {data}.", subject(lane))
            };
            let last = self.last_answered.iter().filter(|_| self.requests.is_empty()).map(answered);
            self.trace.summary =
                self.requests.values().map(in_flight).chain(last).take(4).collect();
        }
        self.last_of_lane.clear();
        self.open_line = None;
        self.events.push_back(Event { thread: lane, action: Action::Signal(signal, moment), at });
    }

    /// Whatever follows comes of curfew's own questions and its tidying up.
    pub fn close(&mut self) {
        (self.is_closed, self.open_line) = (true, None);
    }

    pub fn finish(mut self) -> Trace {
        self.trace.events = self.events.into();
        self.trace
    }
}

/// What runtimes do for themselves says nothing to the user.
fn is_routine(deed: &Deed) -> bool {
    matches!(deed.call.number, libc::SYS_clone | libc::SYS_clone3 | libc::SYS_execve)
        || (deed.call.number == libc::SYS_close
            && !matches!(deed.object.kind, Kind::Listener | Kind::Accepted | Kind::Connection))
}

fn subject(lane: &str) -> String {
    if lane.contains(' ') { lane.into() } else { format!("the {lane}") }
}
