//! A program that `abort.rs` builds with `panic = "abort"`. It ends as its argument says.

use std::{env, process, thread};

use nix::sys::resource::{Resource, setrlimit};

fn main() {
    setrlimit(Resource::RLIMIT_CORE, 0, 0).unwrap();
    let how: &str = env::args().nth(1).expect("a way to end").leak();
    curfew::run(|rt| {
        let report = move |cause| {
            println!("{cause}");
            match how {
                "error in a hook" => Err("on purpose"),
                "panic in a hook" => panic!("on purpose"),
                _ => Ok(()),
            }
        };
        rt.add_fallible_hook("report", report).unwrap();
        rt.add_hook_in_stage(1, "last", |_| println!("last")).unwrap();
        rt.set_default_handler(|_| println!("handled"));
        println!("panics abort: {}", cfg!(panic = "abort"));
        match how {
            "exit" => rt.exit(3),
            "process" => process::exit(4),
            "panic" => panic!("on purpose"),
            "idle" => loop {
                thread::park();
            },
            _ => {}
        }
    })
}
