//! Sound programs pass in the sandbox, and what the sandbox cannot do is never called their fault.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::thread;
use std::time::SystemTime;

use libtest_mimic::Trial;
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;

use super::machine::{Machine, WITH_EITHER, WITH_NAMESPACES, on};
use super::scene::Scene;

pub fn trials() -> Vec<Trial> {
    on! {
        WITH_EITHER => [
            the_date_is_real_and_agrees_with_files,
            nothing_piles_up_or_collides,
            only_the_hosts_network_reaches_other_processes,
            java_sees_the_real_date,
        ],
        [Machine::Untraceable] => [with_no_ptrace_there_is_no_pass],
        WITH_NAMESPACES => [the_first_process_of_a_container_gets_no_signal_that_it_does_not_handle, no_execution_sees_what_another_has_left, renames_work_as_on_the_machine, files_of_other_users_work_as_on_the_machine],
        [Machine::Restricted] => [a_name_or_a_port_is_not_the_programs_for_its_having_asked, a_scratch_folder_has_all_that_is_named_and_says_what_it_lacks],
    }
}

/// A check that the line `date SECONDS` is within a minute of the check's own clock.
const IS_TODAY: &str = r#"--check 'read -r _ said; test $(( (said - $(date +%s)) / 60 )) = 0'"#;

fn the_date_is_real_and_agrees_with_files(machine: Machine) {
    let scene = Scene::new(machine);
    // At this level the check shares the program's clock, which has gone on by 25 minutes.
    let today = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let is_today = format!("--check 'read -r _ said; test $(( (said - {today}) / 600 )) = 0'");
    scene.run(&format!("explore chores --runs 20 {is_today} -- ages-files"), 0);
    if machine == Machine::User {
        scene.run(&format!("explore_threads chores --runs 20 {IS_TODAY} -- ages-files"), 0);
    }
    scene.write("home/.uploads/fresh", "");
    let options = "--runs 20 --copy ~/.uploads --check 'test -e ~/.uploads/fresh'";
    scene.run(&format!("explore chores {options} -- expires-uploads"), 0);
}

fn java_sees_the_real_date(machine: Machine) {
    let scene = Scene::new(machine);
    let java = scene.java("sound.Ages");
    scene.run(
        &format!(
            "\"$CURFEW\" explore --level threads --after ready --runs 12 {IS_TODAY} -- {java}"
        ),
        0,
    );
}

fn nothing_piles_up_or_collides(machine: Machine) {
    let scene = Scene::new(machine);
    scene.run("explore chores --runs 20 -- locks-folder", 0);
    // A zombie for each execution would soon reach the limit.
    let limit =
        if machine.changes_user() { "ulimit -p 64 2>/dev/null || ulimit -u 64;" } else { "" };
    scene.run(&format!("{limit} explore chores --runs 100 --jobs 2 -- starts-child"), 0);
    let free = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = free.local_addr().unwrap();
    let serves = format!("explore chores --runs 60 --jobs 4 -- serves {address}");
    if !machine.has_namespaces() {
        scene.run(&serves, 3).says(&format!("it listens at {address}"));
        drop(free);
    }
    scene.run(&serves, 0);
    assert_eq!(fs::read_dir(scene.at("tmp")).unwrap().count(), 0);
}

/// Only some executions leave anything, so the others share their namespaces.
fn no_execution_sees_what_another_has_left(machine: Machine) {
    let scene = Scene::new(machine);
    let is_fresh = "test $$ = 5 && test ! -e /dev/shm/left && test $(wc -l </proc/sysvipc/shm) = 1";
    for litter in ["touch /dev/shm/left", "ipcmk -M 1"] {
        let check = format!("{is_fresh} && {{ test \"$CURFEW_END\" = \"exit 0\" || {litter}; }}");
        let line = format!("exec $CURFEW explore --runs 60 --check '{check}' -- $TOOLS/chores");
        scene.run(&line, 0).says(" exit 0").says(" killed SIGTERM");
    }
}

fn only_the_hosts_network_reaches_other_processes(machine: Machine) {
    let scene = Scene::new(machine);
    let (port, path) = (TcpListener::bind("127.0.0.1:0").unwrap(), scene.at("far/socket"));
    let (socket, address) = (UnixListener::bind(&path).unwrap(), port.local_addr().unwrap());
    scene.set_mode("far/socket", 0o777);
    port.set_nonblocking(true).unwrap();
    socket.set_nonblocking(true).unwrap();
    let calls = [format!("calls {address}"), format!("calls-socket {}", path.display())];
    for call in &calls {
        let (_, whom) = call.split_once(' ').unwrap();
        scene.run(&format!("explore chores -- {call}"), 3).says(&format!("it calls {whom}"));
    }
    assert!(port.accept().is_err() && socket.accept().is_err());
    for call in &calls {
        scene.run(&format!("explore chores --network host --replay p1-e2 -- {call}"), 0);
    }
    assert!(port.accept().is_ok() && socket.accept().is_ok());
}

/// The program has had the port and tried to take the name, and both are the test's when it calls.
fn a_name_or_a_port_is_not_the_programs_for_its_having_asked(machine: Machine) {
    let scene = Scene::new(machine);
    let name = scene.at("name").display().to_string();
    let named = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    scene
        .run(&format!("explore chores -- takes-and-calls {name}"), 3)
        .says(&format!("it calls @{name}"));

    let (pipe, address) =
        (scene.at("far/pipe"), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    mkfifo(&pipe, Mode::S_IRWXU).unwrap();
    scene.hand_over(&scene.at("far"));
    let port = thread::scope(|scope| {
        let take_port = scope.spawn(|| {
            let mut pipe = fs::File::options().write(true).open(&pipe).unwrap();
            let port = TcpListener::bind(address).unwrap();
            pipe.write_all(b"!").unwrap();
            port
        });
        let line = format!("explore chores -- frees-and-calls {address} $FAR/pipe");
        scene.run(&line, 3).says(&format!("it calls {address}"));
        take_port.join().unwrap()
    });
    named.set_nonblocking(true).unwrap();
    port.set_nonblocking(true).unwrap();
    assert!(named.accept().is_err() && port.accept().is_err());
}

fn with_no_ptrace_there_is_no_pass(machine: Machine) {
    let scene = Scene::new(machine);
    scene.run("explore chores", 3).says("does not let curfew trace").says("ptrace_scope");
    assert_eq!(fs::read_dir(scene.at("tmp")).unwrap().count(), 0);
}

fn the_first_process_of_a_container_gets_no_signal_that_it_does_not_handle(machine: Machine) {
    let scene = Scene::new(machine);
    let line = |script| {
        format!("exec $CURFEW explore --pid1 --after 'ready 1 sh' --runs 120 -- sh -c '{script}'")
    };
    let ready = "read -r name </proc/1/comm; echo ready $$ $name";
    scene.run(&line(format!("{ready}; exec sleep 1000")), 1).says("still running 30s later");
    scene.run(&line(format!("trap \"exit 0\" TERM; sleep 1000 & {ready}; wait")), 0);
    // Its own `/proc` must not open the machine's settings to it.
    scene.run(&line(format!("grep -q \" /proc/sys ro\" /proc/self/mountinfo && test ! -w /proc/sys/kernel/hostname && {{ {ready}; }}")), 0);
}

fn renames_work_as_on_the_machine(machine: Machine) {
    let scene = Scene::new(machine);
    scene.write("here/old/in/file", "text").write("here/full/file", "");
    let moves = |to: &str, status| {
        let check = format!("--check 'grep -q text {to}/in/file && test ! -e old'");
        scene.run(&format!("explore chores --runs 20 {check} -- moves old {to}"), status)
    };
    moves("new", 0);
    moves("full", 1).says("DirectoryNotEmpty");
    let device = |folder| fs::metadata(scene.at(folder)).unwrap().dev();
    if device("here") == device("far") {
        moves("$FAR/new", 0);
        scene.run("explore chores -- moves-open new $FAR/new", 3).says("after moving it");
        scene.run("explore chores -- links full/file $FAR/new", 3).says("keeps the two apart");
    } else {
        moves("$FAR/new", 1).says("CrossesDevices");
    }
}

fn files_of_other_users_work_as_on_the_machine(machine: Machine) {
    let scene = Scene::new(machine);
    if machine == Machine::Root {
        scene.write("far/private", "");
        chown(scene.at("far/private"), Some(4321), Some(4321)).unwrap();
        let check = "--check 'test $(stat -c %u $FAR/private) = 4321 && chown 1234 $FAR/private'";
        scene.run(&format!("explore chores --runs 20 {check} -- writes $FAR/private"), 0);
        scene.run("explore chores -- writes /sys/kernel/curfew", 3).says("it writes to /sys");
        return;
    }
    if machine.changes_user() {
        fs::create_dir(scene.at("far/shared")).unwrap();
        for (name, mode) in [("far/shared/open", 0o666), ("far/shared/closed", 0o644)] {
            fs::write(scene.at(name), "old").unwrap();
            scene.set_mode(name, mode);
        }
        scene.run("explore chores --runs 20 --check 'grep -q new $FAR/shared/open' -- writes $FAR/shared/open", 0);
        assert_eq!(scene.read("far/shared/open"), "old");
        for name in ["closed", "new"] {
            scene
                .run(&format!("explore chores -- writes $FAR/shared/{name}"), 1)
                .says("PermissionDenied");
        }
    }
    scene.run("explore chores --runs 20 --check 'test -s $FAR/new' -- writes $FAR/new", 0);
}

fn a_scratch_folder_has_all_that_is_named_and_says_what_it_lacks(machine: Machine) {
    let scene = Scene::new(machine);
    scene.write("here/conf/a", "").write("here/conf/b", "").write("here/config", "");
    scene.run("explore chores --runs 20 --copy conf --check 'test -e conf/b' -- reads conf/a", 0);
    scene.run("explore chores --runs 20 --check '! mkdir ~/__pycache__ 2>&1'", 0);
    scene.run("explore chores -- reads-config", 3).says("Give `--copy config`");
    scene.run("explore chores --runs 20 --copy config -- reads-config", 0);
    scene
        .run("TEST=$$; export TEST; explore chores --check 'kill $TEST'", 3)
        .says("which is not its own");
}
