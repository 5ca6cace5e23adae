//! The modules of `src/` import in one direction.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

/// For each module, such as `process::sys`, those that it imports from.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn imports() -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        if let Some(name) = name.strip_suffix(".rs").filter(|name| *name != "lib") {
            let module = name.trim_end_matches("/mod").replace('/', "::");
            sources.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
    let mut imports = Imports::new();
    for (module, source) in &sources {
        let code = source.split("#[cfg(test)]").next().unwrap();
        let owners = paths_in(module, code).into_iter().map(|path| {
            let is_owner = |name: &&String| format!("{path}::").starts_with(&format!("{name}::"));
            // The crate's root imports everything, so a path through it would hide a circle.
            let owner = sources.keys().filter(is_owner).max();
            owner.unwrap_or_else(|| panic!("{module} imports {path} through the root")).clone()
        });
        imports.insert(module.clone(), owners.filter(|owner| owner != module).collect());
    }
    imports
}

/// The paths inside the crate that `code` imports, from its root.
fn paths_in(module: &str, code: &str) -> Vec<String> {
    let parent = module.rsplit_once("::").map_or("", |(parent, _)| parent);
    let mut paths = Vec::new();
    for (start, base) in [("use crate::", ""), ("use super::", parent), ("use self::", module)] {
        for rest in code.split(start).skip(1) {
            let tree: String = rest.split(';').next().unwrap().split_whitespace().collect();
            let (stem, leaves) = tree.split_once('{').unwrap_or((&tree, ""));
            for leaf in leaves.trim_end_matches(['}', ',']).split(',') {
                paths.push(format!("{base}::{stem}{leaf}").trim_start_matches(':').to_owned());
            }
        }
    }
    paths
}

/// The modules that are in a circle, or import from one.
fn in_circles(mut imports: Imports) -> Vec<String> {
    loop {
        let is_leaf = |used: &BTreeSet<String>| used.iter().all(|name| !imports.contains_key(name));
        let Some((leaf, _)) = imports.iter().find(|(_, used)| is_leaf(used)) else {
            return imports.into_keys().collect();
        };
        imports.remove(&leaf.clone());
    }
}

#[test]
fn no_module_is_in_a_circle() {
    let mut imports = imports();
    assert_eq!(in_circles(imports.clone()), [""; 0]);
    imports.get_mut("process::sys").unwrap().insert("process::native".into());
    assert!(in_circles(imports).contains(&"process::sys".into()));
}

#[test]
fn the_core_imports_nothing_that_is_built_on_it() {
    let level = |module: &str| match module.split("::").next().unwrap() {
        "platform" | "tokio" => 3,
        "process" => 2,
        "extras" => 1,
        _ => 0,
    };
    for (module, used) in imports() {
        for used in used {
            assert!(level(&used) <= level(&module), "{module} imports {used}");
        }
    }
}
