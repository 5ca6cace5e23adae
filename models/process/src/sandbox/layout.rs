//! The plan of the files that a sandbox shows: every one of the machine's, behind overlays.
//!
//! A user namespace may not overlay a folder that has a mount beneath it, such as `/`. Each such
//! folder is rebuilt as a *skeleton* of stand-ins, with a layer mounted on each of its subfolders.
//! Overlays also hide the machine's sockets and named pipes, which a read-only bind mount would not.
//!
//! An overlay cannot copy what belongs to a user or a group that the namespace lacks. For anybody but
//! root that is most folders, so those on the way to a write get stand-ins that the user owns.
//!
//! Mounting a writable overlay costs time in every execution. So layers are read-only until a write is
//! seen, and that execution is then run again.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use nix::unistd::{AccessFlags, access, getegid, geteuid};
use serde::{Deserialize, Serialize};

use super::observed::Denial;
use super::protocol::Name;

/// The only devices of the machine's that a sandbox has. Init has no terminal, so `tty` leads nowhere.
pub(super) const HARMLESS_DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
/// A skeleton's larger files are mounted, and copied only once they are written.
const MAX_BYTES_COPIED_AT_ONCE: u64 = 64 << 10;
const MAX_BYTES_COPIED: u64 = 256 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Layout {
    /// A folder comes before what is in it, here and in `stand_ins`.
    #[serde(with = "pairs")]
    pub layers: BTreeMap<Name, Layer>,
    #[serde(with = "pairs")]
    pub stand_ins: BTreeMap<Name, StandIn>,
    /// The machine's mount points.
    mounts: BTreeSet<Name>,
}

/// What is mounted at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Layer {
    /// The real folder, beneath its stand-ins.
    Overlay { is_writable: bool },
    /// Stand-ins alone.
    Skeleton { is_writable: bool },
    /// A real file, read-only until it is copied.
    File,
    /// A real folder, device or socket, read-only for good.
    Bound,
    /// A `/proc` of the execution's own.
    Processes,
    /// A `/dev/pts` of the sandbox's own.
    Terminals,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StandIn {
    pub kind: Kind,
    pub mode: u32,
    pub owner: (u32, u32),
    pub modified: SystemTime,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kind {
    Folder,
    Copy,
    Empty,
    Link(Name),
    Socket,
    Pipe,
}

impl Layout {
    pub fn of_this_machine() -> io::Result<Self> {
        let table = fs::read("/proc/self/mountinfo")?;
        let rows = table.split(|&byte| byte == b'\n');
        let points = rows.filter_map(|row| row.split(|&byte| byte == b' ').nth(4));
        let mut layout = Self { mounts: points.map(unescape).collect(), ..Self::default() };
        let usual = [env::current_dir().ok(), env::home_dir(), Some(env::temp_dir())];
        let usual: Vec<_> = usual.into_iter().flatten().flat_map(fs::canonicalize).collect();
        layout.add(Path::new("/"), &usual);
        // Most programs that write do it here, and so need no second run.
        let _ = layout.make_writable(&env::current_dir()?);
        Ok(layout)
    }

    /// The layer that shows `path`, with the place where it is mounted.
    pub fn layer_of<'a>(&self, path: &'a Path) -> Option<(&'a Path, Layer)> {
        path.ancestors().find_map(|top| Some((top, *self.layers.get(top)?)))
    }

    /// Whether a rename from one to the other would work on the machine.
    pub fn are_on_one_mount(&self, one: &Path, other: &Path) -> bool {
        let mount = |path: &Path| path.ancestors().skip(1).find_map(|top| self.mounts.get(top));
        mount(one) == mount(other)
    }

    /// Says whether this changes the layout.
    pub fn make_writable(&mut self, path: &Path) -> Result<bool, Denial> {
        let kind = path.symlink_metadata().map(|real| real.file_type());
        if kind.is_ok_and(|kind| kind.is_char_device() || kind.is_block_device() || kind.is_fifo())
        {
            let is_usable = access(path, AccessFlags::W_OK).is_ok();
            let words = format!("opens {}, which leads out of the sandbox", path.display());
            return if is_usable { Err(Denial::Other(words)) } else { Ok(false) };
        }
        let Some((top, layer)) = self.layer_of(path) else { return Ok(false) };
        let (writable, has_copied) = match layer {
            Layer::Overlay { .. } => {
                (Layer::Overlay { is_writable: true }, self.stand_in_for_strangers(top, path)?)
            }
            Layer::Skeleton { .. } => (Layer::Skeleton { is_writable: true }, false),
            Layer::File if self.copy(top)? => {
                self.layers.remove(top);
                self.make_writable(path)?;
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.layers.insert(top.into(), writable);
        Ok(has_copied || layer != writable)
    }

    /// Has a socket of the machine's be the real one. Says whether this changes the layout.
    pub fn let_through(&mut self, socket: &Path) -> bool {
        self.layers.insert(socket.into(), Layer::Bound).is_none()
    }

    /// `known` are paths to look for even in a folder that cannot be listed.
    fn add(&mut self, path: &Path, known: &[PathBuf]) {
        let Ok(real) = path.symlink_metadata() else { return };
        let (kind, layer) = match path.to_str().unwrap_or_default() {
            "/proc" => (Kind::Folder, Some(Layer::Processes)),
            "/sys" => (Kind::Folder, Some(Layer::Bound)),
            "/dev/pts" => (Kind::Folder, Some(Layer::Terminals)),
            "/dev/ptmx" => (Kind::Link(Path::new("pts/ptmx").into()), None),
            device if HARMLESS_DEVICES.contains(&device) => (Kind::Empty, Some(Layer::Bound)),
            _ if real.is_dir() => (Kind::Folder, self.add_contents(path, known)),
            _ if real.is_file() && real.len() > MAX_BYTES_COPIED_AT_ONCE => {
                (Kind::Empty, Some(Layer::File))
            }
            _ => match kind_of(path, &real) {
                Some(kind) => (kind, None),
                None => return,
            },
        };
        self.stand_ins.insert(path.into(), StandIn::new(kind, path, &real));
        self.layers.extend(layer.map(|layer| (path.into(), layer)));
    }

    fn add_contents(&mut self, folder: &Path, known: &[PathBuf]) -> Option<Layer> {
        let first_part =
            |inner: &Path| Some(inner.strip_prefix(folder).ok()?.iter().next()?.into());
        let mut names: BTreeSet<OsString> =
            self.mounts.iter().filter_map(|m| first_part(m)).collect();
        if names.is_empty() {
            return Some(Layer::Overlay { is_writable: false });
        }
        names.extend(known.iter().filter_map(|path| first_part(path)));
        names.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.file_name()));
        names.iter().for_each(|name| self.add(&folder.join(name), known));
        Some(Layer::Skeleton { is_writable: false })
    }

    /// Gives a stand-in to each part of `path` below `top`, down to the last that is somebody else's.
    fn stand_in_for_strangers(&mut self, top: &Path, path: &Path) -> Result<bool, Denial> {
        let below = path.ancestors().take_while(|part| *part != top);
        let real = below.filter_map(|part| Some((part, part.symlink_metadata().ok()?)));
        let mut has_changed = false;
        for (part, real) in real.skip_while(|(_, real)| is_mapped(real)) {
            if self.stand_ins.contains_key(part) {
                break;
            }
            if real.is_file() {
                has_changed |= self.copy(part)?;
            } else if let Some(kind) = kind_of(part, &real) {
                self.stand_ins.insert(part.into(), StandIn::new(kind, part, &real));
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    /// Has a file's stand-in be a copy, unless the user could neither change nor move the real one.
    fn copy(&mut self, file: &Path) -> Result<bool, Denial> {
        let may_write = |path: &Path| access(path, AccessFlags::W_OK).is_ok();
        let real = file.symlink_metadata().ok().filter(|_| file.ancestors().take(2).any(may_write));
        let Some(real) = real else { return Ok(false) };
        if real.len() > MAX_BYTES_COPIED {
            let words = format!("writes to {}, which is too large to copy", file.display());
            return Err(Denial::Other(words));
        }
        let kind = kind_of(file, &real).unwrap_or(Kind::Empty);
        self.stand_ins.insert(file.into(), StandIn::new(kind, file, &real));
        Ok(true)
    }
}

impl StandIn {
    /// If it has to change owners, its owner may do just what the user may do with the real one.
    fn new(kind: Kind, path: &Path, real: &Metadata) -> Self {
        let (mut mode, mut owner) = (real.mode() & 0o7777, (real.uid(), real.gid()));
        if !is_mapped(real) {
            let rights = [AccessFlags::R_OK, AccessFlags::W_OK, AccessFlags::X_OK];
            let granted = rights.into_iter().filter(|right| access(path, *right).is_ok());
            mode = mode & 0o1077 | granted.collect::<AccessFlags>().bits().cast_unsigned() << 6;
            owner = (geteuid().into(), getegid().into());
        }
        let modified = real.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self { kind, mode, owner, modified: modified.max(SystemTime::UNIX_EPOCH) }
    }
}

/// Whether the user namespace has both its owner and its group.
fn is_mapped(real: &Metadata) -> bool {
    geteuid().is_root() || (real.uid(), real.gid()) == (geteuid().into(), getegid().into())
}

/// A device has none.
fn kind_of(path: &Path, real: &Metadata) -> Option<Kind> {
    let is_readable = || real.len() > 0 && access(path, AccessFlags::R_OK).is_ok();
    Some(match real.file_type() {
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_file() && is_readable() => Kind::Copy,
        kind if kind.is_file() => Kind::Empty,
        kind if kind.is_socket() => Kind::Socket,
        kind if kind.is_fifo() => Kind::Pipe,
        _ => Kind::Link(fs::read_link(path).ok()?.into()),
    })
}

/// The table of mounts writes white space and backslashes as three octal digits.
fn unescape(field: &[u8]) -> Name {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

/// A map as a list of pairs, since JSON's keys are text.
mod pairs {
    use super::{BTreeMap, Deserialize, Name, Serialize};

    pub fn serialize<S: serde::Serializer>(
        map: &BTreeMap<Name, impl Serialize>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(map)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>, T: Deserialize<'a>>(
        from: D,
    ) -> Result<BTreeMap<Name, T>, D::Error> {
        Vec::deserialize(from).map(BTreeMap::from_iter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_may_have_spaces_and_backslashes() {
        assert_eq!(&*unescape(br"/media/my\040disk\134"), Path::new(r"/media/my disk\"));
    }

    #[test]
    fn only_a_folder_with_a_mount_beneath_it_is_a_skeleton() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        ["plain/inner", "disk"].iter().for_each(|path| fs::create_dir_all(at(path)).unwrap());
        fs::write(at("large"), vec![0; 1 << 20]).unwrap();
        let mut layout = Layout { mounts: [at("disk").into()].into(), ..Layout::default() };
        layout.add(folder.path(), &[]);
        let layer = |layout: &Layout, path| layout.layer_of(&at(path)).unwrap().1;
        assert_eq!(layer(&layout, "new"), Layer::Skeleton { is_writable: false });
        assert_eq!(layer(&layout, "large"), Layer::File);

        assert_eq!(layout.make_writable(&at("plain/inner/new")), Ok(true));
        assert_eq!(layout.make_writable(&at("plain/other")), Ok(false));
        assert_eq!(layer(&layout, "plain/inner"), Layer::Overlay { is_writable: true });
        assert_eq!(layer(&layout, "disk"), Layer::Overlay { is_writable: false });

        assert_eq!(layout.make_writable(&at("large")), Ok(true));
        assert_eq!(layer(&layout, "large"), Layer::Skeleton { is_writable: true });
        assert_eq!(layout.stand_ins[&*at("large")].kind, Kind::Copy);
    }
}
