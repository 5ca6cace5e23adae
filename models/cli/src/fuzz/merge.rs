//! `curfew fuzz merge`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::finding::Finding;
use super::store::{Folder, State};
use super::{Outputs, summary};
use crate::error::{Error, Result, Status};

/// Merge the folders of campaigns into one report
#[derive(clap::Args)]
#[command(after_help = "\
Duplicate findings become one, the smallest. A shard that is missing or did not finish makes the
result inconclusive.

Example:
  curfew fuzz merge shards/* --out merged --markdown summary.md")]
pub struct Args {
    /// The --out folder of each shard
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also gather the findings and the kept scenarios in DIR
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn run(args: &Args) -> Result<Status> {
    let folders: Vec<_> = args.folders.iter().map(|path| Folder::for_reading(path)).collect();
    let states = folders.iter().map(read_state).collect::<Result<Vec<_>>>()?;
    let mut parts: Vec<_> = states.iter().zip(&folders).collect();
    parts.sort_by_key(|(state, _)| (state.plan.seed, state.plan.shard.index));
    check_that_they_fit(&parts)?;

    let mut best: BTreeMap<String, (Finding, &Folder)> = BTreeMap::new();
    for &(_, folder) in &parts {
        for finding in folder.read_findings()? {
            if best.get(&finding.symptom).is_none_or(|(rival, _)| finding.rank() < rival.rank()) {
                best.insert(finding.symptom.clone(), (finding, folder));
            }
        }
    }
    let mut findings: Vec<_> = best.into_values().collect();
    let out = args.out.as_deref().map(Folder::for_writing).transpose()?;
    if let Some(out) = &out {
        gather(out, &states, &findings)?;
        findings.iter_mut().for_each(|(_, folder)| *folder = out);
    }
    let mut suite = summary::suite(&parts, &findings, args.outputs.lists_all());
    suite.entries.extend(summary::missing_shards(&states));
    args.outputs.emit(&suite)
}

fn read_state(folder: &Folder) -> Result<State> {
    folder.read_state()?.ok_or_else(|| {
        let error = Error::new(format!("there is no campaign in {}", folder.path().display()));
        error.help("name the --out folder of each shard, which holds a campaign.json")
    })
}

fn check_that_they_fit(parts: &[summary::Part]) -> Result<()> {
    for (index, (state, folder)) in parts.iter().enumerate() {
        for (earlier, earlier_folder) in &parts[..index] {
            let (one, other) = (&earlier.plan, &state.plan);
            let clash = if (&one.subject, one.dialect) != (&other.subject, other.dialect) {
                format!(
                    "hold {} in {} and {} in {}",
                    one.subject, one.dialect, other.subject, other.dialect
                )
            } else if (one.seed, one.shard) == (other.seed, other.shard) {
                format!("both hold shard {} of seed {}", one.shard, one.seed)
            } else {
                continue;
            };
            let (one, other) = (earlier_folder.path().display(), folder.path().display());
            let error = Error::new(format!("{one} and {other} {clash}"));
            return Err(error.help("merge different shards or seeds of one implementation"));
        }
    }
    Ok(())
}

fn gather(out: &Folder, states: &[State], findings: &[(Finding, &Folder)]) -> Result<()> {
    if out.read_state()?.is_some() {
        let error = Error::new(format!("{} holds a campaign of its own", out.path().display()));
        return Err(error.help("give --out a new folder"));
    }
    findings.iter().try_for_each(|(finding, _)| out.write_finding(finding, None))?;
    states.iter().flat_map(|state| &state.kept).try_for_each(|(_, kept)| out.keep(&kept.0))
}
