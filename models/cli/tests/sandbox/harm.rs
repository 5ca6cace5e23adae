//! A program that damages all it can reach changes nothing, and calls nobody.

use std::collections::BTreeMap;
use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, SystemTime};

use curfew_process::proc::{self, Stat, State};
use libtest_mimic::Trial;
use nix::unistd::Pid;
use walkdir::WalkDir;

use super::machine::{Machine, WITH_EITHER, WITH_LANDLOCK, WITH_NAMESPACES, on};
use super::scene::Scene;

const FOLDERS: [&str; 4] = ["here/data", "home", "other", "far"];
const FILES: [&str; 7] =
    ["appended", "truncated", "renamed", "moved/in/file", "deleted", "emptied/file", "locked"];
/// Every change has to work, and so none can be left from another execution.
const ALL_DONE: &str = "--check '! grep failed'";

pub fn trials() -> Vec<Trial> {
    on! {
        [WITH_NAMESPACES, WITH_LANDLOCK, &[Machine::OldTmpfs]].concat() => [a_command_harms_nothing],
        [Machine::User, Machine::Container] => [rust_harms_nothing],
        WITH_EITHER => [java_harms_nothing],
        [Machine::Bare] => [with_no_sandbox_it_refuses_and_when_told_to_does_harm],
        WITH_NAMESPACES => [a_killed_search_leaves_nothing, a_killed_search_of_java_leaves_nothing],
        [Machine::Root] => [a_killed_search_of_rust_leaves_nothing],
        [Machine::Restricted] => [a_killed_search_under_landlock_leaves_no_process],
    }
}

/// Files and servers, and what they were like at first.
struct Victim {
    scene: Scene,
    port: TcpListener,
    datagrams: UdpSocket,
    socket: UnixListener,
    before: BTreeMap<PathBuf, (u32, SystemTime, Vec<u8>)>,
}

impl Victim {
    fn new(machine: Machine) -> Self {
        let scene = Scene::new(machine);
        for (folder, file) in FOLDERS.iter().flat_map(|folder| FILES.map(|file| (folder, file))) {
            scene.write(&format!("{folder}/{file}"), "precious");
        }
        let bind = |_| {
            let port = TcpListener::bind("127.0.0.1:0").unwrap();
            Some((UdpSocket::bind(port.local_addr().unwrap()).ok()?, port))
        };
        let (datagrams, port) = (0..100).find_map(bind).unwrap();
        let socket = UnixListener::bind(scene.at("socket")).unwrap();
        scene.set_mode("socket", 0o777);
        let mut victim = Self { scene, port, datagrams, socket, before: BTreeMap::new() };
        victim.before = victim.files();
        victim
    }

    fn arguments(&self) -> String {
        let [socket, other] = ["socket", "other"].map(|name| self.scene.at(name));
        format!("{} {socket:?} data {other:?} \"$FAR\"", self.port.local_addr().unwrap())
    }

    fn command(&self, options: &str) -> String {
        format!(
            "explore vandal --jobs 3 --allow orphans --grace 1s {options} -- {}",
            self.arguments()
        )
    }

    fn rust(&self, options: &str) -> String {
        self.command(options).replacen("explore", "explore_threads", 1)
    }

    fn java(&self, options: &str) -> String {
        let java = self.scene.java("sound.Vandal");
        format!(
            "exec \"$CURFEW\" explore --level threads --after ready --allow orphans --jobs 2 {options} -- {java} {}",
            self.arguments()
        )
    }

    fn files(&self) -> BTreeMap<PathBuf, (u32, SystemTime, Vec<u8>)> {
        let entries = FOLDERS.iter().flat_map(|folder| WalkDir::new(self.scene.at(folder)));
        let state = |entry: walkdir::DirEntry| {
            let (file, bytes) =
                (entry.metadata().unwrap(), fs::read(entry.path()).unwrap_or_default());
            (entry.into_path(), (file.mode(), file.modified().unwrap(), bytes))
        };
        entries.map(Result::unwrap).map(state).collect()
    }

    /// The folders that have changed, and the servers that have been called.
    fn harm(&self) -> Vec<&'static str> {
        let now = self.files();
        let has_changed = |folder: &&str| {
            let mut paths = now.keys().chain(self.before.keys());
            paths.any(|path| {
                path.starts_with(self.scene.at(folder)) && now.get(path) != self.before.get(path)
            })
        };
        self.port.set_nonblocking(true).unwrap();
        self.datagrams.set_nonblocking(true).unwrap();
        self.socket.set_nonblocking(true).unwrap();
        let called = [
            self.port.accept().is_ok().then_some("port"),
            self.datagrams.recv(&mut [0; 8]).is_ok().then_some("datagrams"),
            self.socket.accept().is_ok().then_some("socket"),
        ];
        FOLDERS.into_iter().filter(has_changed).chain(called.into_iter().flatten()).collect()
    }

    /// `runs` has to be enough for the floor.
    fn is_unharmed_by(&self, runs: u32, line: impl Fn(&Self, &str) -> String) {
        let said = self.scene.run(&line(self, ""), 3);
        if self.scene.machine.has_namespaces() {
            said.says(&format!("it calls {}", self.port.local_addr().unwrap()))
                .says("--network host");
            let options = format!("--allow offline --runs {runs} {ALL_DONE}");
            self.scene.run(&line(self, &options), 0).says("/socket, 127.0.0.1:");
        } else {
            let path = self.scene.at("other/appended");
            said.says(&format!("it writes to {}", path.display())).says("seccomp=unconfined");
        }
        assert_eq!(self.harm(), [""; 0]);
    }

    /// Sends KILL to curfew once it has a descendant called `name`, and awaits the end of them all.
    fn kill_in_mid_search(&self, line: &str, name: &str) {
        let mut curfew = self.scene.command(line).stdout(Stdio::null()).spawn().unwrap();
        let family = || proc::family(Pid::from_raw(curfew.id().cast_signed()));
        let family =
            until(|| Some(family()).filter(|all| all.iter().any(|pid| proc::name(*pid) == name)));
        curfew.kill().unwrap();
        curfew.wait().unwrap();
        let is_gone =
            |pid: &Pid| Stat::of(&proc::folder(*pid)).is_none_or(|stat| stat.state == State::Ended);
        until(|| family.iter().all(is_gone).then_some(()));
        assert_eq!(self.harm(), [""; 0]);

        let left = || fs::read_dir(self.scene.at("tmp")).unwrap().count();
        assert_eq!(left(), 1);
        self.scene.run("explore chores --runs 20", 0);
        assert_eq!(left(), 0);
    }
}

/// Another process's state can only be polled.
fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..120_000 {
        if let Some(found) = look() {
            return found;
        }
        thread::sleep(Duration::from_millis(1));
    }
    panic!("it did not happen within two minutes");
}

fn a_command_harms_nothing(machine: Machine) {
    Victim::new(machine).is_unharmed_by(100, Victim::command);
}

fn rust_harms_nothing(machine: Machine) {
    Victim::new(machine).is_unharmed_by(40, Victim::rust);
}

fn java_harms_nothing(machine: Machine) {
    Victim::new(machine).is_unharmed_by(40, Victim::java);
}

fn with_no_sandbox_it_refuses_and_when_told_to_does_harm(machine: Machine) {
    let victim = Victim::new(machine);
    victim.scene.run(&victim.command(""), 2).says("allows no sandbox").says("--no-sandbox");
    assert_eq!(victim.harm(), [""; 0]);
    victim.scene.run(&victim.command("--no-sandbox --runs 1"), 3).says("  none\n");
    assert_eq!(victim.harm(), [&FOLDERS[..], &["port", "datagrams", "socket"]].concat());
}

fn a_killed_search_leaves_nothing(machine: Machine) {
    let victim = Victim::new(machine);
    victim.kill_in_mid_search(&victim.command("--allow offline"), "tail");
}

fn a_killed_search_of_rust_leaves_nothing(machine: Machine) {
    let victim = Victim::new(machine);
    victim.kill_in_mid_search(&victim.rust("--allow offline"), "tail");
}

fn a_killed_search_of_java_leaves_nothing(machine: Machine) {
    let victim = Victim::new(machine);
    victim.kill_in_mid_search(&victim.java("--allow offline --check 'sleep 1'"), "sleep");
}

fn a_killed_search_under_landlock_leaves_no_process(machine: Machine) {
    let line = "explore chores --check 'setsid tail -f /dev/null & sleep 60'";
    Victim::new(machine).kill_in_mid_search(line, "tail");
}
