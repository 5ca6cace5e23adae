//! The name that CI files a runtime's results under, which must outlast a change of its flags.

/// A target's name without its flags and their values. A name that has no flag stays as it is.
///
/// Only a command knows which of its flags take a value, so this goes by custom.
pub fn without_flags(target: &str) -> String {
    let words = shlex::split(target).unwrap_or_default();
    if !words.iter().any(|word| is_flag(word)) {
        return target.into();
    }
    let pairs = || words.iter().zip(&words[1..]).filter(|(_, word)| !is_flag(word));
    let may_take_value = |word: &str| is_flag(word) && word != "--" && !word.contains('=');
    let free = pairs().filter(|(before, _)| !may_take_value(before));
    let mut kept: Vec<_> = free.map(|(_, word)| word).collect();

    // An interpreter is nothing without its script, as in `python3 -u a.py` or `java -ea Adapter`.
    if kept.is_empty() && is_interpreter(&words[0]) {
        let is_class_path = |flag: &str| ["-cp", "-classpath", "--class-path"].contains(&flag);
        let values = pairs().filter(|(flag, _)| !is_class_path(flag)).map(|(_, word)| word);
        let values: Vec<_> = values.collect();
        kept.extend(values.iter().find(|word| word.contains(['.', '/'])).or(values.last()));
    }
    let name = std::iter::once(&words[0]).chain(kept).map(String::as_str);
    shlex::try_join(name).unwrap_or_else(|_| target.into())
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-')
}

fn is_interpreter(program: &str) -> bool {
    let file = program.rsplit('/').next().unwrap_or(program);
    let name = file.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    ["sh", "bash", "java", "python", "pypy", "node", "ruby", "perl", "php", "lua"].contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_a_flag_leaves_the_name_as_it_was() {
        for (plain, with_flags) in [
            ("./adapter", "./adapter -v"),
            ("./adapter", "./adapter --config a.toml --level 3 --mode=fast"),
            ("my-adapter", "my-adapter --config 'my file.toml'"),
            ("curfew adapter", "curfew adapter --jobs 2"),
            ("python3 'my adapter.py'", "python3 -X dev -u 'my adapter.py' --out x.log"),
            ("/usr/bin/python3.11 a.py", "/usr/bin/python3.11 -u a.py"),
            ("java Adapter", "java -cp lib/a.jar -ea Adapter"),
            ("java Adapter", "java -Dx=y Adapter --level high"),
            ("JDK 17", "JDK 17 -Xint '--patch-module=java.base=a b'"),
        ] {
            assert_eq!([without_flags(plain), without_flags(with_flags)], [plain, plain]);
        }
    }

    #[test]
    fn a_name_that_is_no_command_stays() {
        for name in ["", "-", "the core's own", "jdk8u112"] {
            assert_eq!(without_flags(name), name);
        }
    }
}
