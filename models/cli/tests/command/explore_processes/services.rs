//! A server with a client and a database.

use super::with_shop;
use crate::Folder;

const EXPLORE: &str = "curfew explore --with 'shop database' --client 'shop order 1 && shop order 2' \
    --check 'stored=$(shop stored); ! grep ^order | grep -vxF -e \"$stored\" -e none | grep .'";

#[test]
fn an_order_that_is_acknowledged_and_not_stored_is_found_told_and_repeated() {
    let folder = Folder::new();
    let forms = "--junit report.xml --html report.html";
    let found = with_shop(&folder, &format!("{EXPLORE} --runs 200 {forms} -- shop"), 1);
    found.says("the check fails").says("TERM arrives while shop").says("shop.rs:");
    found
        .says("Run again, it failed in this way 20 times of 20")
        .says("│ client")
        .says("sends \"1\" to port 18401");
    assert!(
        folder.read("report.xml").contains("<failure")
            && folder.read("report.html").contains("shop.rs:")
    );
    let again = with_shop(&folder, &found.replay().replace(" -- ", " --json -- "), 1).json();
    assert!(again["entries"][0]["token"].as_str().unwrap().starts_with("p1-"));
}

#[test]
fn its_fix_passes_with_the_signal_at_every_point() {
    let passed =
        with_shop(&Folder::new(), &format!("{EXPLORE} --runs 160 --json -- shop fixed"), 0).json();
    let coverage = &passed["entries"][0]["coverage"];
    assert!(coverage["sites_tried"].as_u64() > Some(10));
    assert_eq!(coverage["sites"], coverage["sites_tried"]);
    assert_eq!(coverage["points"], coverage["points_tried"]);
}

#[test]
fn clients_wait_a_little_for_a_fixed_port_and_then_make_do_with_any() {
    let explore = |milliseconds| {
        let line = format!("{EXPLORE} --runs 1 -- shop late {milliseconds}");
        with_shop(&Folder::new(), &line, 3)
    };
    explore(900).says("ended too soon");
    explore(5000).says("never connected");
}

#[test]
fn a_client_that_reaches_only_the_port_that_opens_first_gives_no_pass() {
    let explore = |client, status| {
        let options = EXPLORE.replace("shop order 1 && shop order 2", client);
        with_shop(&Folder::new(), &format!("{options} --runs 200 -- shop admin"), status)
    };
    explore("shop ping; shop order 1", 3).says("called port 18401 before");
    explore("shop ping; until shop order 1; do sleep 2; done", 1).says("the check fails");
}

#[test]
fn a_client_that_calls_a_port_which_never_opens_gives_no_pass() {
    let explore = |options: &str, status| {
        with_shop(&Folder::new(), &format!("curfew explore {options} --runs 60 -- shop"), status)
    };
    let vacant = "--client 'shop ping; shop order 1' --with 'shop database'";
    explore(vacant, 3).says("called port 18403, and nobody listened");
    explore(&format!("{vacant} --allow idle"), 0).says("nobody listened for those to port 18403");
    explore("--client 'shop metric; shop order 1' --with 'shop database'", 0);
}

#[test]
fn a_request_in_flight_is_shown() {
    let options = "--with 'shop database' --client 'shop order 1' --check '! shop stored | grep -q . || grep -q ^order'";
    with_shop(&Folder::new(), &format!("curfew explore {options} -- shop fixed"), 1)
        .says("In flight: the client has sent \"1\", and has no answer yet");
}

#[test]
fn an_input_with_which_it_never_starts_is_left_out_and_named() {
    with_shop(&Folder::new(), &format!("{EXPLORE} --runs 120 -- sh -c 'cat; exec shop fixed'"), 0)
        .says("with `--stdin open`, the program did not get to work");
}

#[test]
fn shards_share_the_sites() {
    let sites = |shard: &str| {
        let line = format!("{EXPLORE} --runs 70 --json {shard} -- shop fixed");
        let said = with_shop(&Folder::new(), &line, 0);
        assert_eq!(said.stdout.contains("other shards"), !shard.is_empty());
        said.json()["entries"][0]["coverage"]["sites_tried"].as_u64().unwrap()
    };
    let (whole, parts) = (sites(""), [sites("--shard 1/2"), sites("--shard 2/2")]);
    assert!(parts.iter().all(|&part| 0 < part && part < whole), "{parts:?} of {whole}");
}
