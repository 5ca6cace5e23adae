//! Commands to paste into a shell. Each is one line, with nothing in it that a report escapes.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::escape;

/// `words`, quoted for a POSIX shell.
pub fn command(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// A command that prints `text`, to pipe into another.
pub fn printing(text: &str) -> String {
    printf(text.as_bytes())
}

/// A path as an argument, which no command takes for a flag.
pub fn path(path: &Path) -> OsString {
    if path.as_os_str().as_encoded_bytes().starts_with(b"-") {
        Path::new(".").join(path).into()
    } else {
        path.into()
    }
}

fn quote(word: &OsStr) -> String {
    let bytes = word.as_encoded_bytes();
    match word.to_str() {
        Some(text) if escape(text) == text => {
            shlex::try_quote(text).expect("only NUL is refused, and it is escaped").into_owned()
        }
        // `$(...)` drops a last newline. Only this form keeps it, but older shells lack the form.
        _ if bytes.ends_with(b"\n") => format!("$'{}'", backslashed(bytes)),
        _ => format!("\"$({})\"", printf(bytes)),
    }
}

fn printf(bytes: &[u8]) -> String {
    let format = backslashed(bytes).replace('%', "%%");
    let end_of_flags = if format.starts_with('-') { "-- " } else { "" };
    format!("printf {end_of_flags}'{format}'")
}

/// Printable ASCII with no quote in it, which both `printf` and `$'...'` turn back into `bytes`.
fn backslashed(bytes: &[u8]) -> String {
    let mut text = String::new();
    for &byte in bytes {
        match byte {
            b'\n' => text += "\\n",
            b'\t' => text += "\\t",
            b'\\' | b'\'' | b'!' | ..=0x1f | 0x7f.. => text += &format!("\\{byte:03o}"),
            _ => text.push(byte.into()),
        }
    }
    text
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStrExt;
    use std::process::Command;

    use super::*;

    fn output_of(shell: &str, line: &str) -> Vec<u8> {
        assert_eq!(escape(line), line);
        Command::new(shell).args(["-c", line]).output().unwrap().stdout
    }

    #[test]
    fn every_byte_survives_a_shell() {
        let all: Vec<u8> = (1..=255).collect();
        for word in [&all[..], b"", b"it's $(x) `y` \\n", b"-a\tb%s1", "é\u{202e}".as_bytes()] {
            let line = command([OsStr::new("printf"), OsStr::new("%s"), OsStr::from_bytes(word)]);
            assert_eq!(output_of("sh", &line), word, "{line}");
        }
        assert_eq!(command(["a\n"]), r"$'a\n'");
    }

    #[test]
    fn a_text_is_printed_as_it_is() {
        let text = "-# 100% 'ours' \\n é\r\n\tthread main\n\n";
        assert_eq!(output_of("sh", &printing(text)), text.as_bytes());
    }
}
