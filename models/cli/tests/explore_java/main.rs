//! `curfew explore -- java`. The ignored tests need the JDK in `JAVA_HOME`, and `ci/explore-java` runs them.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod agents;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod aiming;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod bugs;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod input;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod launcher;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod repeats;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod report;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod sound;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod support;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod surroundings;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod virtual_threads;

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
#[test]
#[ignore = "needs Linux on x86-64"]
fn explore_java() {
    panic!("`curfew explore` does not work here");
}
