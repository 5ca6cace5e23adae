//! Inputs that are within the stated limits, but far past what a search or a report could take whole.

/// `main` starts daemons, each of which sets a flag and reads its neighbour's.
pub fn ring(daemons: usize) -> String {
    crowd(daemons, |n| format!("set f{n}\nget f{}\n", (n + 1) % daemons))
}

/// `main` starts daemons, each of which prints one line.
pub fn daemons(daemons: usize) -> String {
    crowd(daemons, |_| "mark\n".into())
}

fn crowd(daemons: usize, body: impl Fn(usize) -> String) -> String {
    let starts = (0..daemons).map(|n| format!("start d{n}\n"));
    let blocks = (0..daemons).map(|n| format!("thread d{n} daemon\n{}", body(n)));
    format!("thread main\n{}", starts.chain(blocks).collect::<String>())
}

/// `main` does one thing many times.
pub fn repeated(operation: &str, times: usize) -> String {
    format!("thread main\n{}", format!("{operation}\n").repeat(times))
}

pub fn false_expectations(lines: usize) -> String {
    format!("thread main\nmark\n{}", "never end exit 0\n".repeat(lines))
}

/// It repeats its first line, so it is refused at the second.
pub fn stuttering_trace(lines: usize) -> String {
    format!("{}end exit 0\n", "main 1 ok\n".repeat(lines))
}

/// Known failures of scenarios that do not exist.
pub fn stale_failures(lines: usize) -> String {
    (0..lines).map(|n| format!("gone{n}\n")).collect()
}
