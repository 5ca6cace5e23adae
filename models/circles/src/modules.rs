//! Reads a crate's modules: what each defines, what it binds with `use`, and what its code names.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, ExprLit, Item, ItemMod, ItemUse, Lit, UseTree, Visibility};

/// The segments of a path. Those of a module's own are counted from the crate's root.
pub type Segments = Vec<String>;
pub type Tree = BTreeMap<Segments, Module>;

#[derive(Default)]
pub struct Module {
    /// The module whose file it is in. That is another only for an inline module.
    pub file: Segments,
    pub defined: BTreeSet<String>,
    exported_macros: Vec<String>,
    /// Each name that a `use` binds, with its path.
    pub bound: BTreeMap<String, Segments>,
    /// The modules of `use path::*`.
    pub globs: Vec<Segments>,
    /// The paths in its code, and those of its `use` lines that re-export nothing.
    pub named: BTreeSet<Segments>,
}

pub fn read(root: &Path) -> Result<Tree, Box<dyn Error>> {
    let mut tree = Tree::new();
    read_file(root, &root.with_file_name(""), &[], &mut tree)?;
    // `#[macro_export]` is a re-export at the root.
    let mut exported = Vec::new();
    for (path, module) in &tree {
        for name in &module.exported_macros {
            exported.push((name.clone(), [path, std::slice::from_ref(name)].concat()));
        }
    }
    tree.entry(Vec::new()).or_default().bound.extend(exported);
    Ok(tree)
}

/// `folder` holds the files of its submodules.
fn read_file(
    file: &Path,
    folder: &Path,
    path: &[String],
    tree: &mut Tree,
) -> Result<(), Box<dyn Error>> {
    let in_file = |error: &dyn Error| format!("{}: {error}", file.display());
    let text = std::fs::read_to_string(file).map_err(|error| in_file(&error))?;
    let syntax = syn::parse_file(&text).map_err(|error| in_file(&error))?;
    let place = Place { file, folder, path, file_module: path };
    read_items(&syntax.items, place, tree)
}

#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a Path,
    folder: &'a Path,
    path: &'a [String],
    file_module: &'a [String],
}

fn read_items(items: &[Item], place: Place, tree: &mut Tree) -> Result<(), Box<dyn Error>> {
    let mut module = Module { file: place.file_module.into(), ..Module::default() };
    for item in items {
        if let Item::Mod(child) = item {
            read_child(child, place, tree)?;
        } else {
            module.defined.extend(name_of(item));
            if let Item::Macro(rules) = item
                && rules.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export"))
            {
                module.exported_macros.extend(name_of(item));
            }
            module.visit_item(item);
            module.scan(item.to_token_stream());
        }
    }
    tree.insert(place.path.into(), module);
    Ok(())
}

fn read_child(child: &ItemMod, parent: Place, tree: &mut Tree) -> Result<(), Box<dyn Error>> {
    // Unit tests may look at anything, and nothing imports them.
    let is_for_tests = |attribute: &syn::Attribute| {
        let list = attribute.meta.require_list().ok().filter(|list| list.path.is_ident("cfg"));
        list.is_some_and(|list| list.tokens.to_string() == "test")
    };
    if child.attrs.iter().any(is_for_tests) {
        return Ok(());
    }
    let name = child.ident.to_string();
    let folder = parent.folder.join(&name);
    let path = [parent.path, &[name]].concat();
    if let Some((_, items)) = &child.content {
        return read_items(items, Place { folder: &folder, path: &path, ..parent }, tree);
    }
    if let Some(elsewhere) = path_attribute(child) {
        let file = parent.file.with_file_name(elsewhere);
        return read_file(&file, &file.with_file_name(""), &path, tree);
    }
    let beside = folder.with_extension("rs");
    let file = if beside.exists() { beside } else { folder.join("mod.rs") };
    read_file(&file, &folder, &path, tree)
}

fn path_attribute(module: &ItemMod) -> Option<String> {
    let attribute = module.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Union(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.bind(&item.tree, Vec::new(), matches!(item.vis, Visibility::Inherited));
    }
}

impl Module {
    fn bind(&mut self, tree: &UseTree, mut path: Segments, is_private: bool) {
        let (last, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.bind(&step.tree, path, is_private);
            }
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.bind(tree, path.clone(), is_private));
                return;
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(name) => (&name.ident, Some(name.rename.to_string())),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        // A trait is used without being named again.
        if is_private {
            self.named.insert(path.clone());
        }
        self.bound.insert(alias.or(path.last().cloned()).unwrap_or_default(), path);
    }

    /// Notes every path. It goes by tokens, so that it sees into the arguments of macros.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Ident(word), [next, ..]) if word == "use" && !is(next, '<') => {
                    &after[after.iter().position(|token| is(token, ';')).unwrap_or(0)..]
                }
                (TokenTree::Ident(word), [TokenTree::Group(_), more @ ..]) if word == "pub" => more,
                (TokenTree::Ident(word), _) => self.scan_path(word.to_string(), after),
                (TokenTree::Group(group), _) => {
                    self.scan(group.stream());
                    after
                }
                // A field or a method. The dots of a range come in a pair, which goes first.
                (_, [second, more @ ..]) if is(first, '.') && is(second, '.') => more,
                (_, [TokenTree::Ident(_), more @ ..]) if is(first, '.') => more,
                _ => after,
            };
        }
    }

    /// Notes the path that begins with `first`, and gives the tokens after it.
    fn scan_path<'a>(&mut self, first: String, mut rest: &'a [TokenTree]) -> &'a [TokenTree] {
        let mut path = vec![first];
        while let [TokenTree::Punct(colon), second, TokenTree::Ident(next), more @ ..] = rest
            && (colon.as_char(), colon.spacing()) == (':', Spacing::Joint)
            && is(second, ':')
        {
            path.push(next.to_string());
            rest = more;
        }
        self.named.insert(path);
        rest
    }
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}
