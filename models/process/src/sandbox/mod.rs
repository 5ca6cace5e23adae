//! Runs a program again and again, so that it harms nothing and no run sees another.
//!
//! Three processes share the work:
//!
//! - The **controller** is the caller. It has a [`Sandbox`] for each job, and an [`Instance`] of that
//!   for each execution.
//! - The **keeper** is the same executable run again, since only a process with one thread can enter
//!   a user namespace. It builds a read-only view of the files once, and forks an init on request.
//! - **Init** makes parts of that view copy-on-write, starts the
//!   processes, and kills them all when the controller hangs up, for whatever reason. It serves the
//!   next execution too only if this one has touched no file and no address.
//!
//! The kernel does the confining, by namespaces or else by Landlock. Init's **guard** also sees each
//! system call that names a file or an address. Without it, a limit of the sandbox would reach the
//! program as an error, and look like the program's own fault.

mod channel;
mod confine;
mod filter;
mod guard;
mod init;
mod instance;
mod keeper;
mod launch;
mod layout;
mod mounts;
mod observed;
mod protocol;
mod tcp;

use std::fmt::Display;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

use curfew_report::suite::{Error, Result};
use nix::unistd::{Pid, getegid, geteuid};

use self::channel::Channel;
pub use self::guard::descriptor_of;
pub use self::instance::{Gate, Instance, Process, memory_file};
pub use self::keeper::serve_if_keeper;
use self::layout::Layout;
pub use self::observed::{Denial, Observed};
use self::protocol::{Begin, Setup};
pub use self::protocol::{Condition, Confinement, Name, Role, TracedCall, Tracing};
use crate::{OwnedChild, Scratch};

/// What a sandbox lets through.
#[derive(Clone, Debug)]
pub struct Policy {
    /// How it is enforced.
    pub confinement: Confinement,
    /// Whether the machine's own network can be reached.
    pub has_host_network: bool,
    /// A folder for the sandbox alone. Under Landlock, nothing else can be written.
    pub folder: PathBuf,
    /// How many sandboxes share the machine's memory.
    pub jobs: usize,
}

/// The sandbox of one job. It ends with the thread that opened it.
///
/// The `main` of the executable has to call [`serve_if_keeper`] first.
#[derive(Debug)]
pub struct Sandbox {
    setup: Setup,
    scratch: Scratch,
    keeper: Keeper,
}

#[derive(Debug)]
struct Keeper {
    /// Leads to an init whose last execution has left no trace.
    spare: Option<Channel>,
    channel: Channel,
    _process: OwnedChild,
}

impl Sandbox {
    /// Fails if this machine does not allow the policy's confinement.
    pub fn open(policy: &Policy, scratch: &Scratch) -> Result<Self> {
        let create =
            || fs::create_dir_all(&policy.folder).and_then(|()| policy.folder.canonicalize());
        let folder =
            scratch.while_open(|| create().map_err(Error::io("create", &policy.folder)))?;
        let layout = match policy.confinement {
            Confinement::Namespaces => Layout::of_this_machine().map_err(Error::new)?,
            Confinement::Landlock | Confinement::None => Layout::default(),
        };
        let setup = Setup {
            confinement: policy.confinement,
            has_host_network: policy.has_host_network || policy.confinement == Confinement::None,
            folder: folder.into(),
            memory_percent: (50 / policy.jobs).max(1),
            layout,
        };
        Ok(Self { keeper: Keeper::start(&setup, scratch)?, setup, scratch: scratch.clone() })
    }

    /// An instance in which nothing has happened yet. Its processes are killed at `deadline`.
    /// `date` is what the program's own clock shows at first, as the time since 1970.
    pub fn begin(&mut self, date: Duration, deadline: Option<Instant>) -> Result<Instance> {
        let limit = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if let Some(spare) = self.keeper.spare.take() {
            spare.send(&Begin { date, limit }, &[]).map_err(lost)?;
            return Instance::new(spare, &self.setup);
        }
        let (ours, theirs) = Channel::pair().map_err(Error::new)?;
        self.keeper.channel.send(&Begin { date, limit }, &[theirs.as_fd()]).map_err(lost)?;
        drop(theirs);
        Instance::new(ours, &self.setup)
    }

    /// Ends an instance, and gives what happened in it.
    pub fn finish(&mut self, instance: Instance) -> Result<Observed> {
        let (observed, spare) = instance.finish()?;
        self.keeper.spare = spare;
        Ok(observed)
    }

    /// Makes room for what an execution has tried, and says whether it has to be run again for that.
    /// What there can be no room for is added to its denials.
    pub fn adapt(&mut self, observed: &mut Observed) -> Result<bool> {
        let mut has_changed = false;
        let layout = &mut self.setup.layout;
        for path in &observed.wanted {
            match layout.make_writable(path) {
                Ok(changed) => has_changed |= changed,
                Err(denial) => observed.denials.push(denial),
            }
        }
        for socket in &observed.wanted_sockets {
            has_changed |= layout.let_through(socket);
        }
        if has_changed {
            self.keeper = Keeper::start(&self.setup, &self.scratch)?;
        }
        Ok(has_changed)
    }
}

impl Keeper {
    fn start(setup: &Setup, scratch: &Scratch) -> Result<Self> {
        let (channel, theirs) = Channel::pair().map_err(Error::new)?;
        let mut command = Command::new("/proc/self/exe");
        command.arg0(keeper::NAME).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        let process = scratch.spawn(&mut command)?;
        // It holds the other end, whose closing is how the keeper's death shows.
        drop(command);
        channel.ask::<()>(setup, &[])?;
        if setup.confinement == Confinement::Namespaces {
            map_ids(process.pid())?;
        }
        channel.ask::<()>(&(), &[])?;
        Ok(Self { spare: None, channel, _process: process })
    }
}

impl Drop for Keeper {
    /// A keeper that ends by itself has reaped its inits, so none is left as a zombie.
    fn drop(&mut self) {
        self.spare = None;
        self.channel.hang_up();
    }
}

/// Every id stands for itself. Root keeps all of them, and anybody else may keep only their own.
fn map_ids(keeper: Pid) -> Result<()> {
    let write = |name: &str, text: &str| {
        let path = crate::proc::folder(keeper).join(name);
        fs::write(&path, text).map_err(Error::io("write", &path))
    };
    if !geteuid().is_root() {
        write("setgroups", "deny")?;
        write("uid_map", &format!("{0} {0} 1", geteuid()))?;
        return write("gid_map", &format!("{0} {0} 1", getegid()));
    }
    for name in ["uid_map", "gid_map"] {
        let own = fs::read_to_string(format!("/proc/self/{name}")).map_err(Error::new)?;
        let words: Vec<_> = own.split_whitespace().collect();
        let ranges =
            words.as_chunks().0.iter().map(|[id, _, count]| format!("{id} {id} {count}\n"));
        write(name, &ranges.collect::<String>())?;
    }
    Ok(())
}

fn lost(cause: io::Error) -> Error {
    Error::new(format!("curfew has lost its sandbox: {cause}"))
}

/// For `map_err`: "cannot `what`: cause".
fn failed<E: Into<io::Error>>(what: impl Display) -> impl FnOnce(E) -> io::Error {
    move |cause| {
        let cause = cause.into();
        io::Error::new(cause.kind(), format!("cannot {what}: {cause}"))
    }
}
