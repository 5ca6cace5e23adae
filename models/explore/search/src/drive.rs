//! The loop of one execution.

use crate::ids::ProcessId;
use crate::runner::{Point, Runner};
use crate::scheduler::{Move, Scheduler};

/// Makes one move after another, until the scheduler stops the execution or a runner gives an error.
/// Each runner controls the process of its position.
pub fn drive<E>(runners: &mut [&mut dyn Runner<E>], scheduler: &mut Scheduler) -> Result<(), E> {
    let mut points =
        runners.iter_mut().map(|runner| runner.look()).collect::<Result<Vec<Point>, E>>()?;
    let mut moved = ProcessId::MAIN;
    let mut next = scheduler.next(&points, moved);
    loop {
        let point;
        (moved, point) = match next {
            Move::Run(thread, lease) => {
                let runner = &mut runners[thread.process.0];
                let point = runner.run(thread.number, lease)?;
                if let Some(path) = scheduler.probed().filter(|it| !it.has_name(thread, point.site))
                {
                    path.name(thread, point.site, runner.whereabouts(thread.number)?);
                }
                (thread.process, point)
            }
            Move::Signal { signal, to, now } => (to, runners[to.0].signal(signal, now)?),
            Move::Wait(limit) => {
                let mut waited = None;
                for (runner, point) in runners.iter_mut().zip(&mut points) {
                    if let Some(time) = runner.wait(waited.unwrap_or(limit))? {
                        (waited, *point) = (Some(time), runner.look()?);
                    }
                }
                next = scheduler.after_wait(&points, moved, waited);
                continue;
            }
            Move::Stop => return Ok(()),
        };
        let is_private = point.is_private;
        points[moved.0] = point;
        // What one process does can wake the threads of another.
        for other in (0..runners.len()).filter(|&other| other != moved.0 && !is_private) {
            points[other] = runners[other].look()?;
        }
        next = scheduler.next(&points, moved);
    }
}
