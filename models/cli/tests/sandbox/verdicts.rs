//! A pass means that something was tried, and a failure that the program has failed.

use std::fs;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use libtest_mimic::Trial;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};

use super::machine::{Machine, WITH_NAMESPACES, on};
use super::scene::Scene;

/// These do not depend on the user.
const EITHER_SANDBOX: [Machine; 2] = [Machine::User, Machine::Restricted];

pub fn trials() -> Vec<Trial> {
    on! {
        WITH_NAMESPACES => [a_lost_write_in_the_home_folder_is_found],
        [Machine::User] => [an_old_file_cannot_pass_for_a_new_one],
        EITHER_SANDBOX => [
            too_short_a_search_is_no_pass,
            a_check_has_to_be_able_to_run_and_to_fail,
            a_server_needs_a_client_and_every_form_says_so,
            java_servers_need_a_client_too,
        ],
        [Machine::Bare] => [a_failure_is_reported_though_a_signal_stops_its_shrinking],
    }
}

fn a_lost_write_in_the_home_folder_is_found(machine: Machine) {
    let scene = Scene::new(machine);
    scene.write("home/notes", "precious");
    scene
        .run("explore chores --check 'test -s ~/notes' -- rewrites-notes", 1)
        .says("fs::write(in_home(\"notes\"), \"new\");")
        .says("TERM arrives while chores");
    assert_eq!(scene.read("home/notes"), "precious");
    scene.run("explore chores --check 'test -s ~/state' -- saves-late", 1).says("the check fails");
}

fn an_old_file_cannot_pass_for_a_new_one(machine: Machine) {
    let scene = Scene::new(machine);
    scene.write("home/state", "old").write("here/result", "old");
    scene.write("here/saved.sh", "test -s ~/state").write("here/has-result.sh", "test -s result");
    for (check, chore, file) in [
        ("sh saved.sh", "saves-late", "home/state"),
        ("test -s ~/state", "", "home/state"),
        ("sh has-result.sh", "", "read result"),
    ] {
        let line = format!("explore chores --runs 200 --check '{check}' -- {chore}");
        scene.run(&line, 3).says(&format!("{file}, which is older than the run"));
    }
    scene.run(
        "explore chores --runs 20 --check 'sh has-result.sh' --copy result -- opens-folder",
        0,
    );
    scene.run("explore chores --runs 20 --check 'sh saved.sh' -- writes ~/state", 0);
}

fn too_short_a_search_is_no_pass(machine: Machine) {
    let scene = Scene::new(machine);
    scene
        .run("explore chores --runs 3 --jobs 1", 3)
        .says("it tried 2 of the")
        .says("had no signal");
    if machine == Machine::User {
        scene
            .run("explore_threads chores --runs 1", 3)
            .says("before it had found where to send the signal");
        scene
            .run("explore_threads chores --runs 3 --jobs 1", 3)
            .says("it tried 1 of the")
            .says("had no signal");
    }
    scene
        .run("explore chores --runs 20 -- fails-to-save", 1)
        .says("fails with `exit 1`")
        .says("--allow 1");
    scene.run("explore chores --runs 20 --allow 1 -- fails-to-save", 0);
}

fn a_check_has_to_be_able_to_run_and_to_fail(machine: Machine) {
    let scene = Scene::new(machine);
    scene.write("here/broken.sh", "cat >/dev/null\nif then");
    let check = |check: &str, status| {
        scene.run(&format!("explore chores --runs 20 --check '{check}'"), status)
    };
    for empty in ["", " ", "# to do"] {
        check(empty, 2).says("the check is empty");
    }
    check("! gerp -q LOST log", 3).says("unable to fail").says("gerp: ");
    check("! grep -q LOST log.tpyo", 3).says("log.tpyo: No such file");
    for broken in [
        "sh nosuch.sh",
        "sh broken.sh",
        "if then",
        "gerp ready | grep -q ready",
        "awk \"{ print \"",
        "grep --nosuch",
    ] {
        check(broken, 2).says("cannot be run");
    }
    for sound in [
        "grep -q saved state",
        "cat <state",
        "test -e state || { echo \"order 7: not found\" >&2; exit 2; }",
        "sh -c \"$(cat) (\" 2>&1",
    ] {
        check(sound, 1).says("the check fails");
    }
}

fn says_that_no_client_came(scene: &Scene, line: impl Fn(&str) -> String) {
    scene.run(&line(""), 3).says("listened and had no client").says("--allow idle");
    let json = scene.run(&line("--allow idle --json --junit junit.xml --html page.html"), 0).0;
    for form in [json, scene.read("here/junit.xml"), scene.read("here/page.html")] {
        assert!(form.contains("Not covered") && form.contains("no client came"), "{form}");
    }
}

fn a_server_needs_a_client_and_every_form_says_so(machine: Machine) {
    let scene = Scene::new(machine);
    says_that_no_client_came(&scene, |options| {
        format!("explore chores --runs 20 {options} -- wakes-itself")
    });
    assert!(
        !scene.run("explore chores --runs 80 -- serves 127.0.0.1:0", 0).0.contains("no client")
    );
}

fn java_servers_need_a_client_too(machine: Machine) {
    let scene = Scene::new(machine);
    let java = scene.java("refused.Refused");
    says_that_no_client_came(&scene, |options| {
        format!(
            "$CURFEW explore --level threads --after Started --runs 10 {options} -- {java} listens"
        )
    });
}

fn a_failure_is_reported_though_a_signal_stops_its_shrinking(machine: Machine) {
    let scene = Scene::new(machine);
    mkfifo(&scene.at("home/again"), Mode::S_IRWXU).unwrap();
    scene.hand_over(&scene.at("home"));
    // It fails once, and then says that it has been run again.
    let check = "mkdir ~/failed && exit 1; echo >~/again; sleep 60";
    let line = format!("explore chores --no-sandbox --check \"{check}\"");
    let mut curfew = scene.command(&line).stdout(Stdio::piped()).spawn().unwrap();
    fs::read(scene.at("home/again")).unwrap();
    kill(Pid::from_raw(curfew.id().cast_signed()), Signal::SIGTERM).unwrap();
    let mut said = String::new();
    curfew.stdout.take().unwrap().read_to_string(&mut said).unwrap();
    assert_eq!(curfew.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
    assert!(said.contains("the check fails") && said.contains("--replay p1-"), "{said}");
}
