//! Rebuilds the crate when a scenario of the built-in corpus is added, changed or removed.

fn main() {
    println!("cargo::rerun-if-changed=litmus");
}
