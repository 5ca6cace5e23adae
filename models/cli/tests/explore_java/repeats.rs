//! What a real JVM leaves to chance, the token decides.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use crate::support::{Explored, command, explore, java};

/// Each line that begins with `drawn` is the same for one token, and differs for another.
pub fn the_token_decides_each_line(java: &[String], lines: usize) {
    let drawn = |token| {
        let replayed = explore(&["--signal", "none", "--replay", token], java).expect(0, &[]);
        let notes = replayed.entry["reports"][0]["notes"].as_array().unwrap().iter();
        let all = notes.flat_map(|note| note.as_str().unwrap().lines()).map(str::trim);
        all.filter(|line| line.starts_with("drawn")).map(String::from).collect::<Vec<_>>()
    };
    let first = drawn("x1-1");
    assert!(first.len() >= lines, "{first:?}");
    for _ in 0..3 {
        assert_eq!(drawn("x1-1"), first);
    }
    let other = drawn("x1-4");
    assert!(
        other.len() == first.len() && other.iter().all(|line| !first.contains(line)),
        "{other:?}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn the_token_decides_secure_random_numbers() {
    the_token_decides_each_line(&java("sound.Secrets", "-"), 5);
}

#[test]
#[ignore = "needs a JDK"]
fn the_token_decides_identity_hashes() {
    let mut java = java("sound.Identities", "-");
    // The JVM adds compiler threads as it needs them, and each shifts the hashes of later threads.
    java.splice(1..1, ["-XX:CICompilerCount=6", "-XX:TieredStopAtLevel=4"].map(String::from));
    the_token_decides_each_line(&java, 4);
}

#[test]
#[ignore = "needs a JDK"]
fn reflection_lists_members_in_the_order_of_their_file() {
    let check = "grep -qx '1 0 2 zero0 run1 about0 run0 name2 end'";
    let options = ["--signal", "none", "--replay", "x1-0", "--check", check];
    Explored::by(command(&options, &java("sound.Reflected", "-"))).expect(0, &[]);
}

#[test]
#[ignore = "needs a JDK"]
fn the_speed_of_an_answer_changes_no_step() {
    speed_changes_no_step(|port| java("sound.Echoes", port));
}

/// `client` gives the words that run a client of the echo server on a port.
pub fn speed_changes_no_step(client: impl Fn(&str) -> Vec<String>) {
    let replay = |delay: Duration| {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port().to_string();
        thread::spawn(move || {
            for mut client in server.incoming().flatten() {
                client.set_nodelay(true).unwrap();
                let mut bytes = [0; 2];
                while client.read_exact(&mut bytes).is_ok() {
                    // The delay is what is tested: without it, the second byte is there with the first.
                    for part in bytes.chunks(if delay.is_zero() { 2 } else { 1 }) {
                        thread::sleep(delay);
                        client.write_all(part).unwrap();
                    }
                }
            }
        });
        let options = ["--network", "host", "--signal", "none", "--replay", "x1-0"];
        let replayed = explore(&options, &client(&port)).expect(0, &["timed out"]);
        ["interleaving", "notes"].map(|part| replayed.entry["reports"][0][part].clone())
    };
    assert_eq!(replay(Duration::ZERO), replay(Duration::from_millis(40)));
}
