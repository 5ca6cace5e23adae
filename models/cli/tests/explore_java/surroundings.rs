//! The token decides what the program sees of its machine, and the report says what it left out.

use std::process::Command;

use crate::support::{Explored, command, explore, java};

#[test]
#[ignore = "needs a JDK"]
fn the_seed_decides_the_number_of_processors() {
    let java = java("bugs.WorkerPerProcessor", "fixed");
    let plain = Command::new(&java[0]).args(&java[1..4]).arg("counts").output().unwrap();
    let real = String::from_utf8(plain.stdout).unwrap();
    for (token, count) in [("x1-0", real.trim()), ("x1-1", "1"), ("x1-2", "2"), ("x1-3", "8")] {
        let (output, note) = (format!("Started {count} workers"), format!("saw {count} processor"));
        explore(&["--replay", token], &java).expect(0, &[&output, &note]);
    }
    explore(&["--replay", "x1-6"], &java).expect(0, &["no run had 1 or 2"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_command_keeps_its_own_number_of_processors() {
    const THREE: &str = "-XX:ActiveProcessorCount=3";
    let (mut java, says) = (java("bugs.WorkerPerProcessor", "fixed"), ["3 workers", "saw 3"]);
    let mut from_the_environment = command(&["--after", "Started", "--replay", "x1-1"], &java);
    from_the_environment.env("JAVA_TOOL_OPTIONS", THREE);
    Explored::by(from_the_environment).expect(0, &says);
    java.insert(1, THREE.into());
    explore(&["--replay", "x1-1"], &java).expect(0, &says);
}

#[test]
#[ignore = "needs a JDK"]
fn a_hang_that_needs_many_processors_is_found() {
    let java = java("bugs.WorkerPerProcessor", "bug");
    let found = explore(&["--jobs", "1"], &java).expect(1, &["never ends", "The program saw"]);
    assert_eq!(found.count("not_repeated"), 0);
}

#[test]
#[ignore = "needs a JDK"]
fn a_file_that_is_written_through_memory_is_not_covered() {
    let replay = |way| explore(&["--replay", "x1-0"], &java("sound.Mapped", way));
    replay("writes").expect(0, &["mapped files", "through memory to journal were not followed"]);
    assert!(!replay("reads").expect(0, &[]).text.contains("mapped files"));
}
