//! Looks into the jars and folders from which a JVM loads its classes.
//!
//! What cannot be read is left out, as the JVM leaves it out.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

/// A jar or a folder.
#[derive(Clone, Debug)]
pub(crate) struct Container {
    pub path: PathBuf,
    /// The files of a jar. A folder is not listed, since `.` may be a whole home folder.
    pub files: Option<HashSet<String>>,
    manifest: String,
}

impl Container {
    pub fn open(path: PathBuf) -> Option<Self> {
        if path.is_dir() {
            let manifest = fs::read_to_string(path.join(MANIFEST)).unwrap_or_default();
            return Some(Self { path, files: None, manifest });
        }
        // Opening a pipe would block.
        let file = path.is_file().then(|| File::open(&path).ok())??;
        let mut jar = ZipArchive::new(BufReader::new(file)).ok()?;
        let manifest = jar.by_name(MANIFEST).ok().and_then(|file| io::read_to_string(file).ok());
        let files = jar.file_names().flatten().map(String::from).collect();
        Some(Self { path, files: Some(files), manifest: manifest.unwrap_or_default() })
    }

    /// Whether it has the class beneath `root`, which is empty or ends with a slash.
    pub fn has(&self, root: &str, class: &str) -> bool {
        let file = format!("{root}{}.class", class.replace('.', "/"));
        self.files
            .as_ref()
            .map_or_else(|| self.path.join(&file).is_file(), |all| all.contains(&file))
    }

    /// An attribute of the manifest's main section.
    pub fn attribute(&self, name: &str) -> Option<String> {
        // A line that begins with a space continues the one before.
        let text = self.manifest.replace("\r\n", "\n").replace("\n ", "");
        let main_section = text.lines().take_while(|line| !line.is_empty());
        let mut attributes = main_section.filter_map(|line| line.split_once(':'));
        attributes.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| it.trim().into())
    }

    /// What a jar's manifest adds to the class path.
    fn references(&self) -> Vec<PathBuf> {
        let urls = self.files.as_ref().and_then(|_| self.attribute("Class-Path"));
        let resolve = |url: &str| {
            let path = percent_decode_str(url.trim_start_matches("file:")).decode_utf8_lossy();
            Some(self.path.canonicalize().ok()?.parent()?.join(&*path))
        };
        urls.unwrap_or_default().split_whitespace().filter_map(resolve).collect()
    }
}

/// Everything on a class path, in the order of the search.
pub(crate) fn open_class_path(paths: &str) -> Vec<Container> {
    let expand = |path: &str| match path.strip_suffix('*').map(Path::new) {
        Some(folder) => children(folder).into_iter().filter(|path| is_jar(path)).collect(),
        None => vec![PathBuf::from(path)],
    };
    let mut left: Vec<_> = paths.split(':').flat_map(expand).rev().collect();
    let (mut containers, mut seen) = (Vec::new(), HashSet::new());
    while let Some(path) = left.pop() {
        let is_new = path.canonicalize().is_ok_and(|real| seen.insert(real));
        if let Some(container) = is_new.then(|| Container::open(path)).flatten() {
            left.extend(container.references().into_iter().rev());
            containers.push(container);
        }
    }
    containers
}

/// The modules on a module path, each of whose parts is a module or a folder of them.
pub(crate) fn open_module_path(paths: &str) -> Vec<Container> {
    let is_module = |path: &PathBuf| is_jar(path) || path.join("module-info.class").is_file();
    let expand = |path: PathBuf| if is_module(&path) { vec![path] } else { children(&path) };
    let paths = paths.split(':').map(PathBuf::from).flat_map(expand);
    paths.filter(is_module).filter_map(Container::open).collect()
}

fn is_jar(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jar"))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
