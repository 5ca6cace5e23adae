//! Reads what Python's `faulthandler` prints.

use std::path::Path;

use crate::Frame;
use crate::own::Here;

pub(crate) fn own_frame(dump: &str, here: &Here) -> Option<Frame> {
    // Without the global lock, only the signalled thread is shown, under the second heading.
    let headings = ["Current thread 0x", "Stack (most recent call first)"];
    let start = headings.iter().filter_map(|heading| dump.rfind(heading)).max()?;
    let lines = dump[start..].lines().skip(1).take_while(|line| !line.is_empty());
    let frames = lines.filter_map(frame).filter_map(|frame| here.own(frame));
    here.prefer(frames.filter(|frame| !is_launcher(frame, here)))
}

fn frame(line: &str) -> Option<Frame> {
    let (file, rest) = line.strip_prefix("  File \"")?.rsplit_once("\", line ")?;
    let (line, function) = rest.split_once(" in ")?;
    // Frozen modules and generated code have names such as `<string>`.
    let file = Some(unescape(Some(file).filter(|file| !file.starts_with('<'))?).into());
    Some(Frame { function: unescape(function), file, line: line.parse().ok() })
}

/// Whether it is in a script that pip has made, such as `bin/gunicorn`.
fn is_launcher(frame: &Frame, here: &Here) -> bool {
    let script = frame.file.as_deref().filter(|file| file.extension().is_none());
    let folder = script.and_then(Path::parent).filter(|folder| folder.ends_with("bin"));
    folder.is_some_and(|bin| !here.has(frame) || bin.with_file_name("pyvenv.cfg").exists())
}

/// A dump is in ASCII.
fn unescape(text: &str) -> String {
    let decode = |part: &str| {
        let digits = 2 << ["x", "u", "U"].iter().position(|kind| part.starts_with(kind))?;
        let letter = char::from_u32(u32::from_str_radix(part.get(1..=digits)?, 16).ok()?)?;
        Some(format!("{letter}{}", &part[digits + 1..]))
    };
    let mut parts = text.split('\\');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + &decode(part).unwrap_or_else(|| format!("\\{part}")))
}
