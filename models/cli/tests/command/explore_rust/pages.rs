//! The tutorials and the README's first example do what they show.

use std::fs;

use crate::Folder;

/// It stands for whatever a page leaves out.
const GAP: char = '…';

/// A block of code, with the file that the text before it names last, if it ends with one.
struct Block<'a> {
    language: &'a str,
    file: Option<&'a str>,
    text: &'a str,
}

fn page(path: &str) -> String {
    fs::read_to_string(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<_> = page.split("```").collect();
    let mut blocks = Vec::new();
    for [before, block] in parts.as_chunks().0 {
        let (language, text) = block.split_once('\n').unwrap();
        let file = before.trim_end().strip_suffix("`:").and_then(|rest| rest.rsplit('`').next());
        blocks.push(Block { language, file, text });
    }
    blocks
}

/// `project` is the folder in which the page has its reader work.
fn follow(folder: &Folder, project: &str, block: &Block) {
    let path = block.file.map(|file| folder.0.path().join(project).join(file));
    match (block.language, path) {
        ("diff", Some(path)) => {
            fs::write(&path, patched(fs::read_to_string(&path).unwrap(), block.text)).unwrap();
        }
        (_, Some(path)) => fs::write(path, block.text).unwrap(),
        ("console", None) => assert_shown(folder, project, block.text),
        (_, None) => drop(folder.run(&format!("set -e\n{}", block.text), 0)),
    }
}

fn patched(mut text: String, diff: &str) -> String {
    for hunk in diff.split(&format!("{GAP}\n")) {
        let without = |sign| -> String {
            let lines = hunk.split_inclusive('\n').filter(|line| !line.starts_with(sign));
            lines.map(|line| &line[1..]).collect()
        };
        assert!(text.contains(&without('+')), "{hunk}");
        text = text.replace(&without('+'), &without('-'));
    }
    text
}

fn assert_shown(folder: &Folder, project: &str, transcript: &str) {
    let (line, shown) = transcript.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
    let status = if shown.contains("\npass ") { 0 } else { 1 };
    let target = env!("CARGO_TARGET_TMPDIR");
    let run =
        folder.run(&format!("cd {project}; export CARGO_TARGET_DIR='{target}'; {line}"), status);
    for part in shown.split(GAP) {
        run.says(part.trim());
    }
}

#[test]
#[ignore = "asks the registry for ctrlc: ci/explore runs it"]
fn the_first_tutorial_is_true() {
    let folder = Folder::new();
    blocks(&page("docs/tutorial.md")).iter().for_each(|block| follow(&folder, "jobs", block));
    assert!(folder.read("jobs/explore.xml").contains("failures=\"0\""));
}

#[test]
fn the_readmes_example_prints_exactly_what_it_shows_and_harms_nothing() {
    let readme = page("README.md");
    let example = blocks(&readme).into_iter().find(|block| block.language == "console").unwrap();
    let (line, shown) =
        example.text.strip_prefix("$ target/release/").unwrap().split_once('\n').unwrap();
    let folder = Folder::new().with("README.md", &readme);
    let said = folder.run(line, 1).stdout;
    assert!(said.starts_with(shown), "{said}");
    assert_eq!(folder.read("README.md"), readme);
}

#[test]
#[ignore = "needs Redis and its client for Python: ci/servers runs it"]
fn the_tutorial_on_a_service_is_true_and_is_what_its_workflow_runs() {
    let (folder, tutorial) = (Folder::new(), page("docs/tutorial-service.md"));
    blocks(&tutorial).iter().for_each(|block| follow(&folder, ".", block));
    assert!(folder.read("explore.xml").contains("failures=\"0\""));

    let workflow = page("examples/github/explore.yml");
    let mut lines = workflow.lines().map(str::trim);
    let options = lines.find(|line| line.starts_with("curfew explore")).unwrap();
    let program = lines.find(|line| line.starts_with("-- ")).unwrap();
    assert!(tutorial.contains(&format!("$ {options} {program}\n")));
}
