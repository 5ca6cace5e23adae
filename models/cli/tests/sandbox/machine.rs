//! The kinds of machine that users have, made from this one.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::Trial;
use nix::libc;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::geteuid;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, TargetArch};

/// Whom root becomes. No real user has it, so a limit on processes counts only the test's.
pub const ORDINARY_ID: u32 = 54_321;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    Root,
    User,
    /// An ordinary user before Linux 6.6, whose tmpfs has no extended attributes.
    OldTmpfs,
    /// Root with namespaces denied, as in Docker.
    Container,
    /// An ordinary user with namespaces denied, as on Ubuntu.
    Restricted,
    /// Landlock is denied too.
    Bare,
    /// An ordinary user who may trace nothing.
    Untraceable,
}

pub const WITH_NAMESPACES: &[Machine] = &[Machine::Root, Machine::User];
pub const WITH_LANDLOCK: &[Machine] = &[Machine::Container, Machine::Restricted];
pub const WITH_EITHER: &[Machine] = &[Machine::Root, Machine::User, Machine::Restricted];

impl Machine {
    pub fn has_namespaces(self) -> bool {
        matches!(self, Self::Root | Self::User | Self::OldTmpfs)
    }

    /// Whether root has to become an ordinary user for it.
    pub fn changes_user(self) -> bool {
        geteuid().is_root() && !matches!(self, Self::Root | Self::Container)
    }

    fn is_available(self) -> bool {
        static FOR_ROOT: LazyLock<bool> = LazyLock::new(|| Machine::Root.can_mount());
        static FOR_USER: LazyLock<bool> = LazyLock::new(|| Machine::User.can_mount());
        // SAFETY: with these arguments the call only gives Landlock's version.
        #[allow(unsafe_code)]
        let has_landlock =
            unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) } >= 2;
        match self {
            Self::Root => geteuid().is_root() && *FOR_ROOT,
            Self::User | Self::OldTmpfs | Self::Untraceable => *FOR_USER,
            Self::Container => geteuid().is_root() && has_landlock,
            Self::Restricted => has_landlock,
            Self::Bare => true,
        }
    }

    /// It asks the kernel and not curfew, whose faults must not make a test skip.
    fn can_mount(self) -> bool {
        // A container that masks parts of `/proc` lets no namespace mount its own.
        if std::fs::read_to_string("/proc/self/mountinfo").unwrap().contains(" /proc/sys ") {
            return false;
        }
        let mut command = Command::new("true");
        self.imitate(&mut command);
        let try_it = || {
            unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS)?;
            Ok(mount(
                None::<&str>,
                "/",
                None::<&str>,
                MsFlags::MS_REC | MsFlags::MS_PRIVATE,
                None::<&str>,
            )?)
        };
        // SAFETY: the closure makes only system calls.
        #[allow(unsafe_code)]
        unsafe { command.pre_exec(try_it) }.status().is_ok()
    }

    /// Has `command` run as on this kind of machine.
    pub fn imitate(self, command: &mut Command) {
        if self.changes_user() {
            command.uid(ORDINARY_ID).gid(ORDINARY_ID);
        }
        let denied: &[_] = match self {
            Self::Root | Self::User => return,
            Self::OldTmpfs => &[libc::SYS_setxattr],
            Self::Container => &[libc::SYS_unshare, libc::SYS_personality, libc::SYS_mount],
            Self::Restricted => &[libc::SYS_mount],
            Self::Untraceable => &[libc::SYS_ptrace],
            Self::Bare => &[libc::SYS_unshare, libc::SYS_landlock_create_ruleset],
        };
        let rules: BTreeMap<_, _> = denied.iter().map(|&call| (call, Vec::new())).collect();
        let refusal = SeccompAction::Errno(libc::EPERM as u32);
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, TargetArch::x86_64);
        let filter: BpfProgram = filter.unwrap().try_into().unwrap();
        let apply =
            move || seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error());
        // SAFETY: the closure makes only system calls.
        #[allow(unsafe_code)]
        unsafe {
            command.pre_exec(apply)
        };
    }

    pub fn trial(self, name: &str, test: impl FnOnce(Self) + Send + 'static) -> Trial {
        let run = move || {
            test(self);
            Ok(())
        };
        let ignored = !self.is_available() || name.contains("java");
        Trial::test(format!("{name}::{self:?}"), run).with_ignored_flag(ignored)
    }
}

/// One trial of each test for each of its machines.
macro_rules! on {
    ($($machines:expr => [$($test:ident),* $(,)?]),* $(,)?) => {{
        let mut trials = Vec::new();
        $($(trials.extend($machines.iter().map(|machine| machine.trial(stringify!($test), $test)));)*)*
        trials
    }};
}
pub(crate) use on;
