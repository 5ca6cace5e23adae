//! One failure in each of the four forms.

use crate::{DEADLOCK, Folder, steady};

const CHECK: &str = "curfew check a.litmus --dialect jdk25";

fn folder() -> Folder {
    Folder::new().with("a.litmus", DEADLOCK)
}

#[test]
fn text() {
    insta::assert_snapshot!(steady(&folder().run(CHECK, 1).stdout));
}

#[test]
fn json() {
    insta::assert_snapshot!(steady(&folder().run(&format!("{CHECK} --json"), 1).stdout));
}

#[test]
fn junit() {
    let folder = folder();
    folder.run(&format!("{CHECK} --junit new/folder/out.xml"), 1);
    insta::assert_snapshot!(steady(&folder.read("new/folder/out.xml")));
}

#[test]
fn html() {
    let folder = folder();
    folder.run(&format!("{CHECK} --html out.html"), 1);
    let page = folder.read("out.html");
    let content = &page[page.find("<main>").unwrap()..page.find("</main>").unwrap()];
    insta::assert_snapshot!(steady(content));
}

#[test]
fn a_file_that_cannot_be_written_costs_no_other_form() {
    let folder = folder();
    let run = folder.run(&format!("{CHECK} --junit a.litmus/out.xml --html out.html"), 2);
    run.says("Deadlock").says("cannot create a.litmus");
    assert!(folder.read("out.html").contains("Deadlock"));
}

#[test]
fn markup_and_escape_codes_in_a_scenario_stay_text() {
    let name = "<b id=x>&\x1b[31m.litmus";
    let folder = Folder::new().with(name, format!("# </pre><b id=x>]]>\x1b[31m\n{DEADLOCK}"));
    let run = folder.run("CLICOLOR_FORCE=1 \"$CURFEW\" check . --junit out.xml --html out.html", 1);
    assert!(!run.stdout.contains("&\x1b[31m") && !run.stdout.contains("]]>\x1b[31m"));
    assert!(!folder.read("out.html").contains("<b id=x>"));
    assert!(
        !folder.read("out.xml").contains("<b id=x>") && !folder.read("out.xml").contains('\x1b')
    );
}
