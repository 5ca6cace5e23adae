//! `curfew explore -- java`. The ignored tests need the JDK in `JAVA_HOME`, and `ci/explore-java` runs them.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod bugs;
mod input;
mod sound;
mod support;
