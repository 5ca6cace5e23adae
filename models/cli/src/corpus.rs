//! Scenarios, parsed, and the names of dialects and rules on the command line.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use curfew_report::Source;
use curfew_spec::{Dialect, NotModelled, ParseError, Rule, Scenario};

use crate::error::{Error, Result};
use crate::input::{self, File};

/// A scenario and where it came from.
#[derive(Clone, Debug)]
pub struct Case {
    pub file: File,
    pub scenario: Scenario,
}

impl Case {
    pub fn parse(file: File) -> Result<Self> {
        match Scenario::parse(&file.text) {
            Ok(scenario) => Ok(Self { file, scenario }),
            Err(error) => Err(parse_error(&file.path, &file.text, error)),
        }
    }

    /// Why the scenario is not for `dialect`, if it is not.
    pub fn skip_reason(&self, dialect: Dialect) -> Option<String> {
        if let Err(refusal) = dialect.models(&self.scenario) {
            return Some(refusal.to_string());
        }
        let others: Vec<_> = self.scenario.dialects().into_iter().map(Dialect::name).collect();
        let reason = || format!("it is not for {dialect}, but for: {}", others.join(", "));
        (!self.scenario.is_for(dialect)).then(reason)
    }

    /// For `map_err`: the error for a form that the dialect gives no meaning to.
    pub fn not_modelled(&self) -> impl FnOnce(NotModelled) -> Error {
        |refusal| {
            let source = Source::new(&self.file.path, &self.file.text);
            let error = Error::new(&refusal).at(source.underline(refusal.span, ""));
            error.help("`--dialect curfew` models every form")
        }
    }

    /// The ids of the rules that it demonstrates.
    pub fn rule_ids(&self) -> Vec<String> {
        self.scenario.rules().iter().map(ToString::to_string).collect()
    }
}

/// The scenarios that `paths` name, each once, or the built-in corpus if there are no paths.
/// Files whose names clash are named by their paths.
pub fn load(paths: &[PathBuf]) -> Result<Vec<Case>> {
    let mut files = if paths.is_empty() { input::built_in() } else { Vec::new() };
    for path in paths {
        files.extend(input::find(path)?);
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.path.clone()));
    let mut uses: HashMap<String, usize> = HashMap::new();
    files.iter().for_each(|file| *uses.entry(file.name.clone()).or_default() += 1);
    for file in files.iter_mut().filter(|file| uses[&file.name] > 1) {
        file.name = file.path.clone();
    }
    files.into_iter().map(Case::parse).collect()
}

/// The one scenario that `path` names.
pub fn load_one(path: &Path) -> Result<Case> {
    match <[File; 1]>::try_from(input::find(path)?) {
        Ok([file]) => Case::parse(file),
        Err(files) => {
            let message = format!("{} holds {} scenarios", path.display(), files.len());
            Err(Error::new(message).help(format!("name one, such as {}", files[0].path)))
        }
    }
}

/// A fault in a scenario or a trace, with its line, an underline and a suggestion.
pub fn parse_error(path: &str, text: &str, error: ParseError) -> Error {
    let source = Source::new(path, text).underline(error.span, "");
    Error::new(error.message).at(source).help(error.suggestion)
}

/// A `value_parser` for a dialect. It suggests one for a mistyped name.
pub fn dialect(name: &str) -> std::result::Result<Dialect, ParseError> {
    name.parse()
}

/// A `value_parser` for a rule. It suggests one for a mistyped id.
pub fn rule(id: &str) -> std::result::Result<Rule, ParseError> {
    id.parse()
}

/// A rule's authority and text.
pub fn describe_rule(id: &str) -> (String, String) {
    let describe = |rule: Rule| (rule.authority().to_string(), rule.text().into());
    Rule::from_id(id).map(describe).unwrap_or_default()
}
