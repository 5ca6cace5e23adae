//! What the manual of the last release names in its prose and tables, used as it says. `ci/semver`
//! compiles this, and never runs it.
#![allow(dead_code, unused_imports)]

use std::time::Duration;

fn main() {}

/// docs/library.md and docs/tokio.md
async fn library(limit: Duration) -> Result<(), Box<dyn std::error::Error>> {
    use curfew::{AddError, Cause, Lock, Options, RemoveError, Runtime};

    let rt: &Runtime = Options::new().hook_failure_status(2).install()?;
    let _: Option<&Runtime> = curfew::try_runtime();
    let hook = rt.add_hook("hook", |cause| match cause {
        Cause::NaturalEnd { .. } | Cause::ProcessExit | Cause::Signal(_) | Cause::Exit(0) => {}
        _ => {}
    });
    let _ = matches!(hook, Err(AddError::InProgress));
    let _ = matches!(hook?.remove(), Err(RemoveError::InProgress));
    rt.add_async_hook("hook", async |_| {})?;
    rt.set_stage_limit(0, limit)?;
    rt.set_deadline(limit, 70)?;
    rt.set_exit_status(3)?;
    rt.request_exit(3)?;
    *Lock::new("lock", 0).lock() += 1;
    let _: Cause = rt.shutdown_begun().await;
    let _: tokio_util::sync::CancellationToken = curfew::tokio::token();
    if rt.is_shutting_down() { rt.halt(3) } else { rt.exit(3) }
}

/// docs/model-checking.md
fn models() {
    use curfew_sim::hint::spin_loop;
    use curfew_sim::parking_lot::{Condvar as _, Mutex as _, RwLock as _};
    use curfew_sim::process::exit;
    use curfew_sim::sync::{Arc, Barrier, Condvar, LazyLock, Mutex, Once, OnceLock, RwLock, Weak};
    use curfew_sim::sync::{atomic, mpsc};
    use curfew_sim::thread::{Builder, current, park, scope, sleep, spawn, yield_now};
    use curfew_sim::time::Instant;
    use curfew_sim::{Lock, Model, Runtime, Verdict, runtime};

    for model in [Model::exhaustive(), Model::loom(), Model::loom_bounded(2), Model::pct(10, 1)] {
        let _: Verdict = model.max_executions(10).replay("s1-").explore(|_: &Runtime| {});
    }
}

/// docs/reimplementing.md, which says that these fields are the commands' flags.
fn runtimes(conformance: curfew_harness::Conformance, fuzzing: curfew_campaign::Fuzzing) {
    let curfew_harness::Conformance {
        dialect,
        fit,
        se_only,
        runs,
        replay,
        seed,
        jobs,
        fail_fast,
        ..
    } = conformance;
    let _ = (dialect, fit, se_only, runs, replay, seed, jobs, fail_fast);
    let curfew_campaign::Fuzzing {
        out,
        time,
        cases,
        fail_fast,
        seed,
        shard,
        dialect,
        runs,
        shrink_time,
        jobs,
        ..
    } = fuzzing;
    let _ = (out, time, cases, fail_fast, seed, shard, dialect, runs, shrink_time, jobs);
}
