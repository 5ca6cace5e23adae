//! The comment that opens a program: what is wrong, and how to see it.

use std::ffi::OsString;

use curfew_report::suite::{Cause, shell};
use curfew_spec::Scenario;
use curfew_spec::generate::Feature;

use super::names::plain;
use crate::target::Target;
use crate::vm::Version;

const WIDTH: usize = 96;

pub(super) fn header(cause: &Cause, scenario: &Scenario, target: &Target, class: &str) -> String {
    let mut lines = Vec::new();
    let mut say = |paragraph: &str, examples: &[String]| {
        lines.extend(textwrap::wrap(paragraph, WIDTH).into_iter().map(String::from));
        lines.extend(examples.iter().map(|line| format!("    {line}")));
        lines.push(String::new());
    };
    let report = cause.report;
    let runtime = target.vm().map_or(target.name().into(), |vm| vm.build());
    say(&format!("On {runtime}, {}.", report.verdict), &[]);
    if let Some(rule) = &report.rule {
        say(&format!("The rule ({}): {}", rule.authority, rule.text), &[]);
    }
    let in_folder = if scenario.files().len() > 0 { ", in an empty folder" } else { "" };
    say(&format!("To see it{in_folder}:"), &commands(scenario, target, class));
    if let Some(unexplained) = &report.unexplained {
        let mut seen = unexplained.before.clone();
        seen.push(format!("{}    <-- wrong", unexplained.line));
        let legend = "Each line is a thread, its step and the result. `left` names a file that \
                      remains, and `end` is how the process ends. It went:";
        say(legend, &seen);
        if !unexplained.allowed.is_empty() {
            say("Right in that place would be one of:", &unexplained.allowed);
        }
    }
    let rows = &cause.lead.outcomes;
    let allowed = || rows.iter().filter(|row| row.allowed);
    if allowed().count() > 1 || allowed().any(|row| row.seen != Some(0)) {
        say("The threads race, so it may take many runs to go that way.", &[]);
    }
    lines.pop();
    lines.iter().map(|line| format!("// {}", plain(line)).trim_end().to_owned() + "\n").collect()
}

fn commands(scenario: &Scenario, target: &Target, class: &str) -> [String; 2] {
    let version = target.vm().map_or(Version::RECENT, |vm| vm.version);
    let exports = version.exports_flag().filter(|_| scenario.uses(Feature::Slots));
    let security = version.security_flag().filter(|_| scenario.uses(Feature::Policy));

    let mut compile = vec!["javac".to_owned()];
    compile.extend(exports.clone());
    compile.push(format!("{class}.java"));
    let mut run = target.vm().map_or(vec!["java".into()], |vm| vm.command.clone());
    run.extend(exports.into_iter().chain(security).map(OsString::from));
    run.extend(["-cp", ".", class].map(OsString::from));
    [shell::command(compile), format!("{}; echo \"end exit $?\"", shell::command(run))]
}
