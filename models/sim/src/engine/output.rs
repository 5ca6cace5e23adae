//! The process's own monitor, and what is done on it: lines, files and signals.

use std::hash::Hash;
use std::path::Path;

use super::fingerprint::fingerprint;
use super::steps::{self, ObjectNumber};
use super::tasks::{self, with_session, with_task};
use super::world::{PROCESS, Written};

/// Runs `section` on the process's monitor, as one step.
fn step<R: Hash>(section: impl FnOnce(&mut Written) -> R) -> R {
    let (serial, written) =
        with_session("the runtime", |session, _| (session.serial, session.world().written.clone()));
    let mut section = Some(section);
    let place = ObjectNumber { serial, number: PROCESS };
    steps::on_monitor(place, &written, |written| section.take().map(|section| section(written)))
}

/// Writes a line of output, which the end of the process may overtake until the next step.
pub fn write_line(line: &impl Hash) {
    let line = fingerprint(line);
    with_task(|world, task| {
        if !world.tasks[task].leaving {
            world.write_line(task, line);
        }
    });
}

/// Writes a line of output in a step of its own, after all those written so. `then` runs inside
/// that step.
pub(crate) fn write_line_now(line: &str, then: impl FnOnce()) {
    step(|written| {
        written.lines += 1;
        settle(fingerprint(&(written.lines, line)));
        then();
    });
}

fn settle(line: u128) {
    with_task(|world, task| {
        if !world.tasks[task].leaving {
            world.settle_line(line);
        }
    });
}

/// Takes a step that deletes `path`.
pub(crate) fn delete(path: &Path) {
    step(|written| {
        written.deleted.insert(path.to_owned());
        settle(fingerprint(path));
        with_task(|world, task| {
            if !world.tasks[task].leaving {
                world.probe.deleted(world.tasks[task].identity(), path);
            }
        });
    });
}

/// Takes a step that asks whether the core has deleted `path`.
pub fn is_deleted(path: &Path) -> bool {
    step(|written| written.deleted.contains(path))
}

/// Takes a step that makes the file `path`.
pub fn create_file(path: &Path) {
    step(|written| {
        written.created.insert(path.to_owned());
        // Settled lines have no order, and whether the file is left depends on it.
        let was_deleted = written.deleted.remove(path);
        settle(fingerprint(&(path, was_deleted)));
    });
}

/// Takes a step that asks whether `path` has been made, and not deleted since.
pub fn is_created(path: &Path) -> bool {
    step(|written| written.created.contains(path) && !written.deleted.contains(path))
}

/// Takes a step that starts `body` on a thread of the system's, which never fails to appear.
pub fn fork_signal_thread(name: &str, body: impl FnOnce() + Send + 'static) {
    step(|_| {
        tasks::spawn(name, None, |_| {
            move || {
                body();
                None
            }
        });
    });
}
