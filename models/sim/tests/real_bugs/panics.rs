//! A worker's panic that spoils the shutdown after it.

use curfew_sim::sync::{Arc, Mutex, PoisonError};
use curfew_sim::{Runtime, record, thread};

use crate::{Version, assert_finds_bug, assert_passes_fix, model};

/// codecoradev/uteke#845: the shutdown calls `expect` on a lock that a panicking thread may have
/// poisoned, and so never saves the index. The fix here saves it all the same.
#[test]
fn a_poisoned_lock_keeps_the_index_from_being_saved() {
    fn main(rt: &Runtime, version: Version) {
        let index = Arc::new(Mutex::new(vec!["entry"]));
        let saved = Arc::clone(&index);
        let save = move |_| {
            let index = match version {
                Version::Buggy => saved.lock().expect("the index is sound"),
                Version::Fixed => saved.lock().unwrap_or_else(PoisonError::into_inner),
            };
            record(format!("saved {}", index.len()));
        };
        rt.add_hook("save", save).unwrap();
        thread::spawn(move || {
            let mut index = index.lock().unwrap();
            index.push("another");
            panic!("a bad request");
        });
    }

    let model = model()
        .allow_panics()
        .always("the index is saved", |end| end.has("saved 1") || end.has("saved 2"))
        .sometimes("it is saved after the panic", |end| end.has("saved 2"));
    assert_finds_bug(
        &model,
        main,
        &["not always so that the index is saved", "starts as a hook", "panics"],
    );
    assert_passes_fix(&model, main);
}
