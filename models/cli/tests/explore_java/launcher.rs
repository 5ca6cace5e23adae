//! A `java` command means what it means to the JDK's launcher.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Explored, command, compile, java_with, version};

#[test]
#[ignore = "needs a JDK"]
fn argument_files_are_read_as_the_launcher_reads_them() {
    if version() < 9 {
        return;
    }
    let (classes, folder) = (compile("sound.Arguments"), TempDir::new().unwrap());
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let agree = |words: &[&str]| {
        let java = java_with(words);
        let real = Command::new(&java[0]).args(words).current_dir(&folder).output().unwrap();
        assert!(real.status.success(), "{real:?}");
        let line = String::from_utf8(real.stdout).unwrap();
        let check = format!("grep -qxF '{}'", line.trim_end());
        let mut command =
            command(&["--signal", "none", "--replay", "x1-0", "--check", &check], &java);
        command.current_dir(&folder);
        Explored::by(command).expect(0, &[]);
    };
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
