//! A classic hang: an exit under a lock that a hook needs. The deadline explains it and halts.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use curfew::Lock;

fn main() {
    curfew::run(|rt| {
        rt.set_deadline(Duration::from_millis(200), 70).unwrap();
        let config = Arc::new(Lock::new("config", "colour = blue"));
        let saved = Arc::clone(&config);
        _ = rt.add_fallible_hook("save", move |_| fs::write("config.txt", *saved.lock()));

        let _reading = config.lock();
        // `rt.request_exit(2)` would return, and so release the lock.
        rt.exit(2)
    })
}
