//! Manners: colour, progress, pipes, help and completions.

use std::io::Read;

use nix::pty::{Winsize, openpty};

use crate::{DEADLOCK, Folder};

/// What a shell line writes when its output is a terminal.
fn on_a_terminal(line: &str) -> String {
    let size = Winsize { ws_row: 40, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
    let pty = openpty(&size, None).unwrap();
    let folder = Folder::new();
    // The end of the output is marked, as other tests' children may hold the terminal open.
    let mut command = folder.command(&format!("{line} && printf @"));
    command.env("TERM", "xterm").stdout(pty.slave.try_clone().unwrap()).stderr(pty.slave);
    assert!(command.status().unwrap().success());
    let mut text = Vec::new();
    let mut terminal = std::fs::File::from(pty.master);
    while !text.ends_with(b"@") {
        let mut byte = [0];
        terminal.read_exact(&mut byte).unwrap();
        text.extend(byte);
    }
    String::from_utf8(text).unwrap()
}

#[test]
fn a_terminal_gets_colour_and_progress_unless_no_color_is_set() {
    let coloured = on_a_terminal("curfew check signal-term");
    assert!(coloured.contains("\x1b[32m") && coloured.contains("Checking"), "{coloured:?}");
    let plain = on_a_terminal("export NO_COLOR=1; curfew check signal-term");
    assert!(plain.contains("holds") && !plain.contains("\x1b[32m"), "{plain:?}");
}

#[test]
fn a_pipe_gets_neither() {
    let run = Folder::new().run("curfew check signal-term", 0);
    assert!(!run.stdout.contains('\x1b'));
    assert_eq!(run.stderr, "");
}

#[test]
fn a_closed_pipe_is_quiet_and_the_status_is_still_the_verdict() {
    let folder = Folder::new().with("a.litmus", DEADLOCK);
    for (line, status) in
        [("check a.litmus", 1), ("outcomes a.litmus --json", 0), ("completions zsh", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(&format!("curfew {line}")).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(status), &b""[..]), "{line}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn output_that_is_lost_is_an_error() {
    Folder::new().run("curfew list > /dev/full", 2).says("cannot write to standard output");
}

#[test]
fn every_command_has_help_with_an_example_and_is_completed() {
    let folder = Folder::new();
    let help = folder.run("curfew --help", 0).stdout;
    let listed = help.split_once("Commands:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let commands = listed.lines().filter_map(|line| line.split_whitespace().next());
    let completions = folder.run("curfew completions fish", 0);
    for command in commands.filter(|&command| command != "help") {
        folder.run(&format!("curfew {command} --help"), 0).says("Example");
        completions.says(&format!("-a \"{command}\""));
    }
}
