//! The searches and the judge, each beside the form that it is meant to beat.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use curfew_peers::race;
use curfew_spec::{Dialect, Judgement, Limits, Reply, Spec, Trace};

fn traces(spec: &Spec, count: u64) -> Vec<Trace> {
    (0..count).map(|seed| spec.walk(seed).expect("the race is bounded").1).collect()
}

/// A spec that has kept nothing.
fn fresh(spec: &Spec) -> Spec {
    Spec::new(spec.scenario(), spec.dialect()).expect("it was made before")
}

fn outcomes(c: &mut Criterion) {
    let reduced = race(1, Dialect::Curfew);
    for (name, spec) in [("unreduced", reduced.unreduced()), ("reduced", reduced)] {
        c.bench_function(&format!("outcomes of 5 threads/{name}"), |b| {
            b.iter(|| spec.outcomes(&Limits::default()))
        });
    }
}

/// The cost of making the spec and of filling its automaton counts.
fn reuse(c: &mut Criterion) {
    let spec = race(1, Dialect::Curfew);
    for count in [200, 10_000] {
        let traces = traces(&spec, count);
        let mut group = c.benchmark_group(format!("judge {count} traces of 5 threads"));
        group.throughput(Throughput::Elements(count));
        // A spec keeps nothing for its first 64 traces.
        for (name, each) in [("apart", 50), ("reusing states", traces.len())] {
            group.bench_function(name, |b| {
                b.iter(|| {
                    for traces in traces.chunks(each) {
                        let spec = fresh(&spec);
                        assert!(
                            traces.iter().all(|t| spec.allows(t, &Limits::default()) == Ok(true))
                        );
                    }
                });
            });
        }
    }
}

fn crowds(c: &mut Criterion) {
    for adders in [4, 14, 30] {
        let spec = race(adders, Dialect::Jdk17);
        let real = traces(&spec, 20);
        // In each, an add that was accepted claims to have been refused.
        let falsified = real.iter().cloned().filter_map(|mut trace| {
            let is_add = |line: &&mut _| spec.scenario().show(*line).starts_with('a');
            trace.lines.iter_mut().filter(is_add).find(|line| line.reply == Reply::Ok)?.reply =
                Reply::InProgress;
            Some(trace)
        });
        let falsified: Vec<_> = falsified.collect();
        let mut group = c.benchmark_group(format!("judge a trace of {} threads", 2 * adders + 3));
        for (name, traces) in [("allowed", &real), ("refused", &falsified)] {
            let mut traces = traces.iter().cycle();
            let mut next = || (fresh(&spec), traces.next().expect("some adds are accepted"));
            group.bench_function(name, |b| {
                let allows = |(spec, trace): (Spec, _)| {
                    assert_eq!(spec.allows(trace, &Limits::default()), Ok(name == "allowed"))
                };
                b.iter_batched(&mut next, allows, BatchSize::SmallInput);
            });
        }
        group.bench_function("refused, with blame", |b| {
            b.iter(|| {
                assert!(matches!(
                    black_box(fresh(&spec).judge(&falsified[0], &Limits::default())),
                    Judgement::Refused(_)
                ))
            });
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(2));
    targets = outcomes, reuse, crowds
}
criterion_main!(benches);
