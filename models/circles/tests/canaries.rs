//! Small crates with a circle, and with none. `cargo run -p curfew-circles` reads the workspace.

use std::process::Command;

/// The status and the output for a crate of these files, whose root is `lib.rs`.
fn check(files: &[(&str, &str)]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_curfew-circles"));
    let output = command.arg(folder.path().join("lib.rs")).output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    (output.status.code().unwrap(), String::from_utf8(said).unwrap())
}

const ROOT: (&str, &str) = ("lib.rs", "mod a; mod b; pub use a::A; pub use b::B as Bee;");
const B_USES_A: (&str, &str) = ("b.rs", "use crate::A; pub struct B(A); pub fn f() {}");

#[test]
fn every_way_to_name_a_module_closes_a_circle() {
    for way in [
        "use crate::b::B;",
        "use super::{b::{self, B as _}};",
        "use crate::Bee;",
        "use crate::b; fn g() { b::f() }",
        "use crate::b::*; fn g() { f() }",
        "fn g() { use crate::b::{B, f}; }",
        "fn g() { println!(\"{:?}\", super::b::f()) }",
        "fn g() { 0..crate::b::f() }",
        "mod inline { type T = crate::Bee; }",
    ] {
        let (status, said) = check(&[ROOT, B_USES_A, ("a.rs", &format!("pub struct A; {way}"))]);
        assert!(status == 1 && said.contains("a → b") && said.contains("b → a"), "{way}: {said}");
    }
}

#[test]
fn what_imports_nothing_closes_none() {
    for way in [
        "/// See [`crate::Bee`].\nfn g(b: u8) -> u8 { b }",
        "pub(crate) fn g(x: X) { x.f() }",
        "#[cfg(test)] mod tests { use crate::Bee; }",
    ] {
        let (status, said) = check(&[ROOT, B_USES_A, ("a.rs", &format!("pub struct A; {way}"))]);
        assert_eq!(status, 0, "{way}: {said}");
    }
}

#[test]
fn a_parent_may_re_export_a_child_that_uses_it_but_not_call_it() {
    let child = ("a.rs", "pub fn f(_: super::Shared) {}");
    let parent = "mod a; pub use a::f; struct Shared;";
    assert_eq!(check(&[("lib.rs", parent), child]).0, 0);
    let (status, said) = check(&[("lib.rs", &format!("{parent} fn g() {{ f(Shared) }}")), child]);
    assert!(status == 1 && said.contains("crate → a"), "{said}");
}

#[test]
fn an_exported_macro_belongs_to_the_module_that_defines_it() {
    let root = ("lib.rs", "mod a; mod b; type T = a::A;");
    let a = ("a.rs", "pub struct A; crate::m!();");
    let b = "#[macro_export] macro_rules! m { () => {} }";
    assert_eq!(check(&[root, a, ("b.rs", b)]).0, 0);
    assert_eq!(check(&[root, a, ("b.rs", &format!("{b} use crate::a::A;"))]).0, 1);
}

#[test]
fn a_folder_is_one_module_to_its_neighbours() {
    let (status, said) = check(&[
        ("lib.rs", "mod a; mod b; mod c;"),
        ("a/mod.rs", "pub mod x; pub mod y;"),
        ("a/x.rs", "use crate::b::B;"),
        ("a/y.rs", "pub struct Y;"),
        ("b.rs", "pub struct B(crate::c::C);"),
        ("c.rs", "pub struct C(crate::a::y::Y);"),
    ]);
    assert!(status == 1 && said.contains("a::x → b") && said.contains("c → a::y"), "{said}");
}

#[test]
fn a_file_that_cannot_be_read_is_no_pass() {
    for a in [("other.rs", ""), ("a.rs", "fn (")] {
        let (status, said) = check(&[("lib.rs", "mod a;"), a]);
        assert!(status != 0 && said.contains("/a"), "{said}");
    }
}
