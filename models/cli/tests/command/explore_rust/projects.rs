//! A user's Cargo project: how it is built, and that it is left alone.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};

use crate::Folder;

const MANIFEST: &str = "\
[package]
name = \"shop\"
edition = \"2021\"

[features]
extra = []

[profile.release]
lto = true
panic = \"abort\"
strip = true

[workspace]
";

fn project(main: &str) -> Folder {
    Folder::new().with("Cargo.toml", MANIFEST).with("src/main.rs", main)
}

fn explore(options: &str) -> String {
    format!(
        "unset CARGO_TARGET_DIR RUSTFLAGS; curfew explore --level threads --bin shop --runs 200 {options}"
    )
}

fn names_in(folder: &Folder, path: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.0.path().join(path)).unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn flags_features_and_profiles_are_kept_and_nothing_is_added() {
    let main = r#"
        use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
        static COUNT: AtomicU8 = AtomicU8::new(0);
        fn add() { COUNT.store(COUNT.load(SeqCst) + 1, SeqCst) }
        fn main() {
            if cfg!(all(configured, feature = "extra", not(debug_assertions))) {
                let other = std::thread::spawn(add);
                add();
                other.join().unwrap();
                assert_eq!(COUNT.load(SeqCst), 2);
            }
        }"#;
    let config = "build.rustflags = ['--cfg', 'configured']";
    let folder = project(main).with(".cargo/config.toml", config);
    folder
        .run(&explore("--signal none --release --features extra"), 1)
        .says("With no signal, the program crashes")
        .says("main.rs:4");
    assert_eq!(names_in(&folder, ""), [".cargo", "Cargo.toml", "src", "target"]);
    assert_eq!(names_in(&folder, "target"), ["curfew-explore"]);
}

#[test]
fn a_static_build_at_a_fixed_address_has_its_wide_atomics_seen() {
    let main = r#"
        use std::sync::atomic::Ordering::SeqCst;
        static mut COUNT: u128 = 0;
        fn exchange(old: u128, new: u128) -> u128 {
            unsafe { std::arch::x86_64::cmpxchg16b(&raw mut COUNT, old, new, SeqCst, SeqCst) }
        }
        fn add() { let old = exchange(0, 0); exchange(old, old + (1 << 64)); }
        fn main() {
            let other = std::thread::spawn(add);
            add();
            other.join().unwrap();
            assert_eq!(exchange(0, 0), 2 << 64);
        }"#;
    let config =
        "build.rustflags = '-Ctarget-feature=+crt-static,+cmpxchg16b -Crelocation-model=static'";
    let run = project(main).with(".cargo/config.toml", config).run(&explore("--signal none"), 1);
    run.says("left: 18446744073709551616").says("main.rs:5");
}

#[test]
fn the_check_sees_the_files_as_the_program_left_them() {
    let main = r#"fn main() {
        _ = std::fs::remove_file("data/journal");
        std::fs::write("result", "done").unwrap();
    }"#;
    let folder = project(main).with("data/journal", "kept").with("check.sh", "test -s result");
    folder.run(&explore("--signal none --check 'sh check.sh'"), 0);
    for given in ["data", "./data/journal"] {
        let options = format!("--signal none --copy {given} --check 'test -e data/journal'");
        folder.run(&explore(&options), 1).says("the check fails");
    }
    // One from an earlier run must not stand in for one that is never written.
    let folder = folder.with("result", "done");
    folder.run(&explore("--check 'test -s result'"), 2).says("the check names result");
}

#[test]
fn an_old_file_cannot_pass_the_check_of_a_program_that_never_writes_it() {
    let folder = project("fn main() {}").with("result", "done").with("out/result", "done");
    folder.run(&explore("--check 'test -s result'"), 2).says("--copy result");
    folder.run(&explore("--check 'grep -rq done out'"), 2).says("--copy out");
    folder.run(&explore("--signal none --copy result --check 'test -s result'"), 0);
}

#[test]
fn a_test_starts_in_its_package_with_cargos_variables() {
    let test = r#"#[test] fn sees() {
        assert_eq!(std::env::var("APP_MODE").unwrap(), "two words");
        assert!(std::fs::exists("tests/orders.rs").unwrap());
        println!("saw it all");
    }"#;
    let folder = project("fn main() {}")
        .with("tests/orders.rs", test)
        .with(".cargo/config.toml", "env.APP_MODE = 'two words'");
    let line = "unset CARGO_TARGET_DIR; cd src; curfew explore --level threads --test orders \
                --signal none --runs 200 --check 'grep -q \"saw it all\"' -- --nocapture";
    folder.run(line, 0);
}

#[test]
fn a_compile_error_is_cargos_own_message() {
    project("fn main() { missing() }").run(&explore(""), 2).says("error[E0425]");
}

#[test]
fn a_stale_lock_file_is_not_rewritten() {
    let folder = project("fn main() {}").with("Cargo.lock", "version = 4\n");
    let run = folder.run(&explore(""), 2);
    assert!(!run.says("cargo update --workspace").stderr.contains("--locked"));
    assert_eq!(folder.read("Cargo.lock"), "version = 4\n");
}

#[test]
fn a_wrong_name_gets_the_right_ones() {
    let folder = project("fn main() {}");
    folder.run("curfew explore --bin store", 2).says("no bin `store`").says("it has shop");
    folder.run("curfew explore --example shop", 2).says("no example at all");
    folder.run("curfew explore", 2).says("--bin NAME");
    Folder::new().run("curfew explore --bin shop", 2).says("could not find `Cargo.toml`");
}

#[test]
fn a_compiler_that_ignores_the_pass_is_noticed() {
    let rustc = "#!/bin/sh
        for word; do shift; case $word in -Cpasses=*) ;; *) set -- \"$@\" \"$word\";; esac; done
        exec rustc \"$@\"";
    let line = format!("chmod +x rustc; export RUSTC=$PWD/rustc; {}", explore(""));
    project("fn main() {}").with("rustc", rustc).run(&line, 2).says("see atomic operations");
}

#[test]
fn a_signal_to_the_command_leaves_nothing() {
    // It says its id and then spins out of sight, so that it is still there for the signal.
    let main = r#"fn main() {
        let folder = std::env::args().nth(1).unwrap();
        std::fs::write(format!("{folder}/pipe"), format!("{}\n", std::process::id())).unwrap();
        loop {}
    }"#;
    let folder = project(main).with("tmp/.keep", "");
    let pipe = folder.0.path().join("pipe");
    mkfifo(&pipe, Mode::S_IRWXU).unwrap();
    // Opening both ends waits for nobody.
    let pipe = fs::File::options().read(true).write(true).open(pipe).unwrap();
    let line = "unset CARGO_TARGET_DIR; TMPDIR=$PWD/tmp exec $CURFEW explore --level threads \
                --bin shop --no-sandbox -- $PWD";
    let mut command = folder.command(line).spawn().unwrap();
    let execution = BufReader::new(pipe).lines().next().unwrap().unwrap();
    kill(Pid::from_raw(command.id().cast_signed()), Signal::SIGTERM).unwrap();
    assert_eq!(command.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
    assert!(!fs::exists(format!("/proc/{execution}")).unwrap());
    assert_eq!(names_in(&folder, "tmp"), [".keep"]);
    assert!(!names_in(&folder, "").contains(&"Cargo.lock".into()));
}
