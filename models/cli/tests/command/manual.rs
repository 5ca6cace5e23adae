//! The transcripts in docs/commands.md are what the command prints.

use crate::{Folder, steady};

#[test]
fn every_transcript_is_real() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
    let page = std::fs::read_to_string(path).unwrap();
    let transcripts: Vec<_> = page.split("```console\n$ ").skip(1).collect();
    assert!(!transcripts.is_empty());
    for transcript in transcripts {
        let (line, shown) = transcript.split_once("```").unwrap().0.split_once('\n').unwrap();
        assert_eq!(steady(&Folder::new().run(line, 0).stdout), steady(shown), "{line}");
    }
}
