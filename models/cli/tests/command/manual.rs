//! The manual is true: its commands work, its transcripts are real and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Folder, steady};

/// These need a user's program, and `ci/explore` and `ci/install` run such commands.
const PAGES_ABOUT_A_PROGRAM: [&str; 6] = [
    "README.md",
    "tutorial.md",
    "tutorial-service.md",
    "explore.md",
    "explore-threads.md",
    "explore-java.md",
];

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        Self { path, text }
    }

    fn is_about_a_program(&self) -> bool {
        PAGES_ABOUT_A_PROGRAM.iter().any(|name| self.path.ends_with(name))
    }

    fn blocks(&self, language: &str) -> impl Iterator<Item = &str> {
        let fenced = self.text.split("```").skip(1).step_by(2);
        fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
    }

    /// Its `curfew` commands, without their comments.
    fn commands(&self) -> Vec<String> {
        let script = self.blocks("sh").collect::<String>().replace("\\\n", " ");
        let lines = script.lines().filter(|line| line.starts_with("curfew "));
        lines.map(|line| line.split(" # ").next().unwrap().trim_end().to_owned()).collect()
    }

    fn prose(&self) -> String {
        self.text.split("```").step_by(2).collect()
    }

    /// The anchors that GitHub gives its headings.
    fn anchors(&self) -> Vec<String> {
        let anchor = |heading: &str| {
            let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
        };
        self.prose().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
    }

    fn has_target(&self, link: &str) -> bool {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let path = if file.is_empty() { self.path.clone() } else { self.path.with_file_name(file) };
        path.exists() && (anchor.is_empty() || Self::read(path).anchors().contains(&anchor.into()))
    }
}

fn pages() -> Vec<Page> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(top.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let markdown = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    markdown.chain([top.join("README.md")]).map(Page::read).collect()
}

/// A folder with the scenario and the trace that the format's reference shows first.
fn readers_folder() -> Folder {
    let format = pages().into_iter().find(|page| page.path.ends_with("format.md")).unwrap();
    let [scenario, trace] = ["litmus", "trace"].map(|kind| format.blocks(kind).next().unwrap());
    Folder::new().with("race.litmus", scenario).with("run.trace", trace)
}

#[test]
fn every_transcript_is_real() {
    let pages = pages();
    let own = pages.iter().filter(|page| !page.is_about_a_program());
    let transcripts: Vec<_> = own.flat_map(|page| page.blocks("console")).collect();
    assert!(!transcripts.is_empty());
    for transcript in transcripts {
        let (line, shown) = transcript.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
        assert_eq!(steady(&readers_folder().run(line, 0).stdout), steady(shown), "{line}");
    }
}

#[test]
fn every_quick_command_that_needs_only_curfew_works() {
    let mut count = 0;
    for page in pages().iter().filter(|page| !page.is_about_a_program()) {
        let folder = readers_folder();
        for mut line in page.commands() {
            let needs_a_runtime = line.contains("--java") || line.contains(" -- ");
            // The tests of the corpus do what a bare `check` does.
            if needs_a_runtime || line == "curfew check" {
                continue;
            }
            if line.starts_with("curfew fuzz --time") {
                line += " --cases 3";
            }
            // The manual gives this flag only to a command that is meant to find a failure.
            folder.run(&line, i32::from(line.contains("--fail-fast")));
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn every_command_has_flags_that_exist() {
    // The flags before `--help` are read, and nothing is run.
    let with_help = |line: &str| {
        let words = shlex::split(line).unwrap();
        let is_curfews = |word: &&str| !["--", "|", "||", "&&", ">"].contains(word);
        let own = words.iter().map(String::as_str).take_while(is_curfews);
        shlex::try_join(own.chain(["--help"])).unwrap()
    };
    let folder = Folder::new();
    folder.run(&with_help("curfew fuzz --no-such-flag -- adapter"), 2);
    folder.run(&with_help("curfew fuzz --time soon"), 2);
    for line in pages().iter().flat_map(Page::commands) {
        folder.run(&with_help(&line), 0);
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        assert!(!page.has_target("no-such-page.md") && !page.has_target("#no-such-heading"));
        let prose = page.prose();
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        let dead = links.filter(|link| !link.contains("://") && !page.has_target(link));
        broken.extend(dead.map(|link| format!("{}: {link}", page.path.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
