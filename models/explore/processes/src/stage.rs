//! Follows the tree for everything but the moves: the output, the services, the clients and the story.

use std::process::{Command, ExitStatus};
use std::time::Instant;

use curfew_explore::trace::Action;
use curfew_explore::{Flow, Interruption, Output, Panic, Settings, Workplace};
use curfew_process::sandbox::{Instance, Role};
use curfew_report::suite::{Error, Result};
use curfew_search::End;
use curfew_search::sweep::Surroundings;
use nix::libc;
use nix::unistd::Pid;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::clients::Clients;
use crate::deeds::{Class, Deed};
use crate::objects::{Kind, Objects};
use crate::refusal::Refused;
use crate::story::Story;
use crate::streams::Streams;
use crate::tree::{Call, Event, Party, Process, Tracee, Tree};

pub(crate) const PROGRAM: Party = Party { role: Role::Program, number: 0 };

/// An event of the tree, as far as anybody has to act on it.
#[derive(Debug)]
pub(crate) enum Happening {
    /// A thread is about to make the call that [`Stage::deeds`] has for it.
    Entering(Tracee),
    Leaving(Tracee, Deed, i64),
    /// A thread of the program's has come back from a handler.
    Handled(Tracee),
    /// This process of the program's has mapped a file so that its writes reach that.
    Mapped(Pid),
    /// A process has begun or ended.
    Changed(Party),
    Quiet,
    Busy,
}

/// What differs between executions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setup {
    pub around: Surroundings,
    pub traps_ticks: bool,
    /// Whether the report needs its story.
    pub is_told: bool,
    /// Whether the program runs in the tree. If it does not, the calls of the others are the happenings.
    pub has_program: bool,
    pub deadline: Option<Instant>,
}

pub(crate) struct Stage<'a> {
    pub tree: Tree<'a>,
    pub sandbox: &'a Instance,
    pub workplace: &'a Workplace,
    pub streams: Streams,
    pub settings: &'a Settings,
    pub clients: Clients,
    /// The call that each thread is in, if it matters.
    pub deeds: FxHashMap<Tracee, Deed>,
    /// Set if the execution is for the report.
    pub story: Option<Story>,
    /// Each thread's frame pointer at its last call. Only the story needs it.
    pub frames: FxHashMap<Tracee, u64>,
    pub panic: Option<Panic>,
    pub asks_for_input: bool,
    /// How much the program has written to files.
    pub bytes_written: u64,
    /// The first process of each command, with its status once it has ended.
    pub roots: FxHashMap<Party, (Pid, Option<ExitStatus>)>,
    /// The threads whose calls the story has already.
    told: FxHashSet<Tracee>,
    objects: Objects,
    has_program: bool,
    deadline: Option<Instant>,
}

impl<'a> Stage<'a> {
    pub fn new(
        sandbox: &'a Instance,
        settings: &'a Settings,
        workplace: &'a Workplace,
        setup: Setup,
    ) -> Result<Self> {
        let Setup { around, traps_ticks, is_told, has_program, deadline } = setup;
        let streams = Streams::new(around.input, Output::new(&settings.rules.readiness))
            .map_err(Error::new)?;
        let mut tree = Tree::new(sandbox, around.processors, traps_ticks).map_err(Error::new)?;
        tree.dates_files = has_program;
        Ok(Self {
            tree,
            sandbox,
            workplace,
            has_program,
            objects: Objects::new(&workplace.folder, streams.links()),
            streams,
            settings,
            clients: Clients::default(),
            deeds: FxHashMap::default(),
            story: is_told.then(Story::default),
            frames: FxHashMap::default(),
            told: FxHashSet::default(),
            panic: None,
            asks_for_input: false,
            bytes_written: 0,
            roots: FxHashMap::default(),
            deadline,
        })
    }

    pub fn start(&mut self, party: Party, command: &Command) -> Flow<()> {
        let is_first_process = party.role == Role::Program && self.settings.is_first_process;
        let id = self.tree.start(party, command, &self.streams.of(party.role), is_first_process)?;
        self.roots.insert(party, (id, None));
        Ok(())
    }

    /// How the first process of a command has ended.
    pub fn status(&self, party: Party) -> Option<ExitStatus> {
        self.roots.get(&party)?.1
    }

    /// The execution counts as stopped once its deadline has come.
    pub fn next(&mut self) -> Flow<Happening> {
        loop {
            let event = self.tree.next();
            // The sandbox kills every process then, so what follows means nothing.
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(Interruption::Ended(End::Stopped));
            }
            let happening = match event? {
                Event::Entering(tracee, call) => self.enter(tracee, call)?,
                Event::Leaving(tracee, call, result) => self.leave(tracee, &call, result)?,
                Event::Begun(id) => Some(self.begin(id)),
                Event::Ended(id, process, status) => Some(self.end(id, &process, status)?),
                Event::Quiet => {
                    Some(if self.drain()? { Happening::Busy } else { Happening::Quiet })
                }
                Event::Busy => self.drain().map(|_| Some(Happening::Busy))?,
            };
            if let Some(happening) = happening {
                return Ok(happening);
            }
        }
    }

    pub fn drain(&mut self) -> Flow<bool> {
        self.streams.drain(!self.settings.services.is_empty())
    }

    fn enter(&mut self, tracee: Tracee, call: Call) -> Flow<Option<Happening>> {
        let (id, role) =
            (self.tree.threads[&tracee].process, self.tree.process_of(tracee).party.role);
        self.clients.acts += u64::from(role == Role::Client && call.number == libc::SYS_socket);
        let is_followed = role == Role::Program || !self.has_program;
        if !is_followed && self.story.is_none() {
            return Ok(None);
        }
        let [descriptor, request, ..] = call.arguments;
        if role == Role::Program
            && !self.asks_for_input
            && asks_about_terminal(call.number, request)
        {
            let kind = self.objects.of_descriptor(id, tracee, descriptor as i32).kind;
            self.asks_for_input = matches!(kind, Kind::Input | Kind::Output);
        }
        if matches!(
            call.number,
            libc::SYS_stat | libc::SYS_fstat | libc::SYS_newfstatat | libc::SYS_statx
        ) {
            self.tree.date_files()?;
        }
        let Some(deed) =
            Deed::of(id, tracee, call, &self.settings.rules.signals, &mut self.objects)
        else {
            return Ok(None);
        };
        match deed.object.kind {
            Kind::Input => {
                self.asks_for_input |= role == Role::Program && deed.class == Class::Receive
            }
            Kind::File if deed.has_effect() => self.tree.date_files()?,
            // What the clients have printed comes first.
            Kind::Output if self.streams.is_terminal() => _ = self.drain()?,
            _ => {}
        }
        if self.story.is_some() {
            self.frames.extend(tracee.registers().map(|registers| (tracee, registers.rbp)));
        }
        self.told.remove(&tracee);
        self.deeds.insert(tracee, deed);
        Ok(is_followed.then_some(Happening::Entering(tracee)))
    }

    fn leave(&mut self, tracee: Tracee, call: &Call, result: i64) -> Flow<Option<Happening>> {
        let (id, process) = (self.tree.threads[&tracee].process, self.tree.process_of(tracee));
        let is_of_program = process.party.role == Role::Program;
        if matches!(call.number, libc::SYS_accept | libc::SYS_accept4) && result >= 0 {
            self.objects.note_accepted(tracee, result as i32);
        }
        if call.number == libc::SYS_rt_sigreturn && is_of_program {
            return Ok(Some(Happening::Handled(tracee)));
        }
        if is_of_program && maps_for_writing(call) {
            return Ok(Some(Happening::Mapped(id)));
        }
        // A call that was rewound has left its deed behind.
        let deed = self.deeds.remove(&tracee).filter(|deed| deed.call.number == call.number);
        let Some(deed) = deed else { return Ok(None) };
        if let Some(story) = self.story.as_mut().filter(|_| deed.has_succeeded(result)) {
            // What has arrived may have a sender that the tracer has not yet seen return.
            for (&sender, sent) in self.deeds.iter().filter(|_| deed.class == Class::Receive) {
                let Some(thread) = self.tree.threads.get(&sender) else { continue };
                if sent.class == Class::Send
                    && sent.object.is_socket()
                    && !thread.is_held()
                    && self.told.insert(sender)
                {
                    story.deed(
                        thread.process,
                        self.tree.process_of(sender),
                        sender,
                        sent,
                        sent.length(sender),
                    );
                }
            }
            if !self.told.contains(&tracee) {
                story.deed(id, process, tracee, &deed, result);
            }
        }
        if !is_of_program {
            return Ok((!self.has_program).then_some(Happening::Leaving(tracee, deed, result)));
        }
        match (deed.class, deed.object.kind) {
            _ if result <= 0 => {}
            (Class::Receive, Kind::Accepted) => {
                self.clients.acts += u64::from(self.clients.are_alive(&self.tree))
            }
            (Class::Send, Kind::File) => self.bytes_written += result.cast_unsigned(),
            (Class::Send, Kind::Output) => {
                if call.arguments[0] == 2 && self.panic.is_none() {
                    self.panic = deed
                        .data(tracee, (result as usize).min(200))
                        .and_then(|data| panic_in(&data));
                }
                if self.streams.is_terminal() || !self.streams.output.has_awaited_text() {
                    self.drain()?;
                }
            }
            _ => {}
        }
        Ok(Some(Happening::Leaving(tracee, deed, result)))
    }

    fn begin(&mut self, id: Pid) -> Happening {
        let process = &self.tree.processes[&id];
        self.clients.acts += u64::from(process.party.role == Role::Client && process.is_forked);
        if let Some(story) = self
            .story
            .as_mut()
            .filter(|_| process.party.role == Role::Program && !process.is_forked)
        {
            story.add(id, process, Action::Starts);
        }
        Happening::Changed(process.party)
    }

    fn end(&mut self, id: Pid, process: &Process, status: ExitStatus) -> Flow<Happening> {
        let party = process.party;
        self.deeds.retain(|tracee, _| self.tree.threads.contains_key(tracee));
        self.story.iter_mut().for_each(|story| story.end(id, process, status.into()));
        let root = self.roots.get_mut(&party).filter(|root| root.0 == id);
        let has_root_failed = root.map(|root| root.1 = Some(status)).is_some() && !status.success();
        // A service may go into the background, and its first process then ends with success.
        let is_gone = || self.tree.processes.values().all(|other| other.party != party);
        if party.role == Role::Service && (has_root_failed || is_gone()) {
            self.drain()?;
            let (command, output) =
                (self.settings.services[party.number].clone(), self.streams.end_of_services());
            return Err(Refused::ServiceEnded { command, end: status.into(), output }.into());
        }
        Ok(Happening::Changed(party))
    }
}

fn maps_for_writing(call: &Call) -> bool {
    let [_, _, protection, flags, ..] = call.arguments.map(|argument| argument as i32);
    call.number == libc::SYS_mmap
        && protection & libc::PROT_WRITE != 0
        && flags & (libc::MAP_SHARED | libc::MAP_ANONYMOUS) == libc::MAP_SHARED
}

fn asks_about_terminal(call: libc::c_long, request: u64) -> bool {
    call == libc::SYS_ioctl
        && [libc::TCGETS, libc::TCGETS2, libc::TIOCGWINSZ]
            .map(u64::from)
            .contains(&(request & 0xffff_ffff))
}

/// Rust's and the JVM's default handlers begin one write to standard error like this.
fn panic_in(data: &[u8]) -> Option<Panic> {
    let text = String::from_utf8_lossy(data);
    if let Some(rest) = text.strip_prefix("Exception in thread \"") {
        return Some(Panic {
            thread: Some(rest.split_once('"')?.0.into()),
            exception: Some("an exception".into()),
        });
    }
    let (thread, rest) = text.trim_start().strip_prefix("thread '")?.split_once('\'')?;
    rest.contains("panicked at").then(|| Panic { thread: Some(thread.into()), exception: None })
}
