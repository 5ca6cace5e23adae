//! What each thread waits for, in a process that does not end.

use curfew::platform::Identity;

use super::objects::Objects;
use super::task::{Pending, Status, Task};
use crate::engine::probe::{Need, Standing};

pub(super) fn describe(tasks: &[Task], objects: &Objects) -> Vec<Standing> {
    describe_livelock(tasks, objects, |_| false)
}

pub(super) fn describe_livelock(
    tasks: &[Task],
    objects: &Objects,
    polls: impl Fn(&Task) -> bool,
) -> Vec<Standing> {
    let mut standing = Vec::new();
    for task in tasks.iter().filter(|task| task.status != Status::Finished && !task.is_deadline) {
        let innermost =
            if polls(task) { in_loop(task) } else { on_primitive(task, tasks, objects) };
        let is_described =
            |thread: &&Identity| innermost.as_ref().is_some_and(|s| s.thread == **thread);
        standing.extend(
            task.identities()
                .filter(|thread| !is_described(thread))
                .filter_map(|thread| in_core(thread, task)),
        );
        standing.extend(innermost);
    }
    standing
}

fn in_core(thread: &Identity, task: &Task) -> Option<Standing> {
    let wait = thread.wait()?;
    Some(Standing {
        thread: thread.clone(),
        need: Need::Core(wait.what),
        at: wait.at.or(task.exit_site),
        blocker: wait.blocker,
        held_at: wait.held_at,
    })
}

fn in_loop(task: &Task) -> Option<Standing> {
    Some(Standing {
        thread: task.identity()?.clone(),
        need: Need::Polls,
        at: task.stamina.last_pause.map(|(_, site)| site),
        blocker: None,
        held_at: None,
    })
}

fn on_primitive(task: &Task, tasks: &[Task], objects: &Objects) -> Option<Standing> {
    let Some(Pending::Step(object, step, _)) = &task.pending else { return None };
    let (label, state) = objects.get(*object).primitive.as_ref()?;
    let holder = state.holder();
    let blocker = holder.and_then(|holder| tasks.iter().find(|task| task.carries(holder.task)));
    Some(Standing {
        thread: task.identity()?.clone(),
        need: Need::Object(*step, *object, *label),
        at: Some(step.site),
        blocker: blocker.and_then(Task::identity).cloned(),
        held_at: holder.and_then(|holder| holder.site),
    })
}
