//! The Java programs with their bugs, and `curfew explore` on the JDK in `JAVA_HOME`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::Value;

/// A program with a bug, which the argument `fixed` removes.
pub struct Bug {
    pub class: &'static str,
    pub argument: &'static str,
    pub options: &'static [&'static str],
    /// What the report must say, and the rule that it must name.
    pub says: &'static [&'static str],
    pub rule: Option<&'static str>,
}

pub const fn bug(
    class: &'static str,
    says: &'static [&'static str],
    rule: Option<&'static str>,
) -> Bug {
    Bug { class, argument: "bug", options: &[], says, rule }
}

pub const JOINED: Option<&str> = Some("hooks-joined");
const EXITS_WITH_1: &[&str] = &["--allow", "1"];
pub const NO_JOB_LOST: &str = "awk '/^accepted/ { n++ } /^done/ { n-- } END { exit n > 0 }'";
const SAYS_GOODBYE: &[&str] = &["--check", "grep -q goodbye"];

pub const SHOP: [Bug; 2] = [
    Bug {
        argument: "order",
        ..bug(
            "bugs.Shop",
            &["Shop.java:29", "the monitor of Store", "the monitor of Journal"],
            JOINED,
        )
    },
    Bug {
        argument: "exit",
        ..bug("bugs.Shop", &["Shop.java:34", "is in exit(1)", "calls it no deadlock"], None)
    },
];

pub const OTHERS: [Bug; 12] = [
    bug("bugs.BlockedAccept", &["`ServerSocket.accept` to return"], JOINED),
    bug("bugs.CancelledTimer", &["`heartbeat` does not catch", "Timer already cancelled"], None),
    Bug { options: SAYS_GOODBYE, ..bug("bugs.ClosedLogger", &["the check fails"], None) },
    Bug {
        options: EXITS_WITH_1,
        ..bug(
            "bugs.ErrorUnderLock",
            &["holds the monitor of PrintStream"],
            Some("exit-never-returns"),
        )
    },
    Bug {
        options: EXITS_WITH_1,
        ..bug("bugs.ExitFromWorker", &["fetcher is in exit(1)", "CountDownLatch.await"], JOINED)
    },
    Bug { options: &["--check", NO_JOB_LOST], ..bug("bugs.LateJob", &["the check fails"], None) },
    bug("bugs.LifecycleLock", &["the lock of `ReentrantLock.lock`"], JOINED),
    bug("bugs.LostNotification", &["LostNotification.java:17", "a notification"], JOINED),
    bug("bugs.OpenConnections", &["ConcurrentModificationException"], None),
    bug("bugs.RemoveHook", &["Shutdown in progress"], Some("closed-registry")),
    bug("bugs.Slow", &["still running 30s later", "Thread.sleep"], JOINED),
    bug("bugs.SwallowedInterrupt", &["SwallowedInterrupt.java:22"], JOINED),
];

pub const LIBRARIES: [Bug; 3] = [
    bug("libraries.WithH2", &["`record` does not catch", "org.h2."], None),
    Bug { options: SAYS_GOODBYE, ..bug("libraries.WithLog4j", &["the check fails"], None) },
    // It listens, and its bug needs no request.
    Bug {
        options: &["--allow", "idle"],
        ..bug("libraries.WithNetty", &["is in exit(0)", "syncUninterruptibly"], JOINED)
    },
];

/// The jars of each program that uses a library. Log4j has no hook if it finds the servlet API.
fn jars(class: &str) -> Vec<PathBuf> {
    let names = match class {
        "libraries.WithH2" => "h2",
        "libraries.WithLog4j" => "log4j-api log4j-core",
        "libraries.WithJetty" => "jetty9-server jetty9-http jetty9-io jetty9-util servlet-api",
        "libraries.WithNetty" => {
            "netty-common netty-buffer netty-transport netty-resolver jctools-core"
        }
        "libraries.WithSpring" => {
            "tomcat10-embed-core jakarta-annotation-api jcl-over-slf4j slf4j-api slf4j-nop \
             spring3-aop spring3-beans spring3-context spring3-core spring3-expression"
        }
        _ => return Vec::new(),
    };
    let folder = PathBuf::from(env::var_os("JARS").expect("JARS names a folder of Debian's jars"));
    names.split(' ').map(|name| folder.join(format!("{name}.jar"))).collect()
}

pub fn tool(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("JAVA_HOME").expect("JAVA_HOME names a JDK")).join("bin").join(name)
}

/// The JDK's feature version, such as 17.
pub fn version() -> u32 {
    let output = Command::new(tool("java")).arg("-version").output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    let number = text.split('"').nth(1).unwrap().trim_start_matches("1.");
    number.split(['.', '-']).next().unwrap().parse().unwrap()
}

pub fn source(class: &str) -> PathBuf {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs/java");
    sources.join(class.replace('.', "/") + ".java")
}

/// Compiles a program, and gives its class path.
pub fn compile(class: &str) -> String {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let jdk = tool("javac").to_string_lossy().replace('/', "_");
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("explore-java").join(jdk)
    });
    // Tests run side by side, and each on a thread with its own name.
    let classes = FOLDER.join(std::thread::current().name().unwrap_or("main").replace(':', "_"));
    fs::create_dir_all(&classes).unwrap();
    let class_path = env::join_paths([classes.clone()].into_iter().chain(jars(class))).unwrap();
    let mut javac = Command::new(tool("javac"));
    // The other two warnings are about the jars.
    javac.args(["-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-cp"]).arg(&class_path);
    javac.arg("-d").arg(classes).arg(source(class));
    assert!(javac.status().unwrap().success());
    class_path.into_string().unwrap()
}

/// Runs one of the JDK's tools in `folder`.
pub fn run_tool(name: &str, arguments: &[&str], folder: &Path) {
    assert!(
        Command::new(tool(name)).args(arguments).current_dir(folder).status().unwrap().success()
    );
}

/// The words of a `java` command.
pub fn java_with(words: &[&str]) -> Vec<String> {
    let java = tool("java").display().to_string();
    [&[&*java], words].concat().into_iter().map(String::from).collect()
}

/// The words that run a program.
pub fn java(class: &str, argument: &str) -> Vec<String> {
    java_with(&["-cp", &compile(class), class, argument])
}

pub fn command(options: &[&str], java: &[String]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_curfew"));
    // A busy machine must not end a search early.
    command.args(["explore", "--level", "threads", "--json", "--time", "1h"]);
    for default in [["--runs", "600"], ["--jobs", "2"]] {
        if !options.contains(&default[0]) {
            command.args(default);
        }
    }
    command.args(options).arg("--").args(java);
    command
}

/// What `work` gives, and the CPU seconds that its child processes take.
#[allow(dead_code, reason = "only the benchmarks measure")]
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let now = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    };
    let start = now();
    (work(), now() - start)
}

/// What `curfew explore` has said.
pub struct Explored {
    pub status: i32,
    /// The report as JSON, and any error.
    pub text: String,
    pub entry: Value,
}

impl Explored {
    pub fn by(mut command: Command) -> Self {
        let output = command.output().unwrap();
        let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Self { status: output.status.code().unwrap(), text, entry: json["entries"][0].clone() }
    }

    #[track_caller]
    pub fn expect(self, status: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        for phrase in phrases {
            assert!(self.text.contains(phrase), "no `{phrase}` in {}", self.text);
        }
        self
    }

    pub fn count(&self, name: &str) -> u64 {
        self.entry["coverage"][name].as_u64().unwrap()
    }
}

/// Explores a program that prints `Started`.
pub fn explore(options: &[&str], java: &[String]) -> Explored {
    Explored::by(command(&[&["--after", "Started"], options].concat(), java))
}

/// Asserts that a program which ends by itself prints the same one line with curfew as without.
pub fn agrees_with_a_plain_run(java: &[String], folder: &Path) {
    let real = Command::new(&java[0]).args(&java[1..]).current_dir(folder).output().unwrap();
    let line = String::from_utf8_lossy(&real.stdout);
    assert!(real.status.success() && line.lines().count() == 1, "{real:?}");
    let check = format!("grep -qxF '{}'", line.trim_end());
    let mut command = command(&["--signal", "none", "--replay", "x1-0", "--check", &check], java);
    command.current_dir(folder);
    Explored::by(command).expect(0, &[]);
}

/// Asserts a pass in `runs` executions, or in more if the JDK has too many sites for so few.
pub fn passes(runs: u64, options: &[&str], java: &[String]) -> Explored {
    let search = |runs: u64| explore(&[options, &["--runs", &runs.to_string()]].concat(), java);
    let mut explored = search(runs);
    if explored.text.contains("ended too soon") {
        explored = search(2 * explored.count("sites") + 4);
    }
    explored.expect(0, &[])
}

impl Bug {
    pub fn explore(&self, options: &[&str], java: &[String]) -> Explored {
        explore(&[self.options, options].concat(), java)
    }

    /// Searches until the bug is found, and checks the report.
    pub fn find(&self, options: &[&str], java: &[String]) -> Explored {
        let found = self.explore(options, java).expect(1, self.says);
        if let Some(rule) = self.rule {
            assert_eq!(found.entry["reports"][0]["rule"]["id"], rule, "{}", found.text);
        }
        found
    }
}
