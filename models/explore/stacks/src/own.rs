//! Tells the user's files from those of libraries.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Frame;

/// Not all of `/usr`, since containers often have the user's code in `/usr/src/app`.
const SYSTEM: &str = "/lib /lib64 /usr/include /usr/lib /usr/lib64 /usr/local/include /usr/local/lib \
    /usr/share/nodejs /rustc /rust/deps library/alloc library/core library/std";

const LIBRARIES: &str = "/registry/src/ /git/checkouts/ /lib/rustlib/ /vendor/ /include/c++/ \
    /sysroot/usr/ /sysdeps/ /glibc- /musl- /node_modules/ /site-packages/ /dist-packages/ \
    /lib/python3 /lib64/python3";

/// The user's current folder.
pub(crate) struct Here(pub PathBuf);

impl Here {
    pub fn new(folder: &Path) -> Self {
        Self(fs::canonicalize(folder).unwrap_or_else(|_| folder.into()))
    }

    pub fn has(&self, frame: &Frame) -> bool {
        frame.file.as_ref().is_some_and(|file| file.starts_with(&self.0))
    }

    /// What the folder itself is called, or lies in, does not count against its files.
    pub fn is_library(&self, file: &Path) -> bool {
        let is_system = |folder| file.starts_with(folder) && !self.0.starts_with(folder);
        let rest = Path::new("/").join(file.strip_prefix(&self.0).unwrap_or(file));
        let rest = rest.to_string_lossy();
        SYSTEM.split(' ').any(is_system) || LIBRARIES.split(' ').any(|part| rest.contains(part))
    }

    /// The frame with its file's real path, unless that is a library's.
    pub fn own(&self, frame: Frame) -> Option<Frame> {
        let named = frame.file.as_deref().filter(|file| !self.is_library(file))?;
        let file = self.find(named).unwrap_or_else(|| named.into());
        (!self.is_library(&file)).then_some(Frame { file: Some(file), ..frame })
    }

    /// The first that is in the folder, or else the first.
    pub fn prefer(&self, frames: impl IntoIterator<Item = Frame>) -> Option<Frame> {
        frames.into_iter().min_by_key(|frame| !self.has(frame))
    }

    fn find(&self, file: &Path) -> Option<PathBuf> {
        let real = |file| fs::canonicalize(self.0.join(file)).ok();
        real(file).or_else(|| {
            // Go's `-trimpath` puts the module's name in the place of its folder.
            let manifest = fs::read_to_string(self.0.join("go.mod")).ok()?;
            let module = manifest.lines().find_map(|line| line.strip_prefix("module "))?;
            real(file.strip_prefix(module.trim()).ok()?)
        })
    }
}

/// Whether a function without a file is, by its name, part of libc or of Rust's or C++'s library.
pub(crate) fn is_standard(function: &str) -> bool {
    let name = function.trim_start_matches(['<', '&']);
    name.is_empty()
        || ["_", "std::", "core::", "alloc::"].iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_known_by_their_paths() {
        for (here, file, is_library) in [
            ("/app", "/app/src/main.rs", false),
            ("/app", "/usr/src/app/main.c", false),
            ("/x/vendor/app", "/x/vendor/app/main.go", false),
            ("/usr/lib/app", "/usr/lib/app/main.py", false),
            ("/app", "/app/vendor/github.com/lib/pq/conn.go", true),
            ("/app", "/app/.venv/lib/python3.12/site-packages/flask/app.py", true),
            ("/app", "/rustc/59807616e/library/std/src/fs.rs", true),
            ("/root", "/root/.cargo/registry/src/index/mio-1.0.0/src/lib.rs", true),
            ("/app", "/root/.cargo/git/checkouts/mio-1/2/src/lib.rs", true),
            ("/app", "./io/../sysdeps/unix/sysv/linux/read.c", true),
            ("/", "/usr/include/x86_64-linux-gnu/bits/unistd.h", true),
        ] {
            assert_eq!(Here(here.into()).is_library(file.as_ref()), is_library, "{file}");
        }
    }
}
