//! Bad input gets a message of its own, is never a pass, and leaves nothing behind.

use super::with_shop;
use crate::Folder;

#[track_caller]
fn refuses(options: &str, status: i32, words: &str) {
    let folder = Folder::new().with("tmp/.keep", "");
    with_shop(&folder, &format!("TMPDIR=$PWD/tmp curfew explore {options}"), status).says(words);
    assert_eq!(std::fs::read_dir(folder.0.path().join("tmp")).unwrap().count(), 1);
}

#[test]
fn a_command_that_cannot_run() {
    refuses("-- ./missing", 2, "cannot run ./missing: No such file");
    refuses("--client ' ' -- shop", 2, "the command is empty");
    refuses("-- false", 3, "fails before any signal");
}

#[test]
fn a_program_that_never_gets_ready() {
    refuses("--after up -- sleep infinity", 3, "went idle and had not printed `up`");
    refuses(
        "--after up -- sh -c 'while sleep 3000; do :; done'",
        3,
        "went on and on and had not printed `up`",
    );
    refuses("--client true -- sleep infinity", 3, "had never listened");
    refuses("-- sh -c 'shop &'", 3, "leaves `shop` running in the background");
}

#[test]
fn a_service_that_dies_or_never_listens() {
    refuses("--with 'echo no licence; exit 3' -- shop", 3, "no licence");
    refuses(
        "--with 'timeout 60 shop database' --allow idle -- shop",
        3,
        "has ended with `exit 124`",
    );
    refuses("--with 'sleep infinity' -- shop", 3, "never got ready");
}

#[test]
fn a_client_that_never_connects_or_never_ends() {
    let serves = |client| format!("--with 'shop database' --client '{client}' -- shop fixed");
    refuses(&serves("shop stored"), 3, "The client never connected to the program");
    refuses(&serves("while shop order 1; do sleep 60; done"), 3, "A client never ends");
}

#[test]
fn a_client_may_bring_work_in_a_file_in_place_of_connecting() {
    let explore = |client: &str, status| {
        let line = format!(
            "curfew explore --runs 60 --allow orphans --after up --client '{client}' \
             -- sh -c 'shop database & echo up; sleep 0.5; test -s orders || :'"
        );
        with_shop(&Folder::new(), &line, status)
    };
    explore("echo 1 >orders", 0);
    explore("echo 1 >unread", 3).says("never connected");
    explore("shop order 1 >orders", 3).says("never connected");
}

#[test]
fn a_flood_of_output_or_of_processes() {
    refuses("-- yes", 3, "prints more than 16 MiB");
    refuses("-- sh -c 'while :; do sleep 1000 & done'", 3, "starts more than 500 processes");
}

#[test]
fn a_token_or_a_level_that_does_not_fit() {
    refuses("--replay p1-e2-abc.0s -- sleep infinity", 3, "does not fit");
    refuses("--replay p1-z -- true", 2, "not a token");
    refuses("--replay x1-0 -- true", 2, "takes only a Cargo target");
    refuses("--switch-in org..h2 -- java Main", 2, "takes a package or a class");
    refuses("--level threads --pid1 -- java Main", 2, "does not take `--pid1`");
}

#[test]
fn a_check_that_the_end_of_the_search_cuts_short_is_no_error() {
    let line = "curfew explore --time 300ms --check 'while :; do :; done' -- true";
    Folder::new().run(line, 3).says("The time ran out");
}
