//! What a real JVM leaves to chance, the token decides.

use crate::support::{explore, java};

/// Each line that begins with `drawn` is the same for one token, and differs for another.
fn the_token_decides_each_line(java: &[String], lines: usize) {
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
