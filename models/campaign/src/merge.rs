//! Many campaigns' folders as one report.

use std::collections::BTreeMap;
use std::path::Path;

use curfew_report::suite::{Error, Result, Suite};

use crate::finding::Finding;
use crate::store::{Folder, Standing};
use crate::summary::{self, Part};

/// Reports on the campaigns in `folders` as one, with the smallest of duplicate findings. A shard
/// that is missing or did not finish makes it inconclusive.
///
/// The findings and the kept scenarios are also gathered in `out`, if that is given. `verbose`
/// lists every point of coverage that was never reached.
pub fn merge(folders: &[impl AsRef<Path>], out: Option<&Path>, verbose: bool) -> Result<Suite> {
    if folders.is_empty() {
        return Err(Error::new("there is no campaign to merge"));
    }
    let folders: Vec<_> = folders.iter().map(|path| Folder::for_reading(path.as_ref())).collect();
    let standings = folders.iter().map(read_standing).collect::<Result<Vec<_>>>()?;
    let mut campaigns: Vec<_> = standings.iter().zip(&folders).collect();
    campaigns.sort_by_key(|(standing, _)| {
        (standing.plan.seed, standing.plan.shard.index, standing.plan.shard.count)
    });
    campaigns.windows(2).try_for_each(|pair| check_that_they_fit(pair[0], pair[1]))?;

    let mut parts = Vec::new();
    let mut best: BTreeMap<String, (Finding, &Folder)> = BTreeMap::new();
    for (standing, folder) in campaigns {
        let findings = folder.read_findings()?;
        parts.push(Part::new(standing, folder, &findings));
        for finding in findings {
            if best.get(&finding.symptom).is_none_or(|(rival, _)| finding.rank() < rival.rank()) {
                best.insert(finding.symptom.clone(), (finding, folder));
            }
        }
    }
    let mut findings: Vec<_> = best.into_values().collect();
    let out = out.map(Folder::for_writing).transpose()?;
    if let Some(out) = &out {
        gather(out, &standings, &findings)?;
        findings.iter_mut().for_each(|(_, folder)| *folder = out);
    }
    let mut suite = summary::suite(&parts, &findings, verbose);
    suite.entries.extend(summary::missing_shards(&standings));
    Ok(suite)
}

fn read_standing(folder: &Folder) -> Result<Standing> {
    folder.read_standing()?.ok_or_else(|| {
        let error = Error::new(format!("there is no campaign in {}", folder.path().display()));
        error.help("name the --out folder of each shard, which holds a campaign.json")
    })
}

fn check_that_they_fit(first: (&Standing, &Folder), second: (&Standing, &Folder)) -> Result<()> {
    let (one, other) = (&first.0.plan, &second.0.plan);
    let clash = if (&one.subject, one.dialect) != (&other.subject, other.dialect) {
        format!(
            "hold {} in {} and {} in {}",
            one.subject, one.dialect, other.subject, other.dialect
        )
    } else if (one.seed, one.shard) == (other.seed, other.shard) {
        format!("both hold shard {} of seed {}", one.shard, one.seed)
    } else {
        return Ok(());
    };
    let (one, other) = (first.1.path().display(), second.1.path().display());
    let error = Error::new(format!("{one} and {other} {clash}"));
    Err(error.help("merge different shards or seeds of one implementation"))
}

fn gather(out: &Folder, standings: &[Standing], findings: &[(Finding, &Folder)]) -> Result<()> {
    if out.read_standing()?.is_some() {
        let error = Error::new(format!("{} holds a campaign of its own", out.path().display()));
        return Err(error.help("give --out a new folder"));
    }
    let findings: Vec<_> = findings.iter().map(|(finding, _)| finding).collect();
    out.refuse_other_findings(&findings)?;
    findings.iter().try_for_each(|finding| out.write_finding(finding, None))?;
    standings.iter().flat_map(|standing| &standing.kept).try_for_each(|(_, kept)| out.keep(&kept.0))
}
