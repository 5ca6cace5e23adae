//! The least that a program can do about TERM with the ctrlc crate.

use std::{process, thread};

fn main() {
    ctrlc::set_handler(|| process::exit(143)).expect("the handler is the first");
    println!("ready");
    loop {
        thread::park();
    }
}
