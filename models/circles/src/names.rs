//! Follows each name to the module that defines it.

use crate::modules::{Segments, Tree};

/// Globs may import each other, so a lookup through more `use` lines than this is given up.
const DEEPEST: usize = 8;

/// The code in one file names something in another.
pub struct Import {
    pub from: Segments,
    pub to: Segments,
    pub name: String,
}

enum Meaning {
    Module(Segments),
    ItemOf(Segments),
}

pub fn imports(tree: &Tree) -> Vec<Import> {
    let mut imports = Vec::new();
    for (here, module) in tree {
        for path in &module.named {
            if let Some(Meaning::ItemOf(home)) = resolve(tree, here, path, 0)
                && tree[&home].file != module.file
            {
                let (from, to) = (module.file.clone(), tree[&home].file.clone());
                imports.push(Import { from, to, name: path.join("::") });
            }
        }
    }
    imports
}

/// `None` for a local variable, or a name from another crate.
fn resolve(tree: &Tree, here: &[String], path: &[String], depth: usize) -> Option<Meaning> {
    let mut module = here.to_vec();
    for (index, name) in path.iter().enumerate() {
        match name.as_str() {
            "crate" => module.clear(),
            "self" => {}
            "super" => drop(module.pop()),
            _ => match look_up(tree, &module, name, index + 1 < path.len(), depth) {
                Some(Meaning::Module(inner)) => module = inner,
                // What the module neither binds nor is seen to define, a macro in it has defined.
                None if index > 0 && !tree[&module].bound.contains_key(name) => {
                    return Some(Meaning::ItemOf(module));
                }
                item => return item,
            },
        }
    }
    Some(Meaning::Module(module))
}

/// A function may have a module's name. `has_more` says that `::` follows, so it is the module.
fn look_up(
    tree: &Tree,
    here: &[String],
    name: &String,
    has_more: bool,
    depth: usize,
) -> Option<Meaning> {
    let module = tree.get(here).filter(|_| depth < DEEPEST)?;
    let child = [here, std::slice::from_ref(name)].concat();
    let is_child = tree.contains_key(&child);
    if is_child && has_more {
        return Some(Meaning::Module(child));
    }
    if module.defined.contains(name) {
        return Some(Meaning::ItemOf(here.into()));
    }
    if let Some(path) = module.bound.get(name) {
        return resolve(tree, here, path, depth + 1);
    }
    if is_child {
        return Some(Meaning::Module(child));
    }
    module.globs.iter().find_map(|glob| match resolve(tree, here, glob, depth + 1)? {
        Meaning::Module(source) => look_up(tree, &source, name, has_more, depth + 1),
        Meaning::ItemOf(_) => None,
    })
}
