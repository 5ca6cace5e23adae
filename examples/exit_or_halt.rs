//! An exit runs the hooks and a halt does not. Try it with and without the argument `halt`.

use std::env;

fn main() {
    curfew::run(|rt| {
        // It is refused if a signal has already begun shutdown.
        _ = rt.add_hook("save", |_| println!("saved"));
        if env::args().any(|argument| argument == "halt") { rt.halt(4) } else { rt.exit(3) }
    })
}
