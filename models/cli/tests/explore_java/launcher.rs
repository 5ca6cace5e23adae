//! A `java` command means what it means to the JDK's launcher.

use std::fs;

use tempfile::TempDir;

use crate::support::{
    agrees_with_a_plain_run, compile, explore, java_with, run_tool, source, version,
};

#[test]
#[ignore = "needs a JDK"]
fn argument_files_are_read_as_the_launcher_reads_them() {
    if version() < 9 {
        return;
    }
    let (classes, folder) = (compile("sound.Arguments"), TempDir::new().unwrap());
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let agree = |words: &[&str]| agrees_with_a_plain_run(&java_with(words), folder.path());
    let (head, tail) = classes.split_at(classes.len() / 2);
    // The kernel takes no argument of this length.
    write("path", &format!("\"{head}\\\n    {tail}\"{}", ":/missing".repeat(15_000)));
    agree(&["-cp", "@path", "sound.Arguments", "@path", "@@path"]);

    let lines = [
        "plain\ttab\x0cfeed\x0bvertical # a comment with a \" and a \\",
        r#"a" "b 'c"d' "e'f" "" '' "g#h" @path @@path *"#,
        r#"back\slash\n "\n\r\t\f\\\"\q" outside\"#,
        "\"open to the end of the line\r",
        "\"joined \\\r\n\n\t  again \\\n  \\ and #again\"",
        "cut#off\n\"kept\"lost#comment\n  continued",
    ];
    write("all", &format!("-cp '{classes}' sound.Arguments {}", lines.join("\n")));
    agree(&["@all", "last \"one\"\n\\", ""]);
    for end in ["\"open", "\"\"", "\"escape\\", "\"joined\\\n ", "\"a\"#b"] {
        write("end", &format!("sound.Arguments first {end}"));
        agree(&["-cp", &classes, "@end"]);
    }
}

fn finds_the_wrong_sum(words: &[&str], own_code: &str) {
    explore(&["--jobs", "1", "--check", "grep -q 'sum 100'"], &java_with(words))
        .expect(1, &["sum 99", "Transfer.java:12", own_code]);
}

#[test]
#[ignore = "needs a JDK"]
fn the_package_of_a_source_file_is_the_users() {
    if version() >= 11 {
        finds_the_wrong_sum(&[source("bugs.Transfer").to_str().unwrap()], "the sources in");
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_package_under_com_sun_can_be_the_users() {
    let folder = TempDir::new().unwrap();
    let text = fs::read_to_string(source("bugs.Transfer")).unwrap();
    fs::write(
        folder.path().join("Transfer.java"),
        text.replace("package bugs", "package com.sun.bank"),
    )
    .unwrap();
    run_tool("javac", &["-d", ".", "Transfer.java"], folder.path());
    let classes = folder.path().to_str().unwrap();
    finds_the_wrong_sum(&["-cp", classes, "com.sun.bank.Transfer"], classes);
}

#[test]
#[ignore = "needs a JDK"]
fn the_classes_behind_a_start_class_are_the_users() {
    let folder = TempDir::new().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir_all(at("BOOT-INF/classes")).unwrap();
    for (class, to) in [("launchers.Nested", "."), ("bugs.Transfer", "BOOT-INF/classes")] {
        run_tool("javac", &["-d", to, source(class).to_str().unwrap()], folder.path());
    }
    fs::write(at("manifest"), "Main-Class: launchers.Nested\nStart-Class: bugs.Transfer\n")
        .unwrap();
    run_tool("jar", &["cfm", "app.jar", "manifest", "launchers", "BOOT-INF"], folder.path());
    let jar = at("app.jar");
    finds_the_wrong_sum(&["-jar", "-Dprofile=test", jar.to_str().unwrap()], "BOOT-INF/classes/ of");
}
