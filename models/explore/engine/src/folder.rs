//! The folder in which an execution runs under Landlock, which cannot make files copy-on-write.
//!
//! It starts out empty but for copies of the relative paths that the user named.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::{env, io};

use curfew_process::sandbox::Observed;
use curfew_process::{Scratch, remove_tree};
use curfew_report::suite::{Error, Result};
use walkdir::WalkDir;

use crate::inputs::{Inputs, could_be_stale};

/// What is copied for every execution has to be small.
const MAX_FILES: usize = 2000;
const MAX_BYTES: u64 = 64 << 20;

pub(crate) struct Folders<'a> {
    /// The program's current folder. It lies so deep in `top` that every copied path stays inside.
    pub work: PathBuf,
    pub temporary: PathBuf,
    top: PathBuf,
    /// The user's folder for which `top` stands.
    real_top: PathBuf,
    inputs: &'a Inputs,
    scratch: &'a Scratch,
}

impl<'a> Folders<'a> {
    pub fn new(within: &Path, inputs: &'a Inputs, scratch: &'a Scratch) -> Result<Self> {
        let all = || inputs.copies().chain(&inputs.scripts);
        all().try_for_each(|path| refuse_if_large(path))?;
        let climbs =
            |path: &PathBuf| path.components().filter(|c| *c == Component::ParentDir).count();
        let here = env::current_dir().map_err(Error::new)?;
        let real_top = here.ancestors().take(all().map(climbs).max().unwrap_or(0) + 1).last();
        let (top, real_top) = (within.join("work"), real_top.unwrap_or(&here).to_path_buf());
        let work = top.iter().chain(here.iter().skip(real_top.iter().count())).collect();
        Ok(Self { work, temporary: within.join("tmp"), top, real_top, inputs, scratch })
    }

    pub fn prepare_for_program(&self) -> Result<()> {
        self.scratch.while_open(|| {
            for (top, folder) in [(&self.top, &self.work), (&self.temporary, &self.temporary)] {
                remove_tree(top).map_err(Error::io("empty", top))?;
                fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
            }
            self.copy(self.inputs.copies())
        })
    }

    pub fn prepare_for_check(&self) -> Result<()> {
        // In an execution that fails to write it, the old one would pass the check.
        if let Some(path) = self.inputs.scripts.iter().find(|path| self.work.join(path).exists()) {
            return Err(could_be_stale(path));
        }
        self.scratch.while_open(|| self.copy(&self.inputs.scripts))
    }

    /// A file of the user's that the execution looked for in vain, relative to the current folder.
    pub fn missed(&self, observed: &Observed) -> Option<PathBuf> {
        observed.absent.iter().find_map(|path| {
            let real = self.real_top.join(path.strip_prefix(&self.top).ok()?);
            real.exists().then(|| path.strip_prefix(&self.work).map_or(real, Path::to_path_buf))
        })
    }

    fn copy<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<()> {
        let copy = |path: &PathBuf| copy_tree(path, &self.work).map_err(Error::io("copy", path));
        paths.into_iter().try_for_each(copy)
    }
}

fn refuse_if_large(path: &Path) -> Result<()> {
    let mut bytes = 0;
    for (files, entry) in WalkDir::new(path).follow_links(true).into_iter().enumerate() {
        bytes += entry.and_then(|entry| entry.metadata()).map_err(Error::io("read", path))?.len();
        if files >= MAX_FILES || bytes > MAX_BYTES {
            let (path, mebibytes) = (path.display(), MAX_BYTES >> 20);
            let message = format!(
                "{path} is too large to copy for every execution: \
                 it has over {MAX_FILES} files or {mebibytes} MiB"
            );
            return Err(Error::new(message).help("give its absolute path, if it is only read"));
        }
    }
    Ok(())
}

/// Paths may overlap, so it adds to what is there.
fn copy_tree(path: &Path, into: &Path) -> io::Result<()> {
    if let Some(parent) = into.join(path).parent() {
        fs::create_dir_all(parent)?;
    }
    for entry in WalkDir::new(path).follow_links(true) {
        let entry = entry?;
        let copy = into.join(entry.path());
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.file_type().is_file() && !copy.exists() {
            fs::copy(entry.path(), &copy)?;
            File::open(copy)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}
