//! What the calls of a running program cost.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use curfew::Runtime;

fn add_and_remove(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("make, add and remove a hook among");
    for others in [0, 1000, 100_000] {
        let rt = Runtime::new();
        let add = || rt.add_hook("hook", move |_| _ = black_box(others)).expect("it is accepted");
        (0..others).for_each(|_| drop(add()));
        group.bench_function(BenchmarkId::from_parameter(others), |b| b.iter(|| add().remove()));
    }
}

fn ask(criterion: &mut Criterion) {
    let rt = Runtime::new();
    criterion.bench_function("is_shutting_down", |b| b.iter(|| rt.is_shutting_down()));
}

criterion_group!(benches, add_and_remove, ask);
criterion_main!(benches);
