//! Primitives that outlive an execution.

use curfew_sim::sync::atomic::{AtomicBool, Ordering::SeqCst};
use curfew_sim::sync::{Arc, LazyLock, Mutex, OnceLock};
use curfew_sim::{Model, Runtime, record, thread};

use crate::support::{assert_inconclusive, ends};

static STOPS: AtomicBool = AtomicBool::new(false);
static LOG: Mutex<Vec<&str>> = Mutex::new(Vec::new());
static NAME: OnceLock<String> = OnceLock::new();
static LAZY: LazyLock<Mutex<Vec<u8>>> = LazyLock::new(|| Mutex::new(vec![1]));

fn use_statics(_: &Runtime) {
    assert!(!STOPS.swap(true, SeqCst) && NAME.set("first".into()).is_ok());
    assert_eq!(LAZY.lock().unwrap().pop(), Some(1));
    let worker = thread::spawn(|| LOG.lock().unwrap().push("a"));
    LOG.lock().unwrap().push("b");
    worker.join().unwrap();
    record(LOG.lock().unwrap().concat());
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_static_starts_each_execution_afresh_even_in_two_tests_at_once() {
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| ends(&["ab: 0", "ba: 0"], use_statics));
        }
    });
}

#[test]
fn anything_else_that_outlives_an_execution_is_refused_by_name() {
    static FILLED_LATER: std::sync::LazyLock<Mutex<Vec<u8>>> =
        std::sync::LazyLock::new(|| Mutex::new(vec![1]));
    let verdict = Model::exhaustive().explore(|_| FILLED_LATER.lock().unwrap().clear());
    assert_inconclusive(&verdict, "the Mutex made at");

    let captured = AtomicBool::new(false);
    let verdict = Model::loom()
        .explore(move |_| _ = thread::scope(|s| s.spawn(|| captured.load(SeqCst)).join()));
    assert_inconclusive(&verdict, "outlives one execution");
}

#[test]
fn an_arc_from_outside_the_model_can_be_captured() {
    let config = Arc::new(String::from("plain data"));
    Model::exhaustive().check(move |_| {
        let config = Arc::clone(&config);
        thread::spawn(move || assert_eq!(config.len(), 10)).join().unwrap();
    });
}
