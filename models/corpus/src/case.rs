//! Scenarios, parsed.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use curfew_report::Source;
use curfew_report::suite::{Entry, Error, Grade, Result};
use curfew_spec::{Dialect, Scenario, Spec};

use crate::file::File;
use crate::find;

/// A scenario and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// Its name and its text.
    pub file: File,
    /// What the text says.
    pub scenario: Scenario,
}

impl Case {
    fn parse(file: File) -> Result<Self> {
        let scenario = Scenario::parse(&file.text).map_err(|error| file.error(error))?;
        Ok(Self { file, scenario })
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

    /// The spec of the scenario. It is an error if the dialect gives no meaning to a form in it.
    pub fn spec(&self, dialect: Dialect) -> Result<Spec> {
        Spec::new(&self.scenario, dialect).map_err(|refusal| {
            let source = Source::new(&self.file.path, &self.file.text);
            let error = Error::new(&refusal).at(source.underline(refusal.span, ""));
            error.help("`--dialect curfew` models every form")
        })
    }

    /// Its entry in a report, before anything is known but the grade.
    pub fn entry(&self, target: &str, grade: Grade) -> Entry {
        let mut entry = Entry::new(&self.file.name, target, grade);
        entry.rules = self.rule_ids();
        let file = match &self.file.topic {
            Some(topic) => format!("{topic}/{}.litmus", self.file.name),
            None => self.file.path.clone(),
        };
        entry.keywords.push(file);
        entry
    }

    /// Its text, unless that is too long to copy into a report for each dialect.
    pub fn short_source(&self) -> Option<Source> {
        const MAX_BYTES: usize = 4096;
        let File { path, text, .. } = &self.file;
        (text.len() <= MAX_BYTES).then(|| Source::new(path, text))
    }

    /// The ids of the rules that it demonstrates.
    pub fn rule_ids(&self) -> Vec<String> {
        self.scenario.rules().iter().map(ToString::to_string).collect()
    }
}

/// The whole built-in corpus, by topic and name.
pub fn built_in() -> Vec<Case> {
    let parse = |file| Case::parse(file).expect("the corpus parses");
    find::built_in().into_iter().map(parse).collect()
}

/// The scenarios that `paths` name, each once, or the built-in corpus if there are no paths.
///
/// A path is a file, a folder of `.litmus` files, `-` for standard input or, if there is nothing at
/// that path, a built-in scenario or topic. Files whose names clash are named by their paths.
pub fn load(paths: &[impl AsRef<Path>]) -> Result<Vec<Case>> {
    if paths.is_empty() {
        return Ok(built_in());
    }
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    for path in paths {
        let found = find::find(path.as_ref())?.into_iter();
        files.extend(found.filter(|file| seen.insert(file.exact_path.as_os_str().to_owned())));
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    files.iter().for_each(|file| *uses.entry(file.name.clone()).or_default() += 1);
    for file in files.iter_mut().filter(|file| uses[&file.name] > 1) {
        file.name = file.path.clone();
    }
    files.into_iter().map(Case::parse).collect()
}

/// The one scenario that `path` names.
pub fn load_one(path: &Path) -> Result<Case> {
    match <[File; 1]>::try_from(find::find(path)?) {
        Ok([file]) => Case::parse(file),
        Err(files) => {
            let message = format!("{} holds {} scenarios", path.display(), files.len());
            Err(Error::new(message).help(format!("name one, such as {}", files[0].path)))
        }
    }
}

/// Fails unless each scenario can have a file of its name in one folder. Those whose names clash
/// go by their paths, and cannot.
pub fn require_distinct_names(cases: &[Case]) -> Result<()> {
    match cases.iter().find(|case| case.file.name.contains('/')) {
        Some(case) => Err(Error::new(format!("{} has another scenario's name", case.file.path))
            .help("each gets a file by its name, so rename one of them")),
        None => Ok(()),
    }
}
