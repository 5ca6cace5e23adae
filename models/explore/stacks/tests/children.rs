//! Real programs, each blocked in a read of its standard input at the line that says `HERE`.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use curfew_stacks::{Frame, Registers, Runtime, Symbols};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::sys::{ptrace, signal};
use nix::unistd::Pid;
use tempfile::TempDir;

const RUST: &str = "use std::io::Read;
#[inline(always)]
fn inner() { std::io::stdin().read(&mut [0]).unwrap(); } // HERE
#[inline(never)]
fn outer() { inner(); std::process::exit(0) }
fn main() { std::thread::spawn(outer).join().unwrap() }";

const C: &str = "#include <stdio.h>
static inline int inner(void) { return getchar() + 1; } // HERE
int outer(void) { return inner() * 2; }";

const GO: &str = r#"package main
import "os"
func inner(b []byte) { os.Stdin.Read(b) } // HERE
func main() { inner(make([]byte, 1)) }"#;

const JAVA: &str = "package shop;
public class Main {
    static void inner() throws Exception { System.in.read(); } // HERE
    public static void main(String[] arguments) throws Exception { inner(); }
}";

struct Project {
    folder: TempDir,
    source: PathBuf,
    line: Option<usize>,
}

struct Blocked {
    child: Child,
    process: Pid,
    thread: Pid,
}

impl Project {
    fn new(name: &str, text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().canonicalize().unwrap().join(name);
        fs::write(&source, text).unwrap();
        let line = text.lines().position(|line| line.ends_with("HERE")).map(|index| index + 1);
        Self { folder, source, line }
    }

    fn here(&self) -> &Path {
        self.folder.path()
    }

    fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split_whitespace()).current_dir(self.here());
        command
    }

    fn build(&self, compiler: impl AsRef<Path>, arguments: &str) {
        let output = self.command(compiler, arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn start(&self) -> Blocked {
        Blocked::start(&mut self.command(self.here().join("app"), ""))
    }

    fn own_frame(&self) -> Option<Frame> {
        self.start().own_frame(self.here())
    }

    fn marked(&self, function: &str) -> Option<Frame> {
        Some(Frame { function: function.into(), file: Some(self.source.clone()), line: self.line })
    }
}

impl Blocked {
    fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        let process = Pid::from_raw(child.id() as i32);
        let mut blocked = Self { child, process, thread: process };
        let start = Instant::now();
        // Nothing announces that a thread has blocked.
        while start.elapsed() < Duration::from_secs(60) {
            assert_eq!(blocked.child.try_wait().unwrap(), None);
            for task in fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten() {
                let call = fs::read_to_string(task.path().join("syscall")).unwrap_or_default();
                if call.starts_with("0 0x0 ") {
                    let id = task.file_name().to_str().unwrap().parse().unwrap();
                    blocked.thread = Pid::from_raw(id);
                    return blocked;
                }
            }
            thread::yield_now();
        }
        panic!("{command:?} does not read");
    }

    fn registers(&self) -> Registers {
        ptrace::seize(self.thread, ptrace::Options::empty()).unwrap();
        ptrace::interrupt(self.thread).unwrap();
        waitpid(self.thread, Some(WaitPidFlag::__WALL)).unwrap();
        let registers = ptrace::getregs(self.thread).unwrap();
        ptrace::detach(self.thread, None).unwrap();
        Registers { ip: registers.rip, sp: registers.rsp, bp: registers.rbp }
    }

    fn own_frame(&self, here: &Path) -> Option<Frame> {
        Symbols::default().own_frame(self.thread, self.registers(), here)
    }

    fn ask_for_dump(&self, runtime: Runtime) {
        assert_eq!(Runtime::of(self.process), Some(runtime));
        signal::kill(self.process, runtime.dump_signal()).unwrap();
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// Where the scripts of `ci` put what they install.
fn tools() -> PathBuf {
    let home = || env::home_dir().unwrap().join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("curfew")
}

#[test]
fn rust_has_the_line_of_an_inlined_call() {
    let project = Project::new("app.rs", RUST);
    for options in ["-O", "-C relocation-model=static"] {
        project.build("rustc", &format!("app.rs -g {options}"));
        assert_eq!(project.own_frame(), project.marked("app::inner"), "{options}");
    }
}

#[test]
fn without_lines_there_is_a_function_and_without_symbols_nothing() {
    let project = Project::new("app.rs", RUST);
    project.build("rustc", "app.rs");
    let named = Frame { function: "app::outer".into(), file: None, line: None };
    assert_eq!(project.own_frame(), Some(named));
    project.build("rustc", "app.rs -C strip=symbols");
    assert_eq!(project.own_frame(), None);
}

#[test]
fn odd_states_are_survived() {
    let project = Project::new("app.rs", RUST);
    project.build("rustc", "app.rs -g");
    let app = project.here().join("app");
    let mut bytes = fs::read(&app).unwrap();

    let blocked = project.start();
    let (thread, registers) = (blocked.thread, blocked.registers());
    let own_frame = |registers| Symbols::default().own_frame(thread, registers, project.here());
    fs::remove_file(&app).unwrap();
    assert_eq!(own_frame(registers), project.marked("app::inner"));
    assert_eq!(Runtime::of(blocked.process), None);
    for wild in [0, 1, u64::MAX] {
        assert_eq!(own_frame(Registers { ip: wild, sp: wild, bp: wild }), None);
        assert_eq!(own_frame(Registers { sp: wild, bp: wild, ..registers }), None);
    }
    drop(blocked);
    assert_eq!(own_frame(registers), None);

    // The headers of the sections come last, and a program runs without them.
    let end = bytes.len();
    bytes[end - 2000..].fill(0xff);
    fs::write(project.here().join("damaged"), bytes).unwrap();
    // A copy by another process, since our other tests' children could inherit a descriptor for writing.
    project.build("install", "damaged app");
    assert_eq!(project.own_frame(), None);
}

#[test]
#[ignore = "needs a C compiler: ci/servers runs it"]
fn c_has_its_line_however_it_is_linked() {
    let project = Project::new("app.c", C);
    fs::write(project.here().join("main.c"), "int outer(void); int main() { return outer(); }")
        .unwrap();
    project.build("cc", "-g -O2 -shared -fPIC app.c -o libapp.so");
    for options in [
        "app.c",
        "app.c -no-pie",
        "app.c -static",
        "app.c -gz -fno-asynchronous-unwind-tables",
        "./libapp.so",
    ] {
        project.build("cc", &format!("-g -O2 -o app main.c {options}"));
        assert_eq!(project.own_frame(), project.marked("inner"), "{options}");
    }
}

#[test]
#[ignore = "needs Go: ci/servers runs it"]
fn go_has_its_line_even_when_stripped() {
    let project = Project::new("main.go", GO);
    fs::write(project.here().join("go.mod"), "module shop\n").unwrap();
    let go = Some(tools().join("go/bin/go")).filter(|go| go.exists()).unwrap_or("go".into());
    for options in ["", "-ldflags=-s -buildmode=pie", "-ldflags=-s -trimpath"] {
        project.build(&go, &format!("build -o app {options}"));
        assert_eq!(project.own_frame(), project.marked("main.inner"), "{options}");
    }
}

#[test]
#[ignore = "needs Python: ci/servers runs it"]
fn python_prints_its_line() {
    let project = Project::new(
        "app.py",
        "import json, sys\ndef inner(): json.load(sys.stdin) # HERE\ninner()",
    );
    let mut blocked =
        Blocked::start(project.command("python3", "app.py").envs(Runtime::Python.variables()));
    assert_eq!(blocked.own_frame(project.here()), None);
    blocked.ask_for_dump(Runtime::Python);
    let mut dump = String::new();
    blocked.child.stderr.take().unwrap().read_to_string(&mut dump).unwrap();
    assert_eq!(Runtime::Python.own_frame_in(&dump, 0, project.here()), project.marked("inner"));
}

#[test]
#[ignore = "needs Node: ci/servers runs it"]
fn node_has_its_function() {
    let project = Project::new(
        "app.js",
        "function inner() { require('fs').readSync(0, Buffer.alloc(1)) }\ninner()",
    );
    let blocked = Blocked::start(project.command("node", "app.js").envs(Runtime::Node.variables()));
    let frame = blocked.own_frame(project.here());
    fs::remove_file(format!("/tmp/perf-{}.map", blocked.process)).unwrap();
    assert_eq!(frame, project.marked("inner"));
}

#[test]
#[ignore = "needs a JDK: ci/servers runs it"]
fn java_prints_its_line() {
    let project = Project::new("Main.java", JAVA);
    let bin = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin")).unwrap_or_default();
    project.build(bin.join("javac"), "-d . Main.java");
    let mut blocked =
        Blocked::start(&mut project.command(bin.join("java"), "-XX:-UsePerfData -cp . shop.Main"));
    assert_eq!(blocked.own_frame(project.here()), None);
    blocked.ask_for_dump(Runtime::Jvm);
    let lines = BufReader::new(blocked.child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let dump: Vec<_> = lines.take_while(|line| !line.starts_with("JNI global ref")).collect();
    let frame =
        Runtime::Jvm.own_frame_in(&dump.join("\n"), blocked.thread.as_raw(), project.here());
    assert_eq!(frame, project.marked("shop.Main.inner"));
}
