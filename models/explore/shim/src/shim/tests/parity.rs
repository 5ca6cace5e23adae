//! Ties the table of system calls to the programs that compare the shim with Linux.

use std::fs;

use syscalls::x86_64::Sysno;

use crate::shim::table::{Policy, policy};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/programs/parity/src");

#[test]
fn every_call_that_the_shim_models_is_made_by_a_parity_program() {
    let topics = fs::read_dir(format!("{SOURCE}/topics")).unwrap().map(|file| file.unwrap().path());
    let files = topics.chain([format!("{SOURCE}/support.rs").into()]);
    let source: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    let words: Vec<_> = source.split(|c: char| c != '_' && !c.is_alphanumeric()).collect();
    let is_modelled = |call: &Sysno| {
        let policy = policy(call.id() as u32);
        !matches!(policy, Policy::Forward | Policy::ForwardAsStep | Policy::Refuse)
    };
    let modelled = Sysno::iter().filter(is_modelled).map(|call| format!("SYS_{call}"));
    let (made, missing): (Vec<_>, Vec<_>) = modelled.partition(|name| words.contains(&&**name));
    assert!(missing.is_empty() && !made.is_empty(), "no program in {SOURCE} has {missing:?}");
}
