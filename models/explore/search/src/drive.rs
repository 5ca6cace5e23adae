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
    loop {
        let point;
        (moved, point) = match scheduler.next(&points, moved) {
            Move::Run(thread, lease) => {
                (thread.process, runners[thread.process.0].run(thread.number, lease)?)
            }
            Move::Signal { signal, to, now } => (to, runners[to.0].signal(signal, now)?),
            Move::Stop => return Ok(()),
        };
        points[moved.0] = point;
        // What one process does can wake the threads of another.
        for other in (0..runners.len()).filter(|&other| other != moved.0) {
            points[other] = runners[other].look()?;
        }
    }
}
