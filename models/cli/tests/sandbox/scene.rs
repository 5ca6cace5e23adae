//! Folders that a test has made for itself, and `curfew explore` on the programs that work in them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, lchown};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, str};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::machine::{Machine, ORDINARY_ID};
use super::plain;

const MANIFEST: &str = "[package]\nname = \"programs\"\nedition = \"2024\"\n[workspace]\n";
const PROGRAMS: [&str; 2] = ["chores", "vandal"];
/// `explore NAME OPTIONS -- ARGUMENTS` takes that program as it is built already, at the level `processes`.
/// `explore_threads` has Cargo build it for the other level, which takes far longer.
const FUNCTIONS: &str = r#"
explore() {
    program=$TOOLS/$1; shift
    for word; do
        shift; set -- "$@" "$word"
        if [ "$word" = -- ]; then set -- "$@" "$program"; program=; fi
    done
    exec "$CURFEW" explore --after ready "$@" ${program:+-- "$program"}
}
explore_threads() {
    exec "$CURFEW" explore --level threads --manifest-path "$TOOLS/Cargo.toml" --after ready --bin "$@"
}
"#;

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| plain::build(&PROGRAMS));

pub struct Scene {
    pub machine: Machine,
    /// It has the folders `here`, `home`, `tmp` and `tools`.
    top: TempDir,
    /// It lies outside `/tmp`, below folders that only root owns.
    far: TempDir,
}

/// What the command has printed.
pub struct Said(pub String);

impl Scene {
    pub fn new(machine: Machine) -> Self {
        let [top, far] = ["/tmp", "/var/tmp"].map(|parent| TempDir::new_in(parent).unwrap());
        let scene = Self { machine, top, far };
        for name in ["here", "home", "tmp"] {
            fs::create_dir(scene.at(name)).unwrap();
        }
        scene.write("tools/Cargo.toml", MANIFEST);
        for name in PROGRAMS {
            let text = fs::read_to_string(plain::source(name)).unwrap();
            scene.write(&format!("tools/src/bin/{name}.rs"), &text);
            // A file that this process wrote could not be run while any other test's child had it open.
            assert!(
                Command::new("cp")
                    .arg(BUILT.join(name))
                    .arg(scene.at("tools"))
                    .status()
                    .unwrap()
                    .success()
            );
        }
        scene.hand_over(scene.top.path());
        scene.hand_over(scene.far.path());
        scene
    }

    /// A path that begins with `far` lies in that folder.
    pub fn at(&self, path: &str) -> PathBuf {
        match Path::new(path).strip_prefix("far") {
            Ok(rest) => self.far.path().join(rest),
            Err(_) => self.top.path().join(path),
        }
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.at(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        let is_ours = |part: &&Path| [&self.top, &self.far].iter().any(|own| part.starts_with(own));
        path.ancestors().take_while(is_ours).for_each(|part| self.own(part));
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap()
    }

    pub fn hand_over(&self, folder: &Path) {
        WalkDir::new(folder).into_iter().for_each(|entry| self.own(entry.unwrap().path()));
    }

    fn own(&self, path: &Path) {
        if self.machine.changes_user() {
            lchown(path, Some(ORDINARY_ID), Some(ORDINARY_ID)).unwrap();
        }
    }

    /// A shell line, in which `explore NAME ...` explores that Rust program and `$FAR` is that folder.
    pub fn command(&self, line: &str) -> Command {
        let (curfew, toolchain) = self.reachable_tools(line.contains("explore_threads"));
        let path = format!("{}/bin:{}", toolchain.display(), env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!("{FUNCTIONS}{line}"))
            .current_dir(self.at("here"))
            .env_clear();
        command.env("PATH", path).env("CURFEW", curfew).env("CARGO_TERM_QUIET", "true");
        let folders = [
            ("HOME", "home"),
            ("TMPDIR", "tmp"),
            ("TOOLS", "tools"),
            ("FAR", "far"),
            ("CARGO_HOME", "tools/cargo"),
        ];
        command.envs(folders.map(|(name, path)| (name, self.at(path))));
        self.machine.imitate(&mut command);
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Said {
        let Output { status: actual, stdout, stderr } = self.command(line).output().unwrap();
        let said = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(actual.code(), Some(status), "{line}\n{said}");
        Said(said)
    }

    /// The command and the Rust toolchain. They may lie in root's home, so another user gets links.
    fn reachable_tools(&self, needs_rust: bool) -> (PathBuf, PathBuf) {
        static SYSROOT: LazyLock<PathBuf> = LazyLock::new(|| {
            let printed =
                Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
            str::from_utf8(&printed).unwrap().trim().into()
        });
        let curfew = Path::new(env!("CARGO_BIN_EXE_curfew"));
        let (own_curfew, own_sysroot) = (self.at("tools/curfew"), self.at("tools/rust"));
        if !self.machine.changes_user() {
            return (curfew.into(), SYSROOT.clone());
        }
        let link = |from: &Path, to: &Path| {
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop)).unwrap();
        };
        if !own_curfew.exists() {
            link(curfew, &own_curfew);
        }
        if needs_rust && !own_sysroot.exists() {
            let files =
                ["bin", "lib"].into_iter().flat_map(|part| WalkDir::new(SYSROOT.join(part)));
            for file in files.map(Result::unwrap).filter(|entry| entry.path().is_file()) {
                link(file.path(), &own_sysroot.join(file.path().strip_prefix(&*SYSROOT).unwrap()));
            }
        }
        (own_curfew, own_sysroot)
    }

    /// Compiles a class of `tests/programs/java`, and gives the words that run it.
    pub fn java(&self, class: &str) -> String {
        let tools =
            Path::new(&env::var_os("JAVA_HOME").expect("JAVA_HOME names a JDK")).join("bin");
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs/java");
        let mut javac = Command::new(tools.join("javac"));
        javac.args(["-Xlint:all", "-Werror", "-d"]).arg(self.at("tools"));
        assert!(
            javac.arg(sources.join(class.replace('.', "/") + ".java")).status().unwrap().success()
        );
        format!("'{}' -cp \"$TOOLS\" {class}", tools.join("java").display())
    }

    pub fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.at(path), Permissions::from_mode(mode)).unwrap();
    }
}

impl Said {
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.0.contains(words), "`{words}` is not in:\n{}", self.0);
        self
    }
}
