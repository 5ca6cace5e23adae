//! A `java` command means what it means to the JDK's launcher.

use std::fs;

use tempfile::TempDir;

use crate::support::{agrees_with_a_plain_run, compile, java_with, version};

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
