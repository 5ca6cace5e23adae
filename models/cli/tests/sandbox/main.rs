//! `curfew explore` harms nothing and passes nothing untried, on each kind of machine.
//!
//! A test that this machine cannot run is listed as ignored. The Java tests need a JDK from 17 on in
//! `JAVA_HOME`, and `ci/explore-java` runs them.

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[path = "."]
mod linux {
    mod harm;
    mod limits;
    mod machine;
    #[path = "../common/plain.rs"]
    mod plain;
    mod scene;
    mod verdicts;

    pub fn trials() -> Vec<libtest_mimic::Trial> {
        [harm::trials(), limits::trials(), verdicts::trials()].into_iter().flatten().collect()
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")))]
mod linux {
    use libtest_mimic::Trial;

    pub fn trials() -> Vec<Trial> {
        let trial =
            Trial::test("the_sandbox", || Err("it needs Linux on x86-64, with glibc".into()));
        vec![trial.with_ignored_flag(true)]
    }
}

fn main() {
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), linux::trials()).exit();
}
