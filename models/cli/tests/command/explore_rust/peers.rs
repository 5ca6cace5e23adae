//! A server with clients and a database, each of which is one more thread to the scheduler.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::AT_THREADS;
use crate::{Folder, Run, plain};

const NOTHING_LOST: &str =
    "--check 'stored=$(shop stored); ! grep ^order | grep -vxF -e \"$stored\" -e none | grep .'";

/// Runs a shell line in which `shop` is that program, and `explore` explores it as a Cargo target.
#[track_caller]
fn run(line: &str, status: i32) -> Run {
    static PROJECT: LazyLock<(Folder, PathBuf)> = LazyLock::new(|| {
        let folder = Folder::new()
            .with("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2024\"\n[workspace]\n")
            .with("src/main.rs", fs::read_to_string(plain::source("shop")).unwrap());
        (folder, plain::build(&["shop"]))
    });
    let (folder, built) = &*PROJECT;
    let prelude = format!("{AT_THREADS}; unset CARGO_TARGET_DIR; PATH='{}':$PATH", built.display());
    let explore = r#"explore() { curfew explore --bin shop --jobs 1 "$@"; }"#;
    folder.run(&format!("{prelude}; {explore}; {line}"), status)
}

#[test]
fn a_lost_order_is_found_with_the_clients_steps_in_their_place() {
    let options = format!("--with 'shop database' --client 'shop order 1' {NOTHING_LOST}");
    let found = run(&format!("explore {options}"), 1);
    let place =
        |text| found.stdout.rfind(text).unwrap_or_else(|| panic!("{text}: {}", found.stdout));
    assert!(place("sends \"1\" to port 18401") < place("TERM arrives"));
    let token = run(&format!("explore {options} --json"), 1).json()["entries"][0]["token"].clone();
    for _ in 0..3 {
        run(&format!("explore {options} --replay {token}"), 1).says("order 1");
    }
}

#[test]
fn its_fix_passes_with_two_clients_and_repeats_itself() {
    let peers = "--with 'shop database' --client 'shop order 1' --client 'shop order 2'";
    let passed =
        run(&format!("explore {peers} {NOTHING_LOST} --runs 90 --json -- fixed"), 0).json();
    assert_eq!(passed["entries"][0]["coverage"]["not_repeated"], 0);
}

#[test]
fn the_signal_waits_for_a_client_that_sleeps_and_a_database_that_is_slow() {
    let peers = "--with 'shop database slow' --client 'shop order 1; sleep 300; shop order 2'";
    run(&format!("explore {peers} --check '! grep \"order 2\"' -- fixed"), 1).says("order 2");
}

#[test]
fn waiting_for_a_slow_database_is_no_hang() {
    let peers = "--with 'shop database slow' --client 'shop order 1'";
    run(&format!("explore {peers} --signal none --replay x1-0 -- once"), 0);
    run(&format!("explore {peers} --signal none --replay x1-0 --grace 1s -- once"), 1);
}

#[test]
fn peers_that_do_not_work_give_no_pass() {
    run("explore --client true", 3).says("never connected");
    run("explore --client 'shop order 1' -- late 5000", 3).says("called port 18401 before");
    run("explore --client 'shop ping; shop order 1' -- admin", 3).says("called port 18401 before");
    run("explore --with 'shop database' --client 'shop ping; shop order 1' --runs 60 -- fixed", 3)
        .says("called port 18403, and nobody listened");
    run("explore --with 'shop database' --client 'shop order 1' --runs 2 -- late 900", 3)
        .says("ended too soon");
    run("explore --client 'shop order 1' -- stored", 3).says("had never listened");
    run("explore --with false", 3).says("has ended with `exit 1`");
    run("explore --with 'shop database' --client 'while shop order 1; do sleep 100; done'", 3)
        .says("A client never ends");
}

#[test]
#[ignore = "it computes for 20 s; ci/explore --all runs it"]
fn a_service_that_computes_without_end_gives_no_pass() {
    let service = "--with 'shop database & sleep 60; while :; do :; done'";
    run(&format!("explore {service} --client 'sleep 100; shop order 1' --runs 1"), 3)
        .says("without a rest");
}
