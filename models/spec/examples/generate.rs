//! Writes distinct generated scenarios into a folder: `generate DIALECT SEED COUNT FOLDER`.
//!
//! `ci/aim` measures `curfew conform` on them. Each has few enough outcomes for all to be aimed at.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::Path;

use curfew_spec::generate::{Settings, Size};
use curfew_spec::{Dialect, Limits, Spec};

const SIZES: [Size; 3] = [Size::Tiny, Size::Small, Size::Medium];
/// With more, `curfew conform` takes a scenario for a crowd.
const MAX_OUTCOMES: usize = 256;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, dialect, seed, count, folder] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: generate DIALECT SEED COUNT FOLDER".into());
    };
    let (dialect, seed, count): (Dialect, u32, usize) =
        (dialect.parse()?, seed.parse()?, count.parse()?);
    std::fs::create_dir_all(folder)?;
    let mut written = BTreeSet::new();
    // No two seeds share a draw.
    for (draw, size) in (u64::from(seed) << 32..).zip(SIZES.into_iter().cycle()) {
        if written.len() == count {
            break;
        }
        let scenario = Settings::new(dialect, size).scenario(draw);
        let outcomes = Spec::new(&scenario, dialect)?.outcomes(&Limits::default());
        if outcomes.set.len() <= MAX_OUTCOMES && written.insert(scenario.to_string()) {
            let name = format!("fresh-{seed}-{:03}.litmus", written.len());
            std::fs::write(Path::new(folder).join(name), scenario.to_string())?;
        }
    }
    Ok(())
}
