//! Imports point one way, in the spec and in what explains its findings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Each module with those beside it that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// The first name after each `use` that starts with `prefix`. It is empty for a list in braces.
fn imported<'a>(text: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let paths =
        text.lines().filter_map(move |line| line.strip_prefix("use ")?.strip_prefix(prefix));
    paths.map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

/// A folder counts as one module for its neighbours, and its files as one each within it.
fn imports(crate_root: &str, below: &str) -> Imports {
    let mut imports = Imports::new();
    for path in crate::paths(&format!("{crate_root}/{below}")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let within =
            Path::new(path.to_str().unwrap().rsplit_once("/src/").unwrap().1).with_extension("");
        let top = within.iter().next().unwrap().to_str().unwrap();
        for module in imported(&text, "crate::").filter(|&module| module != top) {
            imports.entry(top.into()).or_default().insert(module.into());
        }
        for module in imported(&text, "super::") {
            imports
                .entry(within.display().to_string())
                .or_default()
                .insert(format!("{top}/{module}"));
        }
    }
    imports
}

/// What is left when every module that imports nothing is taken away, over and over.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|_, imported| imported.iter().any(|module| before.contains_key(module)));
        if imports.len() == before.len() {
            return imports;
        }
    }
}

#[test]
fn no_module_imports_one_that_imports_it() {
    for imports in [imports("models/spec", "src"), imports("models/check", "src/explain")] {
        assert!(imports.len() >= 5);
        // A name that is taken from a parent's re-exports would hide where the arrow points.
        for (module, imported) in &imports {
            let is_module =
                |name: &String| name.rsplit('/').next().unwrap().starts_with(char::is_lowercase);
            assert!(imported.iter().all(is_module), "{module} has to name modules: {imported:?}");
        }
        assert_eq!(circles(imports), Imports::new());
    }
}

#[test]
fn a_circle_is_found() {
    let arrows = [("a", "b"), ("b", "a"), ("c", "d")];
    let imports = arrows.map(|(from, to)| (from.to_owned(), BTreeSet::from([to.to_owned()])));
    assert_eq!(Vec::from_iter(circles(imports.into()).into_keys()), ["a", "b"]);
}
