fn main() {
    curfew::run(|rt| {
        rt.add_hook("save", |_| println!("saved")).unwrap();
    })
}

#[test]
fn a_model_finds_the_hook_that_needs_the_lock_of_the_exiting_thread() {
    use curfew_sim::{Lock, Model};
    use std::sync::Arc;

    let verdict = Model::exhaustive().explore(|rt| {
        let config = Arc::new(Lock::new("config", 0));
        let saved = Arc::clone(&config);
        rt.add_hook("save", move |_| drop(saved.lock())).unwrap();
        let _editing = config.lock();
        rt.exit(1);
    });
    assert!(verdict.report().unwrap().to_string().contains("Deadlock, proven"));
}
