//! Sound: an accepted hook runs to its end, though a signal, two exits and the end of `main` race.
//! Options: --allow 3 --allow 4 --check ./nothing-lost.sh

use std::{process, thread};

fn main() {
    let runtime = curfew::install().unwrap();
    for name in ["first", "second"] {
        if runtime.add_hook(name, |_| println!("done")).is_ok() {
            println!("accepted");
        }
    }
    thread::spawn(|| process::exit(3));
    thread::spawn(|| runtime.exit(4));
}
