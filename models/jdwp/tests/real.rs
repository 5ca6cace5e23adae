//! Controls a real JVM: the one in `JAVA_HOME`.

use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use curfew_jdwp::{Cause, Error, Event, Listener, Next, Op, Thread, Vm};
use curfew_process::{OwnedChild, Scratch};
use tempfile::TempDir;

fn tool(name: &str) -> Command {
    let home = PathBuf::from(std::env::var_os("JAVA_HOME").expect("JAVA_HOME names a JDK"));
    Command::new(home.join("bin").join(name))
}

fn start() -> (OwnedChild, Vm, Thread, TempDir) {
    let classes = TempDir::new().unwrap();
    let mut javac = tool("javac");
    javac.args(["-Xlint:all", "-Werror", "tests/Pair.java", "-d"]).arg(classes.path());
    assert!(javac.status().unwrap().success());
    let listener = Listener::bind().unwrap();
    let mut java = tool("java");
    java.arg(listener.flag()).arg("-cp").arg(classes.path()).arg("Pair");
    let mut child = Scratch::default().spawn(&mut java).unwrap();
    let (vm, main) = listener
        .accept(child.pid().as_raw().cast_unsigned(), || child.try_wait().unwrap().is_none())
        .unwrap();
    (child, vm, main, classes)
}

fn status_of(child: &mut OwnedChild) -> ExitStatus {
    let mut looks = std::iter::repeat_with(|| child.try_wait().unwrap());
    looks.find_map(|status| status).unwrap()
}

fn events_until_quiet(vm: &mut Vm) -> Vec<Event> {
    let mut events = Vec::new();
    while let Next::Event(event) = vm.next(Duration::from_secs(60)).unwrap() {
        events.push(event);
    }
    events
}

#[test]
#[ignore = "needs a JDK; ci/explore-java runs it"]
fn threads_are_held_at_gates_and_released_one_at_a_time() {
    let (mut child, mut vm, main, _classes) = start();
    vm.report_loading_of("Pair").unwrap();
    vm.release(main).unwrap();
    let Cause::Loaded(pair) = events_until_quiet(&mut vm).remove(0).cause else { panic!() };
    let add = vm.code(pair.id, |method| method.name == "add").unwrap().remove(0);
    let enter = add.instructions.iter().find(|i| i.op == Op::MonitorEnter).unwrap().at;
    let write = add.instructions.iter().find(|i| matches!(i.op, Op::Write(_))).unwrap().at;
    vm.set_gates([enter, write]).unwrap();

    vm.release(main).unwrap();
    let arrivals = events_until_quiet(&mut vm);
    assert_eq!(arrivals.iter().map(|e| &e.cause).collect::<Vec<_>>(), [&Cause::Gate(enter); 2]);
    let other = arrivals.iter().map(|event| event.thread).find(|thread| *thread != main).unwrap();
    assert_eq!(vm.thread_name(other).unwrap(), "other");

    vm.report_contention().unwrap();
    vm.release(main).unwrap();
    assert_eq!(events_until_quiet(&mut vm), [Event { thread: main, cause: Cause::Gate(write) }]);
    let frames = vm.frames(main).unwrap();
    let places: Vec<_> = frames.iter().map(|f| vm.place(f.location).unwrap().to_string()).collect();
    assert_eq!(places, ["Pair.add(Pair.java:7)", "Pair.main(Pair.java:14)"]);

    vm.release(other).unwrap();
    let Cause::Contends(monitor) = events_until_quiet(&mut vm).remove(0).cause else { panic!() };
    assert_eq!(vm.monitor_owner(monitor).unwrap(), Some(main));
    assert_eq!(vm.owned_monitors(main).unwrap(), [monitor]);
    assert_eq!(vm.class_behind(monitor).unwrap(), pair.id);

    vm.clear_gate(write).unwrap();
    vm.release(main).unwrap();
    assert_eq!(events_until_quiet(&mut vm), []);
    assert_eq!(vm.monitor_owner(monitor).unwrap(), None);
    vm.release(other).unwrap();
    while let Next::Event(event) = vm.next_within(u16::MAX).unwrap() {
        vm.release(event.thread).unwrap();
    }
    assert_eq!(status_of(&mut child).code(), Some(2));
}

#[test]
#[ignore = "needs a JDK; ci/explore-java runs it"]
fn a_jvm_does_not_outlive_its_controller() {
    use std::os::unix::process::ExitStatusExt;
    let (mut child, _vm, ..) = std::thread::spawn(start).join().unwrap();
    assert_eq!(status_of(&mut child).signal(), Some(9));
}

#[test]
fn a_process_that_never_connects_is_given_up() {
    let mut child = Command::new("true").spawn().unwrap();
    let accepted =
        Listener::bind().unwrap().accept(child.id(), || child.try_wait().unwrap().is_none());
    assert!(matches!(accepted, Err(Error::NeverConnected)));
}
