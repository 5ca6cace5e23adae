//! The restrictions that a process in the sandbox inherits.

use std::io;
use std::path::PathBuf;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use nix::errno::Errno;
use nix::libc;

use super::guard::Listener;
use super::layout::HARMLESS_DEVICES;
use super::protocol::{Confinement, Role, Setup};

const CAP_NET_ADMIN: libc::c_ulong = 12;
const CAP_SYS_ADMIN: libc::c_ulong = 21;

pub(super) struct Rules {
    confinement: Confinement,
    role: Role,
    folder: PathBuf,
}

impl Rules {
    pub fn new(setup: &Setup, role: Role) -> Self {
        Self { confinement: setup.confinement, role, folder: setup.folder.to_path_buf() }
    }

    /// Gives the listener at which its system calls, and its children's, wait for the guard.
    pub fn restrict_this_thread(&self) -> io::Result<Listener> {
        match self.confinement {
            Confinement::Namespaces => {
                // Root could otherwise change the mounts and the network unseen.
                for right in [CAP_NET_ADMIN, CAP_SYS_ADMIN] {
                    // SAFETY: it passes no address.
                    Errno::result(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, right) })?;
                }
            }
            Confinement::Landlock => self.allow_only_the_folder().map_err(io::Error::other)?,
            Confinement::None => nix::sys::prctl::set_no_new_privs()?,
        }
        Listener::install(self.confinement, self.role)
    }

    /// Landlock does not cover modes, owners, times or datagrams. The guard refuses those.
    fn allow_only_the_folder(&self) -> Result<(), RulesetError> {
        // The guard lets through only what is under a process's own folder in `/proc`.
        let shared = HARMLESS_DEVICES.into_iter().chain(["/proc"]);
        ruleset()?
            .add_rules(path_beneath_rules([&self.folder], AccessFs::from_write(ABI::V3)))?
            .add_rules(path_beneath_rules(shared, AccessFs::WriteFile | AccessFs::Truncate))?
            .restrict_self()
            .map(drop)
    }
}

/// The first version of Landlock refuses every rename between two folders, so it does not do.
fn ruleset() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::Truncate)?
        .scope(Scope::Signal)?
        .create()
}

pub(super) fn require_landlock() -> io::Result<()> {
    ruleset().map(drop).map_err(|_| io::Error::other("Landlock is off, or older than Linux 5.19"))
}
