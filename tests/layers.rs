//! The core can be read without what is built on it.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

/// Lowest first. Every other module is the core, and lies below them.
const LAYERS: [&str; 4] = ["extras", "process", "platform", "tokio"];

#[test]
fn no_module_imports_from_a_higher_layer() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut imports_of_layers = 0;
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.is_dir() || path.ends_with("lib.rs") {
            continue;
        }
        let module = path.strip_prefix(&root).unwrap().with_extension("");
        let own = LAYERS.iter().position(|layer| module.starts_with(layer));
        let source = fs::read_to_string(&path).unwrap();
        for line in source.lines().filter(|line| !line.trim_start().starts_with("//")) {
            let used = LAYERS.iter().position(|layer| line.contains(&format!("crate::{layer}")));
            assert!(used <= own, "{}: {line}", path.display());
            imports_of_layers += usize::from(used.is_some());
        }
    }
    assert!(imports_of_layers > 0, "the search should find the imports that are allowed");
}
