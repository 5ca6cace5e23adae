//! Bug: shutdown stops handling the signal before it has saved, so a second one kills it.
//! Options: --signal TERM --signal TERM --after ready --check 'grep -q saved'
//! Verdict: the check fails

use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let mut signals = Signals::new([SIGTERM]).unwrap();
    println!("ready");
    signals.forever().next();
    if !is_fixed {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(SIGTERM, libc::SIG_DFL) };
    }
    println!("saved");
}
