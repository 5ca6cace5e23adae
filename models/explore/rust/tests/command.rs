//! `CargoTarget::command` gives what Cargo itself starts.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::process::Command;
use std::{env, fs};

use curfew_explore_rust::{CargoTarget, Kind};
use curfew_process::Scratch;

const MANIFEST: &str = "
package = { name = 'shop', edition = '2021' }
test = [{ name = 'orders', path = 'src/main.rs', harness = false }]
workspace = {}";
const BUILD_SCRIPT: &str = r#"fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    std::fs::write(format!("{out}/price.c"), "int price(void) { return 7; }").unwrap();
    let mut cc = std::process::Command::new("cc");
    cc.args(["-shared", "-olibprice.so", "price.c"]).current_dir(&out).status().unwrap();
    println!("cargo::rustc-link-search={out}");
}"#;
const MAIN: &str = r#"
#[link(name = "price")] extern "C" { fn price() -> i32; }
fn main() {
    let variables: std::collections::BTreeMap<_, _> = std::env::vars_os().collect();
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let paths = (std::env::current_exe(), std::env::current_dir());
    println!("price {} {arguments:?} {paths:?} {variables:#?}", unsafe { price() });
}"#;
/// The project has a runner of its own, which ours has to replace.
const CONFIG: &str = "
env.APP_MODE = 'two words'
target.x86_64-unknown-linux-gnu.runner = ['env', '--']";

/// It is the only test here, since it changes the current folder.
#[test]
fn the_program_sees_what_it_would_under_cargo() {
    let project = tempfile::tempdir().unwrap();
    env::set_current_dir(&project).unwrap();
    for (path, text) in [
        ("./Cargo.toml", MANIFEST),
        ("./build.rs", BUILD_SCRIPT),
        ("src/main.rs", MAIN),
        (".cargo/config.toml", CONFIG),
    ] {
        fs::create_dir_all(path.rsplit_once('/').unwrap().0).unwrap();
        fs::write(path, text).unwrap();
    }
    env::set_current_dir("src").unwrap();
    let printed =
        |command: &mut Command| String::from_utf8(command.output().unwrap().stdout).unwrap();
    for (kind, name, words) in
        [(Kind::Bin, "shop", ["run", "--bin"]), (Kind::Test, "orders", ["test", "--test"])]
    {
        let mut target = CargoTarget::default();
        (target.kind, target.name) = (kind, name.into());
        let mut command =
            target.build_plainly(&["a b".into()], &Scratch::default()).unwrap().command;
        assert_eq!(command.get_current_dir().is_some(), kind == Kind::Test);
        let ours = printed(&mut command);
        assert!(ours.starts_with("price 7 [\"a b\"]") && ours.contains("two words"));
        let cargos = printed(Command::new("cargo").args(words).args([name, "--", "a b"]));
        let differences = ours.lines().zip(cargos.lines()).filter(|(ours, cargos)| ours != cargos);
        assert_eq!(differences.take(1).collect::<Vec<_>>(), []);
        assert_eq!(ours.len(), cargos.len());
    }
}
