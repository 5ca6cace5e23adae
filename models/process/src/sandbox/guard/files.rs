//! Decides the calls that name a file.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::errno::Errno;
use nix::libc::{AT_SYMLINK_NOFOLLOW, O_ACCMODE, O_CREAT, O_NOFOLLOW, O_RDONLY, O_TRUNC, W_OK};
use nix::unistd::{AccessFlags, access};

use super::caller::Caller;
use super::calls::{FileCall, Target};
use super::listener::Answer;
use super::rename::Copies;
use super::times::Times;
use crate::sandbox::layout::{HARMLESS_DEVICES, Layer};
use crate::sandbox::observed::{Denial, Observed};
use crate::sandbox::protocol::{Confinement, Role, Setup};

/// What a call does to one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// It writes to a file that has to exist.
    Write,
    /// It makes the file if there is none.
    WriteOrCreate,
    Create,
    /// It puts something else there, whether or not there is anything.
    Replace,
    Remove,
    Change,
}

pub(super) struct Files<'a> {
    setup: &'a Setup,
    pub times: Times,
    pub copies: Copies,
    /// The new names of what has been renamed or linked, which keeps its old time.
    placed: BTreeSet<PathBuf>,
    /// What clients have changed.
    from_clients: BTreeSet<PathBuf>,
    /// Whether the program has looked at any of that, as one that watches files does.
    pub is_fed_by_client: bool,
}

impl<'a> Files<'a> {
    pub fn new(setup: &'a Setup, date: Duration) -> io::Result<Self> {
        let times = Times::new(date)?;
        let (copies, placed, from_clients) = Default::default();
        Ok(Self { setup, times, copies, placed, from_clients, is_fed_by_client: false })
    }

    pub fn decide(
        &mut self,
        caller: Caller,
        call: FileCall,
        seen: &mut Observed,
    ) -> nix::Result<Answer> {
        let mut apply =
            |target, effect| Ok(self.apply(caller, &caller.resolve(target)?, effect, seen));
        match call {
            FileCall::Create(target) => apply(target, Effect::Create),
            FileCall::Remove(target) => apply(target, Effect::Remove),
            FileCall::Change(target) => {
                let path = caller.resolve(target);
                self.times.forget(path.as_ref().unwrap_or(&caller.link(target.folder)));
                Ok(self.apply(caller, &path?, Effect::Change, seen))
            }
            FileCall::Open { target, flags } => self.open(caller, target, flags, seen),
            FileCall::OpenWith { target, how } => {
                self.open(caller, target, caller.read_word(how)? as i32, seen)
            }
            FileCall::Access { target, mode } => {
                let path = caller.resolve(target)?;
                self.note_look(caller, &path, seen);
                if mode & W_OK != 0 && self.is_copy_on_write(&path) {
                    seen.wanted.insert(path.into());
                }
                Ok(Answer::Continue)
            }
            FileCall::Stat { target, buffer, mask } => {
                let is_watched = caller.role.is_watched_reading(self.setup.confinement);
                let is_awaited = caller.role == Role::Program
                    && !self.is_fed_by_client
                    && !self.from_clients.is_empty();
                if !is_watched && !is_awaited && (seen.written.is_empty() || self.times.is_real()) {
                    return Ok(Answer::Continue);
                }
                let link = caller.link(target.folder);
                let path = match caller.resolve(target) {
                    // A file that has no name any more is still dated, and some keep a heartbeat so.
                    Err(Errno::ENOENT) if caller.is_descriptor(target) && link.is_file() => {
                        return self.times.stat(caller, &link, 0, buffer, mask);
                    }
                    path => path?,
                };
                self.note_look(caller, &path, seen);
                self.is_fed_by_client |= is_awaited && self.from_clients.contains(&path);
                if is_of_the_kernel(&path) {
                    return Ok(Answer::Continue);
                }
                self.times.stat(caller, &path, AT_SYMLINK_NOFOLLOW, buffer, mask)
            }
            FileCall::Rename { from, to, flags } => {
                let (from, to) = (caller.resolve(from)?, caller.resolve(to)?);
                Ok(self.rename(caller, &from, &to, flags, seen))
            }
            FileCall::Link { from, to } => {
                // The source may be a file that has no name yet.
                let (from, to) = (caller.resolve(from).ok(), caller.resolve(to)?);
                Ok(self.link(caller, from.as_deref(), &to, seen))
            }
        }
    }

    fn open(
        &mut self,
        caller: Caller,
        target: Target,
        flags: i32,
        seen: &mut Observed,
    ) -> nix::Result<Answer> {
        let path = caller.resolve(Target { follows_link: flags & O_NOFOLLOW == 0, ..target })?;
        if flags & O_CREAT == 0 {
            self.note_look(caller, &path, seen);
        }
        let is_harmless = HARMLESS_DEVICES.iter().any(|device| path == Path::new(device));
        if is_harmless
            || is_of_a_process(&path)
            || flags & (O_ACCMODE | O_CREAT | O_TRUNC) == O_RDONLY
        {
            return Ok(Answer::Continue);
        }
        let effect = if flags & O_CREAT == 0 { Effect::Write } else { Effect::WriteOrCreate };
        Ok(self.apply(caller, &path, effect, seen))
    }

    fn rename(
        &mut self,
        caller: Caller,
        from: &Path,
        to: &Path,
        flags: u32,
        seen: &mut Observed,
    ) -> Answer {
        let Ok(source) = from.symlink_metadata() else {
            return self.apply(caller, from, Effect::Remove, seen);
        };
        for (path, effect) in [(from, Effect::Remove), (to, Effect::Replace)] {
            if let refusal @ Answer::Fail(_) = self.apply(caller, path, effect, seen) {
                return refusal;
            }
        }
        self.placed.insert(to.into());
        let is_ready = self.is_writable_layer(from) && self.is_writable_layer(to);
        let needs_help = self.is_split_by_overlays(from, to)
            || (source.is_dir() && self.setup.layout.are_on_one_mount(from, to));
        if !(is_ready && needs_help) {
            return Answer::Continue;
        }
        self.copies.rename(from, to, flags).unwrap_or_else(|error| {
            let (from, to) = (from.display(), to.display());
            let words = format!("renames {from} to {to}, which the sandbox cannot do: {error}");
            seen.deny(Denial::Other(words), Errno::EXDEV)
        })
    }

    fn link(
        &mut self,
        caller: Caller,
        from: Option<&Path>,
        to: &Path,
        seen: &mut Observed,
    ) -> Answer {
        let answer = self.apply(caller, to, Effect::Create, seen);
        self.placed.insert(to.into());
        let Some(from) = from.filter(|_| answer == Answer::Continue) else { return answer };
        if self.is_split_by_overlays(from, to) {
            let (from, to) = (from.display(), to.display());
            let words = format!("links {to} to {from}, and the sandbox keeps the two apart");
            return seen.deny(Denial::Other(words), Errno::EXDEV);
        }
        self.apply(caller, from, Effect::Change, seen)
    }

    /// Notes a change, and refuses it if it cannot be undone.
    pub fn apply(
        &mut self,
        caller: Caller,
        path: &Path,
        effect: Effect,
        seen: &mut Observed,
    ) -> Answer {
        let is_copy_on_write = self.is_copy_on_write(path);
        if is_copy_on_write {
            // A read-only layer gives its own error even where the call would fail anyway.
            seen.wanted.insert(path.into());
        }
        let exists = path.symlink_metadata().is_ok();
        let folder = path.parent().unwrap_or(path);
        let fails_anyway = match effect {
            Effect::Create => exists || !folder.is_dir(),
            Effect::WriteOrCreate | Effect::Replace => !folder.is_dir(),
            Effect::Write | Effect::Remove | Effect::Change => !exists,
        };
        if fails_anyway {
            return Answer::Continue;
        }
        let layer = self.setup.layout.layer_of(path);
        let is_mount_point = layer.is_some_and(|(top, layer)| top == path && layer != Layer::File);
        let is_allowed = match self.setup.confinement {
            Confinement::Namespaces if path == Path::new("/dev/pts/ptmx") => {
                return Answer::Continue;
            }
            Confinement::Namespaces if matches!(layer, Some((_, Layer::Terminals))) => true,
            Confinement::Namespaces => {
                is_copy_on_write
                    && !(is_mount_point && matches!(effect, Effect::Remove | Effect::Replace))
            }
            Confinement::Landlock => path.starts_with(&*self.setup.folder),
            Confinement::None => true,
        };
        if is_allowed {
            // A folder's mode, or a file with no name inside it, leaves its contents as they were.
            let keeps_contents = matches!(effect, Effect::Write | Effect::Change) && path.is_dir();
            if caller.role != Role::Check && !keeps_contents {
                self.times.note_write(path);
                seen.written.insert(path.into());
                self.from_clients.extend((caller.role == Role::Client).then(|| path.into()));
            }
            return Answer::Continue;
        }
        let is_in_place = exists && matches!(effect, Effect::Write | Effect::WriteOrCreate);
        let is_forbidden = access(if is_in_place { path } else { folder }, AccessFlags::W_OK);
        if is_cache(path) || (effect != Effect::Change && is_forbidden == Err(Errno::EACCES)) {
            return Answer::Fail(Errno::EACCES);
        }
        seen.deny(Denial::Write(path.into()), Errno::EACCES)
    }

    fn note_look(&self, caller: Caller, path: &Path, seen: &mut Observed) {
        if !caller.role.is_watched_reading(self.setup.confinement) || is_of_the_kernel(path) {
            return;
        }
        let found = path.symlink_metadata();
        let was_written = path.ancestors().any(|part| seen.written.contains(part));
        if found.is_err() && !was_written && path.starts_with(&*self.setup.folder) {
            seen.absent.insert(path.into());
        }
        if caller.role != Role::Check {
            return;
        }
        let is_placed = path.ancestors().any(|part| self.placed.contains(part));
        match found {
            Ok(file) if file.is_file() && self.times.is_old(&file) && !is_placed => {
                seen.old_for_check.insert(path.into());
            }
            _ => seen.check_saw_changes |= was_written,
        }
    }

    fn is_copy_on_write(&self, path: &Path) -> bool {
        let layer = self.setup.layout.layer_of(path).map(|(_, layer)| layer);
        matches!(layer, Some(Layer::Overlay { .. } | Layer::Skeleton { .. } | Layer::File))
    }

    fn is_writable_layer(&self, path: &Path) -> bool {
        let layer = self.setup.layout.layer_of(path).map(|(_, layer)| layer);
        matches!(
            layer,
            Some(Layer::Overlay { is_writable: true } | Layer::Skeleton { is_writable: true })
        )
    }

    /// Whether two paths lie on one mount of the machine's, and on two of the sandbox's.
    fn is_split_by_overlays(&self, one: &Path, other: &Path) -> bool {
        let layout = &self.setup.layout;
        let top = |path| layout.layer_of(path).map(|(top, _)| top);
        top(one) != top(other) && layout.are_on_one_mount(one, other)
    }
}

/// Python and the JVM write these for any program, and do without them.
fn is_cache(path: &Path) -> bool {
    path.iter()
        .any(|part| part == "__pycache__" || part.as_encoded_bytes().starts_with(b"hsperfdata_"))
}

fn is_of_the_kernel(path: &Path) -> bool {
    let is_device = path.starts_with("/dev") && !path.starts_with("/dev/shm");
    is_device || path.starts_with("/proc") || path.starts_with("/sys")
}

/// Whether it lies in the folder of a process in `/proc`, as `/dev/stdout` does if that is a pipe.
fn is_of_a_process(path: &Path) -> bool {
    let first = path.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next()?.to_str());
    first.is_some_and(|name| name.parse::<u32>().is_ok())
}
