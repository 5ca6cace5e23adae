//! Makes the renames that overlays refuse: of a folder that existed before, and between two overlays.

use std::fs::{self, File, FileTimes, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, lchown, symlink};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, RenameFlags, renameat2};
use nix::unistd::Pid;

use super::listener::Answer;
use crate::proc;
use crate::sandbox::observed::Denial;

const TEMPORARY_NAME: &str = ".curfew-rename";

/// The files that were copied while they were open. A later write to one would miss the copy.
#[derive(Default)]
pub(super) struct Copies(Vec<(PathBuf, File, Metadata)>);

impl Copies {
    /// The error is the sandbox's. One that the call would give anyway is in the answer.
    pub fn rename(&mut self, from: &Path, to: &Path, flags: u32) -> io::Result<Answer> {
        let flags = RenameFlags::from_bits_retain(flags);
        let rename = |from: &Path| renameat2(AT_FDCWD, from, AT_FDCWD, to, flags);
        match rename(from) {
            Err(Errno::EXDEV) if !flags.contains(RenameFlags::RENAME_EXCHANGE) => {}
            Err(Errno::EXDEV) => return Err(io::Error::other("it cannot exchange them")),
            result => return Ok(result.map_or_else(Answer::Fail, |()| Answer::Done)),
        }
        let in_use = paths_in_use();
        if in_use.iter().any(|path| path.starts_with(from) && path.is_dir()) {
            return Err(io::Error::other("the folder is in use"));
        }
        // The last step is a real rename, which has all the rules on what may be replaced.
        let beside = to.with_file_name(TEMPORARY_NAME);
        self.move_tree(from, &beside, &in_use)?;
        let result = rename(&beside);
        if result.is_err() {
            self.move_tree(&beside, from, &in_use)?;
        }
        Ok(result.map_or_else(Answer::Fail, |()| Answer::Done))
    }

    fn move_tree(&mut self, from: &Path, to: &Path, in_use: &[PathBuf]) -> io::Result<()> {
        match fs::rename(from, to) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
            result => return result,
        }
        let source = from.symlink_metadata()?;
        if source.is_symlink() {
            symlink(fs::read_link(from)?, to)?;
            return fs::remove_file(from);
        } else if source.is_dir() {
            fs::create_dir(to)?;
            for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
                self.move_tree(&entry.path(), &to.join(entry.file_name()), in_use)?;
            }
            fs::remove_dir(from)?;
        } else if source.is_file() {
            fs::copy(from, to)?;
            if in_use.iter().any(|path| path == from) {
                self.0.push((from.into(), File::open(from)?, source.clone()));
            }
            fs::remove_file(from)?;
        } else {
            return Err(io::Error::other("a socket or a pipe cannot be copied"));
        }
        lchown(to, Some(source.uid()), Some(source.gid()))?;
        File::open(to)?.set_times(FileTimes::new().set_modified(source.modified()?))?;
        fs::set_permissions(to, source.permissions())
    }

    pub fn written_since(&self) -> impl Iterator<Item = Denial> {
        let version = |file: &Metadata| (file.len(), file.modified().ok());
        let changed = self.0.iter().filter(move |(_, file, then)| {
            file.metadata().is_ok_and(|now| version(&now) != version(then))
        });
        changed.map(|(path, ..)| {
            let words = "after moving it to a folder that the sandbox keeps apart";
            Denial::Other(format!("writes to {} {words}", path.display()))
        })
    }
}

/// What the execution's processes have open, and their current folders.
fn paths_in_use() -> Vec<PathBuf> {
    let of =
        |process| proc::open_files(process).chain(fs::read_link(proc::folder(process).join("cwd")));
    proc::family(Pid::this()).into_iter().skip(1).flat_map(of).collect()
}
