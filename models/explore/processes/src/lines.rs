//! Finds the user's line at which a thread stands, and says who waits in which call.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use curfew_explore::Flow;
use curfew_explore::trace::{Location, Obstacle, Wait};
use curfew_process::proc::{self, BlockedCall};
use curfew_process::sandbox::Role;
use curfew_report::Source;
use curfew_stacks::{Frame, MonitorWait, Registers, Runtime, Symbols};
use nix::libc;
use nix::unistd::Pid;
use rustc_hash::FxHashMap;

use crate::deeds::{Class, name_of};
use crate::objects::Kind;
use crate::stage::{Happening, Stage};
use crate::tree::Tracee;

const TIME_TO_DUMP: Duration = Duration::from_secs(5);
const NAP: Duration = Duration::from_millis(2);
/// The JVM prints this after its last thread.
const END_OF_DUMP: &str = "JNI global ref";
const MAX_THREADS_TOLD: usize = 200;

pub(crate) struct Lines<'a> {
    here: &'a Path,
    symbols: Symbols,
    dumps: FxHashMap<Pid, String>,
}

impl<'a> Lines<'a> {
    pub fn new(here: &'a Path) -> Self {
        Self { here, symbols: Symbols::default(), dumps: FxHashMap::default() }
    }

    /// By its native stack, which leaves the execution as it is.
    pub fn look(
        &mut self,
        stage: &Stage,
        tracee: Tracee,
        call: Option<(u64, u64)>,
    ) -> Option<Location> {
        let (ip, sp) =
            call.or_else(|| stage.deeds.get(&tracee).map(|deed| (deed.call.ip, deed.call.sp)))?;
        let registers = Registers { ip, sp, bp: stage.frames.get(&tracee).copied().unwrap_or(0) };
        let frame = self.symbols.own_frame(tracee.0, registers, self.here)?;
        Some(self.location(frame))
    }

    /// By asking its runtime, after which the execution is of no more use.
    pub fn ask(&mut self, stage: &mut Stage, tracee: Tracee) -> Flow<Option<Location>> {
        let Some(standing) = tracee.standing() else { return Ok(None) };
        let (process, runtime) = (standing.process, Runtime::of(standing.process));
        let Some((runtime, signal)) = runtime.and_then(|it| Some((it, it.dump_signal()?))) else {
            return Ok(None);
        };
        if !self.dumps.contains_key(&process) && standing.catches(signal as i32) {
            stage.drain()?;
            let printed = std::mem::take(&mut stage.streams.output);
            if runtime == Runtime::Python {
                stage.tree.rewind(tracee);
                tracee.signal(process, signal as i32);
                stage.tree.release(tracee);
            } else {
                stage.tree.signal(process, signal);
            }
            let awaited = await_dump(stage, process);
            self.dumps.insert(
                process,
                std::mem::replace(&mut stage.streams.output, printed).text().into(),
            );
            awaited?;
        }
        let frame = self
            .dumps
            .get(&process)
            .and_then(|dump| runtime.own_frame_in(dump, standing.own_id, self.here));
        Ok(frame.map(|frame| self.location(frame)))
    }

    /// The program's threads. Those of a process that wait alike, at no line of the user's, are told once.
    pub fn waits(&mut self, stage: &mut Stage) -> Flow<Vec<Wait>> {
        let threads = stage
            .tree
            .threads_of(Role::Program)
            .map(|(tracee, thread)| (tracee, thread.process, thread.name().to_owned()));
        let mut all = Vec::new();
        for (tracee, id, name) in threads.take(MAX_THREADS_TOLD).collect::<Vec<_>>() {
            let process = &stage.tree.processes[&id];
            let lane =
                stage.story.as_mut().map(|story| story.lane(id, process)).unwrap_or_default();
            let is_named = name != process.name;
            all.push((
                tracee,
                id,
                lane,
                is_named.then_some(name),
                obstacle(stage, tracee),
                self.look(stage, tracee, None),
            ));
        }
        let mut told = Vec::new();
        for (tracee, id, lane, name, obstacle, at) in all {
            // Python shows only the thread that it is asked in, and then ends.
            let can_ask = tracee.0 == id || Runtime::of(id) == Some(Runtime::Jvm);
            let at = if at.is_none() && can_ask { self.ask(stage, tracee)? } else { at };
            let dumped = self
                .dump_of(tracee)
                .and_then(|(runtime, dump, thread)| runtime.thread_name_in(dump, thread));
            let thread =
                dumped.or(name.as_deref()).map_or(lane.clone(), |name| format!("{lane} ({name})"));
            told.push((tracee, lane, Wait { thread, obstacle, holder: None, at }));
        }
        self.name_holders(&mut told);
        let holders = Vec::from_iter(told.iter().filter_map(|(.., wait)| wait.holder.clone()));
        let is_plain = |wait: &Wait| {
            wait.at.is_none() && wait.holder.is_none() && !holders.contains(&wait.thread)
        };
        let mut waits: Vec<(Wait, String, usize)> = Vec::new();
        for (_, lane, wait) in told {
            let is_alike = |(other, its_lane, _): &&mut (Wait, String, usize)| {
                *its_lane == lane
                    && other.obstacle == wait.obstacle
                    && is_plain(other)
                    && is_plain(&wait)
            };
            if let Some((other, _, count)) = waits.iter_mut().find(is_alike) {
                *count += 1;
                other.thread = format!("each of {count} threads of {lane}");
            } else {
                waits.push((wait, lane, 1));
            }
        }
        waits.sort_by_key(|(wait, ..)| (wait.holder.is_none(), wait.at.is_none()));
        Ok(waits.into_iter().map(|(wait, ..)| wait).collect())
    }

    /// What its runtime has printed, and the id by which that knows the thread.
    fn dump_of(&self, tracee: Tracee) -> Option<(Runtime, &str, i32)> {
        let standing = tracee.standing()?;
        Some((Runtime::of(standing.process)?, self.dumps.get(&standing.process)?, standing.own_id))
    }

    /// Gives each wait for a monitor its holder. Namesakes are numbered, or they could look like a cycle.
    fn name_holders(&self, told: &mut [(Tracee, String, Wait)]) {
        let edges = told.iter().enumerate().filter_map(|(index, (tracee, lane, _))| {
            let (runtime, dump, thread) = self.dump_of(*tracee)?;
            let MonitorWait { object, owner } = runtime.monitor_wait_in(dump, thread)?;
            let holder = told.iter().position(|(other, its_lane, _)| {
                its_lane == lane && other.standing().is_some_and(|it| it.own_id == owner)
            });
            Some((index, holder?, object))
        });
        let edges = Vec::from_iter(edges);
        let names = Vec::from_iter(told.iter().map(|(.., wait)| wait.thread.clone()));
        for (index, holder, object) in edges {
            for at in [index, holder] {
                let namesakes =
                    |names: &[String]| names.iter().filter(|it| **it == told[at].2.thread).count();
                if namesakes(&names) > 1 {
                    told[at].2.thread = format!("{} #{}", names[at], namesakes(&names[..=at]));
                }
            }
            told[index].2.holder = Some(told[holder].2.thread.clone());
            told[index].2.obstacle = Obstacle::Monitor(object);
        }
    }

    fn location(&self, Frame { function, file, line }: Frame) -> Location {
        let path = file
            .as_ref()
            .map(|file| file.strip_prefix(self.here).unwrap_or(file).to_string_lossy());
        let name = match (&path, line) {
            (Some(path), Some(line)) => format!("{path}:{line}"),
            (Some(path), None) => format!("`{function}` in {path}"),
            (None, _) => format!("`{function}`"),
        };
        let text = file.as_ref().and_then(|file| fs::read_to_string(file).ok());
        let source = path.zip(text).map(|(path, text)| Arc::new(Source::new(path, text)));
        Location { name, source: source.zip(line.filter(|&line| line > 0)) }
    }
}

fn await_dump(stage: &mut Stage, process: Pid) -> Flow<()> {
    let end = stage.tree.own_time(Role::Program) + TIME_TO_DUMP;
    while stage.tree.processes.contains_key(&process) && stage.tree.own_time(Role::Program) < end {
        let is_quiet = matches!(stage.next()?, Happening::Quiet);
        // The JVM naps while it gathers its threads. More time would move those on.
        if stage.streams.output.text().contains(END_OF_DUMP)
            || (is_quiet && !stage.tree.skip(NAP)?)
        {
            break;
        }
    }
    stage.drain().map(drop)
}

fn obstacle(stage: &Stage, tracee: Tracee) -> Obstacle {
    let Some(call) = BlockedCall::of(&proc::folder(tracee.0)) else { return Obstacle::Computation };
    let deed = stage.deeds.get(&tracee);
    let number = deed.map_or(call.number as libc::c_long, |deed| deed.call.number);
    let what = match (number, deed.map(|deed| (deed.class, deed.object.kind))) {
        (libc::SYS_wait4 | libc::SYS_waitid, _) => "a child process",
        (libc::SYS_nanosleep | libc::SYS_clock_nanosleep, _) => "a sleep to end",
        (libc::SYS_futex | libc::SYS_futex_waitv, _) => "a lock or another thread",
        (_, Some((Class::Sleep, _))) => "a signal",
        (_, Some((Class::Poll, _))) => "an event",
        (_, Some((Class::Receive, Kind::Listener))) => "a connection",
        (_, Some((Class::Receive, _))) => "input",
        (_, Some((Class::Send, _))) => "a reader",
        _ => "the call to return",
    };
    Obstacle::SystemCall(what, name_of(number).into(), deed.and_then(|deed| deed.object.words()))
}
