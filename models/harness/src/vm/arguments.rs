//! The flags that reach a JVM from its user.

use std::ffi::OsString;
use std::path::Path;

/// A JVM or its tools take flags from these, which would change the VM under test unseen.
pub(crate) const IGNORED_VARIABLES: &[&str] = &[
    "JAVA_TOOL_OPTIONS",
    "_JAVA_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "JDK_JAVAC_OPTIONS",
    "IBM_JAVA_OPTIONS",
    "OPENJ9_JAVA_OPTIONS",
    "_JAVA_LAUNCHER_DEBUG",
    "CLASSPATH",
];

/// The flags whose value is a list of paths.
const TAKE_PATHS: [&str; 9] = [
    "--module-path=",
    "--upgrade-module-path=",
    "-Xbootclasspath:",
    "-Xbootclasspath/a:",
    "-Xbootclasspath/p:",
    "-XX:Flags=",
    "-XX:VMOptionsFile=",
    "-XX:SharedArchiveFile=",
    "@",
];
/// The flags whose value is a path, with any options after `=`.
const TAKE_AGENT: [&str; 2] = ["-javaagent:", "-agentpath:"];
const PATCH: &str = "--patch-module=";

/// The flags, with their paths made absolute. A VM runs in a scratch folder, and passes over a patch
/// that it cannot find in silence, so the unpatched VM would be tested.
///
/// The error is a path that does not exist.
pub(crate) fn anchored(arguments: &[String]) -> Result<Vec<OsString>, String> {
    let (mut flags, mut words) = (Vec::new(), arguments.iter());
    while let Some(word) = words.next() {
        let joined = format!("{word}=");
        let has_value_apart = joined == PATCH || TAKE_PATHS[..2].contains(&joined.as_str());
        let value = if has_value_apart { words.next() } else { None };
        flags.push(anchored_flag(&value.map_or(word.clone(), |value| joined + value))?);
    }
    Ok(flags)
}

fn anchored_flag(flag: &str) -> Result<OsString, String> {
    let Some((before, paths, after)) = around_paths(flag) else { return Ok(flag.into()) };
    let absolute = |path: &str| {
        let found = std::path::absolute(path).ok().filter(|_| Path::new(path).exists());
        found.map(OsString::from).ok_or_else(|| path.to_owned())
    };
    let paths = paths.split(':').filter(|path| !path.is_empty()).map(absolute);
    let mut flag = OsString::from(before);
    flag.push(paths.collect::<Result<Vec<_>, _>>()?.join(":".as_ref()));
    flag.push(after);
    Ok(flag)
}

/// The text before, of and after a flag's paths.
fn around_paths(flag: &str) -> Option<(&str, &str, &str)> {
    let value = |names: &[&str]| names.iter().find_map(|name| flag.strip_prefix(name));
    let (rest, length) = if let Some(agent) = value(&TAKE_AGENT) {
        (agent, agent.find('=').unwrap_or(agent.len()))
    } else if let Some(patch) = value(&[PATCH]) {
        let (_module, paths) = patch.split_once('=')?;
        (paths, paths.len())
    } else {
        let paths = value(&TAKE_PATHS)?;
        (paths, paths.len())
    };
    let (paths, after) = rest.split_at(length);
    Some((&flag[..flag.len() - rest.len()], paths, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn anchored_line(line: &str) -> Result<String, String> {
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        let here = std::env::current_dir().unwrap();
        let flags = anchored(&words)?.join(" ".as_ref());
        Ok(flags.to_str().unwrap().replace(here.to_str().unwrap(), "HERE"))
    }

    #[test]
    fn only_the_paths_in_flags_are_made_absolute() {
        for (given, anchored) in [
            ("-Xint -Dfolder=src", "-Xint -Dfolder=src"),
            ("--patch-module=src=src", "--patch-module=src=HERE/src"),
            ("--patch-module java.base=src:/ -ea", "--patch-module=java.base=HERE/src:/ -ea"),
            ("-Xbootclasspath/p:src @src", "-Xbootclasspath/p:HERE/src @HERE/src"),
            ("-javaagent:src=a:b", "-javaagent:HERE/src=a:b"),
            ("--patch-module", "--patch-module"),
        ] {
            assert_eq!(anchored_line(given).unwrap(), anchored);
        }
    }

    #[test]
    fn a_path_that_the_vm_would_pass_over_is_an_error() {
        assert_eq!(anchored_line("--patch-module=java.base=src:scr"), Err("scr".into()));
    }
}
