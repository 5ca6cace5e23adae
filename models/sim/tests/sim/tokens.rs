//! A token replays its own execution, or is refused.

use curfew_sim::sync::Mutex;
use curfew_sim::{Model, Runtime, record, thread};

use crate::support::{assert_inconclusive, engines};

/// The token of an execution of `main`.
fn token_of(model: Model, main: fn(&Runtime)) -> String {
    let verdict = model.allow_panics().always("it fails", |_| false).explore(main);
    verdict.token().unwrap().into()
}

fn replays(model: Model, token: &str, main: fn(&Runtime)) -> bool {
    let verdict = model.allow_panics().replay(token).explore(main);
    if !verdict.passed() {
        assert_inconclusive(&verdict, "different program");
    }
    verdict.passed()
}

#[test]
fn choices_that_would_fit_a_changed_program_are_refused() {
    let before = |_: &Runtime| record("a");
    let after = |_: &Runtime| ["a", "b"].into_iter().for_each(|line| record(line));
    for model in engines() {
        let token = token_of(model.clone(), before);
        assert!(replays(model.clone(), &token, before), "{token}");
        assert!(!replays(model, &token, after), "{token}");
    }
}

/// Whether a token with no checksum replays, in format 1 and in format 2.
fn formats_that_replay(model: Model, main: fn(&Runtime)) -> [bool; 2] {
    let token = token_of(model.clone(), main);
    let (unchecked, _) = token.split_once(':').unwrap();
    [&unchecked.replacen('2', "1", 1), unchecked].map(|token| replays(model.clone(), token, main))
}

#[test]
fn a_stored_token_with_no_checksum_is_refused_where_its_writer_took_other_steps() {
    struct Logged;
    impl Drop for Logged {
        fn drop(&mut self) {
            record("dropped");
        }
    }
    std::thread_local!(static LOGGED: Logged = const { Logged });

    let plain = |_: &Runtime| thread::spawn(|| record("a")).join().unwrap();
    assert_eq!(formats_that_replay(Model::exhaustive(), plain), [true, true]);
    assert_eq!(formats_that_replay(Model::loom(), plain), [false, true]);

    let panics = |_: &Runtime| {
        let _logged = Logged;
        panic!("the job failed");
    };
    assert_eq!(formats_that_replay(Model::exhaustive(), panics), [false, true]);
    let exits = |_: &Runtime| LOGGED.with(|_| ());
    assert_eq!(formats_that_replay(Model::exhaustive().kept_main(), exits), [false, true]);
    let has_hook = |rt: &Runtime| drop(rt.add_hook("hook", |_| ()));
    assert_eq!(formats_that_replay(Model::exhaustive(), has_hook), [false, false]);
    let opens = |_: &Runtime| drop(Mutex::new(0).into_inner());
    assert_eq!(formats_that_replay(Model::exhaustive(), opens), [false, false]);
}
