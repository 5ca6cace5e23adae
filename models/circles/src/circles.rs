//! Finds the circles among imports.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use crate::names::Import;

/// For each module, those that it imports, with one import as the witness.
type Arrows<'a> = BTreeMap<&'a [String], BTreeMap<&'a [String], &'a Import>>;

/// Imports that lead back to the module in which they began.
pub struct Circle<'a>(Vec<&'a Import>);

/// Shortest circles, enough to name every module that is in one.
pub fn among(imports: &[Import]) -> Vec<Circle<'_>> {
    let mut arrows = Arrows::new();
    for import in imports {
        let (from, to) = neighbours(import);
        arrows.entry(from).or_default().entry(to).or_insert(import);
    }
    let (mut circles, mut named) = (Vec::new(), BTreeSet::new());
    for &start in arrows.keys() {
        if !named.contains(start)
            && let Some(circle) = shortest(&arrows, start)
        {
            named.extend(circle.iter().map(|import| neighbours(import).0));
            circles.push(Circle(circle));
        }
    }
    circles
}

/// An import's two ends, as the innermost folder that holds both sees them.
fn neighbours(import: &Import) -> (&[String], &[String]) {
    let (Import { from, to, .. }, depth) = (import, level(import) + 1);
    (&from[..depth.min(from.len())], &to[..depth.min(to.len())])
}

fn shortest<'a>(arrows: &Arrows<'a>, start: &'a [String]) -> Option<Vec<&'a Import>> {
    let (mut queue, mut seen) = (VecDeque::from([(start, Vec::<&Import>::new())]), BTreeSet::new());
    while let Some((module, way)) = queue.pop_front() {
        for (&next, &import) in arrows.get(module).into_iter().flatten() {
            // A folder and its own `mod.rs` have one name, but they are met at different depths.
            if way.first().is_some_and(|first| level(first) != level(import)) {
                continue;
            }
            let way = [&way[..], &[import]].concat();
            if next == start {
                return Some(way);
            }
            if seen.insert(next) {
                queue.push_back((next, way));
            }
        }
    }
    None
}

/// How deep that folder is.
fn level(Import { from, to, .. }: &Import) -> usize {
    from.iter().zip(to).take_while(|(a, b)| a == b).count()
}

impl fmt::Display for Circle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |path: &[String]| if path.is_empty() { "crate".into() } else { path.join("::") };
        f.write_str("an import circle")?;
        for Import { from, to, name } in &self.0 {
            write!(f, "\n  {} → {} ({name})", show(from), show(to))?;
        }
        Ok(())
    }
}
