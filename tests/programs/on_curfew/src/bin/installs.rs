//! Sound: TERM at any point of `install` either kills the process or shuts it down.
//! Options: --check 'test "$CURFEW_END" = "exit 143" -o "$CURFEW_END" = "killed SIGTERM"'

fn main() {
    curfew::install().unwrap();
    loop {
        std::thread::park();
    }
}
