//! One execution: carries out the scheduler's moves, and says where the threads then stand.

mod observer;

use std::hash::BuildHasher;
use std::time::Duration;

use curfew_explore::{Context, Flow, Interruption, Panic, Running, Transcript, Workplace};
use curfew_search::{End, Lease, Point, Runner, Signal, Site, Whereabouts};
use rustc_hash::FxBuildHasher;

use self::observer::Observer;
use crate::jvm::{self, Jvm};
use crate::outside::Patience;
use crate::places::is_users;
use crate::refusal::{Refusal, Result};
use crate::setup::Java;
use crate::step;
use crate::threads::State;
use crate::tracer::Tracer;
use crate::tracker::Tracker;

pub(crate) struct JavaRunner<'a> {
    java: &'a Java,
    tracker: Tracker<'a>,
    tracer: Option<Tracer>,
    /// It is there from the first lease that asks for facts.
    observer: Option<Observer>,
    patience: Patience,
    has_launched: bool,
}

impl<'a> JavaRunner<'a> {
    pub fn start(java: &'a Java, workplace: &Workplace, context: Context<'a>) -> Flow<Self> {
        let tracer = context.is_traced.then(Tracer::default);
        let (jvm, main) = Jvm::start(java, workplace, context)?;
        let tracker = Tracker::new(java, jvm, main).map_err(Refusal::Debugger)?;
        java.processors.note(tracker.clock.processors);
        Ok(Self {
            java,
            tracker,
            tracer,
            observer: None,
            patience: Patience::new(java),
            has_launched: false,
        })
    }

    /// Does something that takes so many steps, and gives the point after it.
    fn point_after(&mut self, action: impl FnOnce(&mut Self) -> Result<u64>) -> Flow<Point> {
        let point = action(self).and_then(|steps| self.point(steps));
        point.map_err(|cause| self.tracker.jvm.explain(cause))
    }

    fn point(&mut self, steps: u64) -> Result<Point> {
        let tracker = &mut self.tracker;
        tracker.settle()?;
        tracker.look_at_monitors()?;
        if tracker.threads.ready().is_empty() && tracker.threads.any_in_the_kernel() {
            self.patience.wait(tracker)?;
        }
        tracker.look_at_output()?;
        Ok(Point {
            steps,
            site: site(tracker)?,
            yields: yields(tracker),
            is_ending: step::end_ahead(tracker).is_some(),
            has_printed_text: tracker.jvm.context.output.has_awaited_text(),
            ready: tracker.threads.ready(),
            sleeping: tracker.threads.sleeping(),
            ..Point::default()
        })
    }

    fn step(&mut self) -> Result {
        self.tracer.iter_mut().try_for_each(|tracer| tracer.before_step(&mut self.tracker))?;
        match &mut self.observer {
            Some(observer) => observer.step(&mut self.tracker)?,
            None => step::take(&mut self.tracker)?,
        }
        self.tracer.iter_mut().try_for_each(|tracer| tracer.after_step(&mut self.tracker))
    }

    fn run_thread(&mut self, number: usize, lease: Lease) -> Result<u64> {
        let tracker = &mut self.tracker;
        if !lease.stops_after_writing {
            note_ready(tracker)?;
        }
        // The JVM's clock moves only at moments at which the scheduler is always asked.
        if number != tracker.current || tracker.threads[number].state != State::Ready {
            tracker.clock.set(&mut tracker.jvm.vm, lease.now)?;
        }
        (tracker.current, tracker.now) = (number, lease.now);
        let had_started_up = tracker.has_started_up();
        for steps in 1.. {
            self.step()?;
            let tracker = &mut self.tracker;
            let goes_on = tracker.threads[number].state == State::Ready && !yields(tracker);
            let is_awaited = lease.stops_at.is_some() && lease.stops_at == Some(site(tracker)?);
            let is_leased = steps < lease.steps && !lease.stops_at_points && !is_awaited;
            if !goes_on || !is_leased || tracker.has_started_up() != had_started_up {
                return Ok(steps);
            }
            if tracker.threads.any_in_the_kernel() {
                tracker.settle()?;
            }
        }
        unreachable!("a lease ends")
    }
}

impl Runner<Interruption> for JavaRunner<'_> {
    fn look(&mut self) -> Flow<Point> {
        let events = self.tracker.jvm.context.take_news()?;
        if let Some(tracer) = self.tracer.as_mut().filter(|_| self.tracker.has_started_up()) {
            tracer.add(events);
        }
        self.point_after(|runner| {
            // The launcher's search for the main class is not yet the program, and takes none of its time.
            if !std::mem::replace(&mut runner.has_launched, true) {
                runner.step()?;
                runner.tracker.now = Duration::ZERO;
            }
            Ok(0)
        })
    }

    fn run(&mut self, thread: usize, lease: Lease) -> Flow<Point> {
        lease
            .time_for_files
            .map_or(Ok(()), |time| self.tracker.jvm.context.sandbox.set_time(time))?;
        self.observer = lease.reports_facts.then(|| self.observer.take().unwrap_or_default());
        let point = self.point_after(|runner| runner.run_thread(thread, lease))?;
        let Self { observer: Some(observer), tracker, .. } = self else { return Ok(point) };
        let facts = observer.facts(tracker).map_err(|cause| tracker.jvm.explain(cause))?;
        Ok(Point { facts, ..point })
    }

    fn signal(&mut self, signal: Signal, now: Duration) -> Flow<Point> {
        self.tracker.now = now;
        self.patience.note_signal(now);
        self.point_after(|Self { tracker, tracer, .. }| {
            note_ready(tracker)?;
            tracer.iter_mut().try_for_each(|tracer| tracer.signal(tracker, signal))?;
            let Jvm { context, process, .. } = &tracker.jvm;
            context.sandbox.signal(process, signal).map_err(Interruption::Failed)?;
            Ok(0)
        })
    }

    fn whereabouts(&mut self, thread: usize) -> Flow<Whereabouts> {
        let tracker = &mut self.tracker;
        let stack = tracker.stack_of(thread).map_err(|cause| tracker.jvm.explain(cause))?;
        let line = stack.iter().find(|it| is_users(it)).map(|it| tracker.places.locate(it).name);
        Ok(Whereabouts { thread: tracker.threads[thread].name.clone(), line })
    }
}

impl Running for JavaRunner<'_> {
    fn stop(&mut self, _is_hang: bool) -> Flow<()> {
        Ok(())
    }

    fn finish(self: Box<Self>, end: End) -> curfew_report::suite::Result<Transcript> {
        let Self { java, mut tracker, tracer, .. } = *self;
        // Output that cannot be read has already ended the execution.
        let _ = tracker.jvm.read_output();
        // A native library maps its files with no report.
        tracker.look_at_mappings();
        if tracker.scope.is_none() && matches!(end, End::Exit(_)) {
            return Err(jvm::failure(
                "the JVM cannot load the main class",
                tracker.jvm.context.output,
            ));
        }
        if tracker.has_started_up() && end.status().is_some() {
            java.refuse_unseen_packages(&tracker.breakpoints.own_classes)?;
        }
        let panic = tracker.uncaught.first().map(|first| Panic {
            thread: Some(tracker.threads[first.thread].name.clone()),
            exception: Some(first.to_string()),
        });
        Ok(Transcript {
            panic,
            trace: tracer.map(|it| it.finish(&mut tracker, end)).unwrap_or_default(),
        })
    }
}

/// Only the scheduler can tell that all have come to rest, since it knows of the peers.
fn note_ready(tracker: &mut Tracker) -> Result {
    tracker.jvm.context.output.note_rest();
    if tracker.has_started_up() { Ok(()) } else { tracker.look_at_output() }
}

/// It is the same in every execution, which the JVM's ids of classes and methods are not.
fn site(Tracker { jvm, threads, breakpoints, current, .. }: &mut Tracker) -> Result<Site> {
    let stack = &threads[*current].stack;
    let offsets: Vec<_> = stack.iter().map(|at| at.index).collect();
    let Some(&at) = stack.first().filter(|at| breakpoints.get(**at).is_some()) else {
        return Ok(Site(FxBuildHasher.hash_one(offsets)));
    };
    let method = jvm.vm.method(at)?;
    let class = jvm.vm.class_name(at.class)?;
    Ok(Site(FxBuildHasher.hash_one((class, method.name, method.descriptor, offsets))))
}

fn yields(tracker: &Tracker) -> bool {
    let thread = &tracker.threads[tracker.current];
    thread.state == State::Ready
        && thread.stack.first().is_some_and(|at| tracker.breakpoints.yields(*at))
}
