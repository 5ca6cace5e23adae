//! The user's `java` command, made to work in any folder.
//!
//! Code is only read, so its paths become absolute, and are not copied for each execution. That also
//! keeps `lib/*` and a manifest's `Class-Path` working.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::path::{self, Path};
use std::process::Command;
use std::{env, fs};

use curfew_report::suite::{Error, Result};

use crate::words::Words;
use crate::{argument_file, memory_file};

const CLASS_PATH: [&str; 3] = ["-cp", "-classpath", "--class-path"];
const MODULE_PATH: [&str; 3] = ["-p", "--module-path", "--upgrade-module-path"];
/// Each has its paths in the same word.
const PATH_PREFIXES: [&str; 6] = [
    "--class-path=",
    "--module-path=",
    "--upgrade-module-path=",
    "-Djava.class.path=",
    "-Djava.library.path=",
    "-Xbootclasspath/a:",
];
/// The other options whose value is the next word.
const WITH_VALUE: [&str; 9] = [
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--limit-modules",
    "--patch-module",
    "--enable-native-access",
    "--source",
    "--describe-module",
];
const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
const FILE_DESCRIPTOR: RawFd = 251;

#[derive(Debug)]
pub(crate) struct JavaCommand {
    /// The main class, the module or the jar, as the user gave it.
    pub name: String,
    launcher: OsString,
    options: Vec<String>,
    /// With those that the JVM finds elsewhere.
    all_options: Vec<String>,
    /// The words that name the main class.
    main: Vec<String>,
    arguments: Vec<String>,
    /// What holds unless an option gives a class path.
    class_path: String,
    /// All the words, if some came from a file. They may be too long for a command line, where the
    /// launcher would also expand them a second time.
    file: Option<File>,
}

impl JavaCommand {
    pub fn is_one(words: &[OsString]) -> bool {
        words.first().is_some_and(|word| Path::new(word).file_name().is_some_and(|n| n == "java"))
    }

    pub fn parse(words: &[OsString]) -> Result<Self> {
        let text = |word: &OsString| {
            let not_text = || Error::new(format!("the argument {word:?} is not UTF-8"));
            word.to_str().map(str::to_owned).ok_or_else(not_text)
        };
        let mut words = words.iter().map(text);
        let launcher = words.next().transpose()?.unwrap_or_default();
        let mut rest = Words::new(words.collect::<Result<_>>()?);
        let (mut options, mut is_jar) = (Vec::new(), false);
        let (name, main) = loop {
            let word = rest.next()?.ok_or_else(no_main_class)?;
            let mut value = || rest.next()?.ok_or_else(no_main_class);
            if word == "-jar" {
                // It takes no value, and more options may come before the jar.
                is_jar = true;
            } else if word == "-m" || word == "--module" {
                let module = value()?;
                break (module.clone(), vec![word, module]);
            } else if let Some(module) = word.strip_prefix("--module=") {
                break (module.to_owned(), vec![word]);
            } else if CLASS_PATH.contains(&&*word) || MODULE_PATH.contains(&&*word) {
                options.extend([word, all_absolute(&value()?)?]);
            } else if WITH_VALUE.contains(&&*word) {
                options.extend([word, value()?]);
            } else if word.starts_with('-') {
                options.push(with_absolute_paths(word)?);
            } else if is_jar {
                break (word.clone(), vec!["-jar".into(), absolute(&word)?]);
            } else if is_source_file(&word, &options) {
                break (word.clone(), vec![absolute(&word)?]);
            } else {
                break (word.clone(), vec![word]);
            }
        };
        let (needs_file, arguments) = (rest.has_expanded, rest.rest());
        let write = || {
            let text = argument_file::join(options.iter().chain(&main).chain(&arguments));
            memory_file::create("arguments", text.as_bytes()).map_err(Error::new)
        };
        Ok(Self {
            file: needs_file.then(write).transpose()?,
            name,
            launcher: if launcher.contains('/') { absolute(&launcher)? } else { launcher }.into(),
            all_options: with_implied(&options),
            options,
            main,
            arguments,
            class_path: all_absolute(&env::var("CLASSPATH").unwrap_or_default())?,
        })
    }

    /// The words that may name files which the program reads or writes.
    pub fn possible_paths(&self) -> Vec<OsString> {
        self.options.iter().chain(&self.arguments).map(OsString::from).collect()
    }

    /// The whole command. The user's options come after `flags`, and so win over them.
    pub fn with_flags(&self, flags: &[String]) -> Command {
        let mut command = Command::new(&self.launcher);
        command.args(flags).env("CLASSPATH", &self.class_path);
        if !self.picks_a_collector() {
            // It has no threads of its own to be waited for.
            command.arg("-XX:+UseSerialGC");
        }
        match self.file {
            Some(_) => command.arg(format!("@{}", memory_file::path(FILE_DESCRIPTOR))),
            None => command.args(&self.options).args(&self.main).args(&self.arguments),
        };
        command
    }

    /// What the command needs to have open, and by which number.
    pub fn descriptor(&self) -> Option<(RawFd, BorrowedFd<'_>)> {
        Some((FILE_DESCRIPTOR, self.file.as_ref()?.as_fd()))
    }

    /// The same JVM with `flags` alone, and no program.
    pub fn bare(&self, flags: &[String]) -> Command {
        let mut command = Command::new(&self.launcher);
        command.args(flags).arg("-version");
        command
    }

    /// The file, if the program is launched from its source.
    pub fn source_file(&self) -> Option<&Path> {
        let [word] = &self.main[..] else { return None };
        is_source_file(word, &self.options).then(|| Path::new(word))
    }

    /// The one that the JVM will use.
    pub fn class_path(&self) -> String {
        match &self.main[..] {
            [flag, jar] if flag == "-jar" => jar.clone(),
            _ => {
                let given = self.last_value(&CLASS_PATH, &["--class-path=", "-Djava.class.path="]);
                given.unwrap_or(&self.class_path).into()
            }
        }
    }

    /// It is empty if there is none.
    pub fn module_path(&self) -> String {
        self.last_value(&MODULE_PATH[..2], &["--module-path="]).unwrap_or_default().into()
    }

    /// That of an option which has it in the next word after one of `names`, or after a prefix.
    fn last_value(&self, names: &[&str], prefixes: &[&str]) -> Option<&str> {
        let options = &self.all_options;
        options.iter().enumerate().rev().find_map(|(number, option)| {
            let next = options.get(number + 1).filter(|_| names.contains(&&**option));
            next.map(String::as_str).or(prefixes.iter().find_map(|it| option.strip_prefix(it)))
        })
    }

    pub fn sets_processors(&self) -> bool {
        // -1 is the default, which leaves it to the machine.
        let mut counts =
            self.all_options.iter().filter_map(|o| o.strip_prefix("-XX:ActiveProcessorCount="));
        counts.next_back().is_some_and(|count| count != "-1")
    }

    fn picks_a_collector(&self) -> bool {
        self.all_options
            .iter()
            .any(|option| option.starts_with("-XX:+Use") && option.ends_with("GC"))
    }
}

/// The command's options with those of the environment and of the files that they name. Later ones win.
fn with_implied(options: &[String]) -> Vec<String> {
    let variable = |name| argument_file::split(&env::var(name).unwrap_or_default());
    let [tool, launcher, last] = OPTION_VARIABLES.map(variable);
    let expand = |option: String| {
        let file = option.strip_prefix("-XX:VMOptionsFile=").or(option.strip_prefix('@'));
        // The JVM has its own complaint about a file that cannot be read.
        let text = file.and_then(|file| fs::read_to_string(file).ok());
        text.map_or(vec![option], |text| argument_file::split(&text))
    };
    [tool, launcher, options.to_vec(), last].into_iter().flatten().flat_map(expand).collect()
}

fn is_source_file(word: &str, options: &[String]) -> bool {
    word.ends_with(".java") || options.iter().any(|it| it.split('=').next() == Some("--source"))
}

fn no_main_class() -> Error {
    Error::new("the `java` command names no main class").help("give a class, or `-jar` and a file")
}

fn absolute(path: &str) -> Result<String> {
    let path = Path::new(if path.is_empty() { "." } else { path });
    Ok(path::absolute(path).map_err(Error::io("find", path))?.to_string_lossy().into_owned())
}

fn all_absolute(paths: &str) -> Result<String> {
    Ok(paths.split(':').map(absolute).collect::<Result<Vec<_>>>()?.join(":"))
}

fn with_absolute_paths(option: String) -> Result<String> {
    for prefix in PATH_PREFIXES {
        if let Some(paths) = option.strip_prefix(prefix) {
            return Ok(format!("{prefix}{}", all_absolute(paths)?));
        }
    }
    for prefix in ["-javaagent:", "-agentpath:"] {
        if let Some(agent) = option.strip_prefix(prefix) {
            let (file, its_options) = agent.split_at(agent.find('=').unwrap_or(agent.len()));
            return Ok(format!("{prefix}{}{its_options}", absolute(file)?));
        }
    }
    Ok(option)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<JavaCommand> {
        JavaCommand::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    fn here(path: &str) -> String {
        env::current_dir().unwrap().join(path).display().to_string()
    }

    #[test]
    fn paths_of_code_become_absolute_and_arguments_stay() {
        let command = parse("jdk/java -cp a:/b:lib/* -javaagent:c.jar=d -Df=g Main -cp h").unwrap();
        assert_eq!(command.launcher, *here("jdk/java"));
        let class_path = format!("{}:/b:{}", here("a"), here("lib/*"));
        let agent = format!("-javaagent:{}=d", here("c.jar"));
        assert_eq!(command.options, ["-cp", &class_path, &agent, "-Df=g"]);
        assert_eq!(
            (command.main, command.arguments),
            (vec!["Main".into()], vec!["-cp".into(), "h".into()])
        );
        assert_eq!(parse("java -jar app.jar").unwrap().main, ["-jar", &here("app.jar")]);
        assert_eq!(parse("java --add-opens a/b=c -m app/Main").unwrap().name, "app/Main");
    }

    #[test]
    fn options_may_come_between_the_flag_and_the_jar() {
        let command = parse("java -jar -Dx=1 --add-opens a/b=c app.jar -Dy=2").unwrap();
        assert_eq!(command.options, ["-Dx=1", "--add-opens", "a/b=c"]);
        assert_eq!(command.class_path(), here("app.jar"));
        assert_eq!((command.name, command.arguments), ("app.jar".into(), vec!["-Dy=2".into()]));
    }

    #[test]
    fn a_file_of_arguments_is_read_as_it_was_saved() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "\u{feff}# options\r\n-cp\t\"my lib\"\r\n\r\nMain\r\n").unwrap();
        let command = parse(&format!("java @{} one", file.path().display())).unwrap();
        assert_eq!(command.options, ["-cp", &here("my lib")]);
        assert_eq!((command.name, command.arguments), ("Main".into(), vec!["one".into()]));
    }

    #[test]
    fn only_a_word_of_the_command_before_the_main_class_names_a_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, b"# caf\xe9\n@lib").unwrap();
        let command =
            parse(&format!("java -cp @{} -p @@a Main @b", file.path().display())).unwrap();
        assert_eq!(command.options, ["-cp", &here("@lib"), "-p", &here("@a")]);
        assert_eq!(command.arguments, ["@b"]);
        assert_eq!(parse("java --disable-@files @a").unwrap().name, "@a");
        fs::write(&file, b"Main caf\xe9").unwrap();
        let refused = parse(&format!("java @{}", file.path().display())).unwrap_err();
        assert!(refused.to_string().contains("not UTF-8"));
    }

    #[test]
    fn the_last_count_of_processors_holds_wherever_it_is_given() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "-XX:ActiveProcessorCount=3").unwrap();
        let in_file = format!("-XX:VMOptionsFile={}", file.path().display());
        let sets = |words: &str| parse(&format!("java {words}")).unwrap().sets_processors();
        assert!(sets(&format!("{in_file} Main")));
        assert!(!sets(&format!("{in_file} -XX:ActiveProcessorCount=-1 Main")));
        assert!(!sets("Main -XX:ActiveProcessorCount=3"));
    }

    #[test]
    fn a_command_with_no_main_class_is_refused() {
        for line in ["java", "java -version", "java -cp", "java -jar", "java -jar -ea"] {
            assert!(parse(line).unwrap_err().to_string().contains("no main class"), "{line}");
        }
    }
}
