//! Carries a [`Layout`](super::layout::Layout) out. The keeper mounts every layer read-only, once.
//! Each init covers the writable ones with overlays of its own, and makes the result its root.

use std::ffi::CString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::net::UdpSocket;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, chroot, lchown, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, open};
use nix::libc;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::stat::{Mode, SFlag, UtimensatFlags, mknod, utimensat};
use nix::sys::time::TimeSpec;
use nix::unistd::chdir;

use super::failed;
use super::layout::{Kind, Layer, StandIn};
use super::protocol::Setup;
use crate::remove_tree;

// These are relative to the stage, which is the current folder.
const STAND_INS: &str = "stand-ins";
const ROOT: &str = "root";
const CHANGES: &str = "changes";
/// Where a layer is put together before it is moved into place.
const NEW_LAYER: &str = "new";
const NONE: Option<&str> = None;

/// The keeper's mounts, in a file system in memory.
pub(super) struct Stage {
    /// Where an execution's changes go if they cannot be kept in memory.
    folder_for_changes: Option<PathBuf>,
}

impl Stage {
    /// A folder that cannot be overlaid, such as one on FAT, becomes [`Layer::Bound`].
    pub fn build(setup: &mut Setup) -> io::Result<Self> {
        unshare(CloneFlags::CLONE_NEWNS).map_err(failed("make a mount namespace"))?;
        mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)
            .map_err(failed("make mounts private"))?;
        let stage = setup.folder.join("stage");
        fs::create_dir_all(&stage)?;
        mount_new("tmpfs", &stage, "")?;
        chdir(&stage)?;
        [ROOT, CHANGES, NEW_LAYER].iter().try_for_each(fs::create_dir)?;
        let layout = &mut setup.layout;
        for (path, stand_in) in &layout.stand_ins {
            unless_gone(
                create(path, stand_in).map_err(failed(format!("copy {}", path.display()))),
            )?;
        }
        for (path, stand_in) in &layout.stand_ins {
            unless_gone(set_attributes(&inside(STAND_INS, path), stand_in))?;
        }
        for (path, layer) in &mut layout.layers {
            let target = inside(ROOT, path);
            if matches!(layer, Layer::Overlay { .. }) && overlay(path, true, &target, "").is_err() {
                *layer = Layer::Bound;
            }
            match layer {
                Layer::Overlay { .. } | Layer::Processes => {}
                Layer::Skeleton { .. } => bind_read_only(&inside(STAND_INS, path), &target)?,
                Layer::File | Layer::Bound => unless_gone(bind_read_only(path, &target))?,
                Layer::Terminals => mount_new("devpts", &target, "newinstance,ptmxmode=666")?,
            }
        }
        let folder = setup.folder.join(CHANGES);
        Ok(Self { folder_for_changes: (!has_user_attributes()).then_some(folder) })
    }

    pub fn is_in_memory(&self) -> bool {
        self.folder_for_changes.is_none()
    }

    /// Moves this process into namespaces of its own. Gives the folder that takes its changes.
    pub fn enter(&self, setup: &Setup) -> io::Result<File> {
        let mut flags =
            CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWIPC | CloneFlags::CLONE_NEWUTS;
        flags.set(CloneFlags::CLONE_NEWNET, !setup.has_host_network);
        unshare(flags).map_err(failed("make namespaces"))?;
        if let Some(folder) = &self.folder_for_changes {
            remove_tree(folder)?;
            fs::create_dir(folder)?;
            mount(Some(folder), CHANGES, NONE, MsFlags::MS_BIND, NONE)?;
        } else {
            mount_new("tmpfs", CHANGES.as_ref(), &format!("size={}%", setup.memory_percent))?;
        }
        let changes = File::open(CHANGES)?;
        for (number, (path, layer)) in setup.layout.layers.iter().enumerate() {
            if let Layer::Overlay { is_writable: true } | Layer::Skeleton { is_writable: true } =
                layer
            {
                make_writable(setup, path, matches!(layer, Layer::Overlay { .. }), number)?;
            }
        }
        chdir(ROOT)?;
        mount_proc_and("proc".as_ref(), || {
            let started = if setup.has_host_network { Ok(()) } else { start_loopback() };
            started.map_err(failed("start the loopback network"))
        })?;
        mount(Some("."), "/", NONE, MsFlags::MS_MOVE, NONE).map_err(failed("change the root"))?;
        chroot(".")?;
        Ok(changes)
    }
}

/// Shows the processes of the caller's PID namespace.
pub(super) fn mount_proc(at: &Path) -> io::Result<()> {
    mount_proc_and(at, || Ok(()))
}

fn mount_proc_and(at: &Path, change_settings: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    mount(Some("proc"), at, Some("proc"), MsFlags::empty(), NONE).map_err(failed("mount /proc"))?;
    change_settings()?;
    // Root may write to the machine's settings from any namespace.
    bind_read_only(&at.join("sys"), &at.join("sys"))
}

fn inside(folder: &str, path: &Path) -> PathBuf {
    Path::new(folder).join(path.strip_prefix("/").unwrap_or(path))
}

/// Files come and go on the machine while the layout is carried out.
fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn create(real: &Path, stand_in: &StandIn) -> io::Result<()> {
    let path = inside(STAND_INS, real);
    let node = |kind| Ok(mknod(&path, kind, Mode::empty(), 0)?);
    match &stand_in.kind {
        Kind::Folder => fs::create_dir(&path),
        Kind::Copy => fs::copy(real, &path).map(drop),
        Kind::Empty => node(SFlag::S_IFREG),
        Kind::Socket => node(SFlag::S_IFSOCK),
        Kind::Pipe => node(SFlag::S_IFIFO),
        Kind::Link(target) => symlink(&**target, &path),
    }
}

fn set_attributes(path: &Path, stand_in: &StandIn) -> io::Result<()> {
    // It fails for an owner that the user namespace around curfew lacks, and then stays root's.
    let _ = lchown(path, Some(stand_in.owner.0), Some(stand_in.owner.1));
    if !matches!(stand_in.kind, Kind::Link(_)) {
        fs::set_permissions(path, Permissions::from_mode(stand_in.mode))?;
    }
    let since = stand_in.modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let time = TimeSpec::from(since);
    Ok(utimensat(AT_FDCWD, path, &time, &time, UtimensatFlags::NoFollowSymlink)?)
}

fn mount_new(kind: &str, target: &Path, options: &str) -> io::Result<()> {
    mount(Some(kind), target, Some(kind), MsFlags::empty(), Some(options))
        .map_err(failed(format!("mount a {kind}")))
}

/// Mounts the stand-ins of `path`, over the real folder if it `shows_real`.
fn overlay(path: &Path, shows_real: bool, target: &Path, options: &str) -> io::Result<()> {
    // A descriptor's name needs no escaping, whatever the folder is called.
    let open = |folder: &Path| open(folder, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty());
    let mut lower = vec![open(&inside(STAND_INS, path))?];
    lower.extend(shows_real.then(|| open(path)).transpose()?);
    let name = |folder: &OwnedFd| format!("/proc/self/fd/{}", folder.as_raw_fd());
    let lower: Vec<_> = lower.iter().map(name).collect();
    let options = format!("lowerdir={},userxattr,xino=off{options}", lower.join(":"));
    mount(Some("overlay"), target, Some("overlay"), MsFlags::empty(), Some(&*options))
        .map_err(failed(format!("overlay {}", path.display())))
}

fn make_writable(setup: &Setup, path: &Path, shows_real: bool, number: usize) -> io::Result<()> {
    let (upper, work) = (format!("{CHANGES}/{number}"), format!("{CHANGES}/{number}.work"));
    [&upper, &work].into_iter().try_for_each(fs::create_dir)?;
    set_attributes(upper.as_ref(), &setup.layout.stand_ins[path])?;
    let options = format!(",upperdir={upper},workdir={work},volatile");
    overlay(path, shows_real, NEW_LAYER.as_ref(), &options)?;
    let move_mount = |from: &Path, to: &Path| mount(Some(from), to, NONE, MsFlags::MS_MOVE, NONE);
    for (inner, layer) in &setup.layout.layers {
        let above = inner.parent().and_then(|parent| setup.layout.layer_of(parent));
        if above.is_some_and(|(top, _)| top == path) && *layer != Layer::Processes {
            let place = inside(NEW_LAYER, inner.strip_prefix(path).unwrap_or(inner));
            match move_mount(&inside(ROOT, inner), &place) {
                // What had gone from the machine was never mounted.
                Ok(()) | Err(Errno::ENOENT | Errno::EINVAL) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
    Ok(move_mount(NEW_LAYER.as_ref(), &inside(ROOT, path))?)
}

fn bind_read_only(source: &Path, target: &Path) -> io::Result<()> {
    const READ_ONLY: [u64; 4] = [libc::MOUNT_ATTR_RDONLY, 0, 0, 0];
    let what = || failed(format!("mount {} read-only", source.display()));
    mount(Some(source), target, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE).map_err(what())?;
    let target = CString::new(target.as_os_str().as_bytes())?;
    // SAFETY: the path is a C string, and the words have the layout and the size of a `mount_attr`.
    let result = unsafe {
        let (path, size) = (target.as_ptr(), size_of_val(&READ_ONLY));
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path,
            libc::AT_RECURSIVE,
            &READ_ONLY,
            size,
        )
    };
    Errno::result(result).map(drop).map_err(what())
}

/// An overlay marks a replaced folder with such an attribute, and tmpfs has them from Linux 6.6.
fn has_user_attributes() -> bool {
    // SAFETY: both names are C strings, and the value is empty.
    unsafe { libc::setxattr(c".".as_ptr(), c"user.curfew".as_ptr(), std::ptr::null(), 0, 0) == 0 }
}

fn start_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    let mut name = [0; libc::IFNAMSIZ];
    name[..2].copy_from_slice(&b"lo".map(u8::cast_signed));
    let flags = libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as i16 };
    let request = libc::ifreq { ifr_name: name, ifr_ifru: flags };
    // SAFETY: this request only reads an `ifreq`.
    Errno::result(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) })?;
    // Only a program that fills its buffers misses it.
    _ = super::tcp::make_steady();
    // To take down a network with closed connections in it, Linux scans all of the machine's.
    fs::write("proc/sys/net/ipv4/tcp_max_tw_buckets", "0")?;
    // The machine may let anybody have a low port, as Docker does.
    fs::write("proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
}
