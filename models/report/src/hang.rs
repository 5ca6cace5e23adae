//! Who waits for whom in a process that never ends.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text::{BAD, DIM, PLAIN, Page};

/// One thread's reason for standing still. A thread that waits for several has one for each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wait {
    /// The thread that waits.
    pub thread: String,
    /// The end of the sentence "it waits for ...", such as `monitor m` or `h to end`.
    pub waits_for: String,
    /// The thread that could end the wait, if one is known.
    pub holder: Option<String>,
    /// Where it waits, such as `src/main.rs:12`.
    pub location: Option<String>,
}

impl Wait {
    /// `thread` waits for `waits_for`.
    pub fn new(thread: impl Into<String>, waits_for: impl Into<String>) -> Self {
        Self { thread: thread.into(), waits_for: waits_for.into(), holder: None, location: None }
    }

    /// Names the thread that could end the wait.
    #[must_use]
    pub fn held_by(self, holder: impl Into<String>) -> Self {
        Self { holder: Some(holder.into()), ..self }
    }

    /// Says where in the source the thread waits.
    #[must_use]
    pub fn at(self, location: impl Into<String>) -> Self {
        Self { location: Some(location.into()), ..self }
    }
}

impl std::fmt::Display for Wait {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let at = self.location.as_ref().map(|at| format!(" at {at}")).unwrap_or_default();
        write!(f, "{} waits{at} for {}", self.thread, self.waits_for)?;
        // "waits for h to end" names its holder already.
        let spaced = |text: &str| format!(" {} ", text.replace('`', " "));
        let unnamed = |holder: &&String| !spaced(&self.waits_for).contains(&spaced(holder));
        if let Some(holder) = self.holder.as_ref().filter(unnamed) {
            write!(f, ", held by {holder}")?;
        }
        Ok(())
    }
}

/// A process that did not end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hang {
    /// How long the harness waited, in milliseconds. `None` if a model proved the deadlock.
    pub timeout_ms: Option<u64>,
    /// The waits, in the order of their chains. After a time-out they are inferred.
    pub waits: Vec<Wait>,
    /// Whether threads went on taking steps, and none of those ended the process.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_livelock: bool,
    /// The grace period that it outlived, in milliseconds of the program's own time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grace_ms: Option<u64>,
}

impl Hang {
    /// A state in which a model found that no thread can move.
    pub fn deadlock(waits: impl IntoIterator<Item = Wait>) -> Self {
        let waits = in_chains(waits.into_iter().collect());
        Self { timeout_ms: None, waits, is_livelock: false, grace_ms: None }
    }

    /// An execution of a model in which threads polled on and on, while all that could had turns.
    pub fn livelock(waits: impl IntoIterator<Item = Wait>) -> Self {
        Self { is_livelock: true, ..Self::deadlock(waits) }
    }

    /// A controlled process that was still there after `grace`, though all its threads had turns.
    pub fn late(grace: Duration, waits: impl IntoIterator<Item = Wait>) -> Self {
        let grace_ms = Some(grace.as_millis().try_into().unwrap_or(u64::MAX));
        Self { grace_ms, ..Self::deadlock(waits) }
    }

    /// A real process that was still there after `limit`, which is zero if unknown.
    pub fn timeout(limit: Duration, waits: impl IntoIterator<Item = Wait>) -> Self {
        let timeout_ms = Some(limit.as_millis().try_into().unwrap_or(u64::MAX));
        Self { timeout_ms, ..Self::deadlock(waits) }
    }

    /// A sentence that tells a proven deadlock from a time-out.
    pub fn title(&self) -> String {
        if let Some(ms) = self.grace_ms {
            let grace = Duration::from_millis(ms);
            return if self.has_cycle() {
                "Deadlock: these threads wait for one another".into()
            } else {
                format!("Still waiting after {grace:?}")
            };
        }
        match self.timeout_ms {
            None if self.is_livelock => {
                "Livelock: every thread that can move gets its turns, and the polling goes on"
                    .into()
            }
            None => "Deadlock, proven: no thread can take a step".into(),
            Some(0) => "Time-out: the process did not end, which proves no deadlock".into(),
            Some(ms) => format!(
                "Time-out: the process did not end within {:?}, which proves no deadlock",
                Duration::from_millis(ms)
            ),
        }
    }

    /// Whether some threads wait for one another.
    pub fn has_cycle(&self) -> bool {
        matches!(self.path()[..], [first, .., last] if first == last)
    }

    /// `cycle: a → b → a` if the waits have a cycle, otherwise their longest `chain: a → b`.
    pub fn shape(&self) -> Option<String> {
        let (path, kind) = (self.path(), if self.has_cycle() { "cycle" } else { "chain" });
        (path.len() > 1).then(|| format!("{kind}: {}", path.join(" → ")))
    }

    /// A cycle, which ends with the thread that it begins with, or else the longest chain.
    fn path(&self) -> Vec<&str> {
        let mut longest = Vec::new();
        for start in &self.waits {
            // Breadth first, so that the cycle found is a shortest one through `start`.
            let mut paths = vec![vec![start.thread.as_str()]];
            let mut next = 0;
            while let Some(path) = paths.get(next).cloned() {
                next += 1;
                for holder in self.holders(path[path.len() - 1]) {
                    let longer = [&path[..], &[holder]].concat();
                    if holder == start.thread {
                        return longer;
                    }
                    if !paths.iter().any(|path| path.ends_with(&[holder])) {
                        paths.push(longer);
                    }
                }
            }
            longest = paths.pop().filter(|path| path.len() > longest.len()).unwrap_or(longest);
        }
        longest
    }

    fn holders(&self, thread: &str) -> impl Iterator<Item = &str> {
        let own = self.waits.iter().filter(move |wait| wait.thread == thread);
        own.filter_map(|wait| wait.holder.as_deref())
    }

    pub(crate) fn write(&self, page: &mut Page) {
        page.heading(&self.title());
        if self.timeout_ms.is_some() && !self.waits.is_empty() {
            page.paragraph("  ", "inferred from the lines that were printed:", DIM);
        }
        self.write_waits(page);
    }

    pub(crate) fn write_waits(&self, page: &mut Page) {
        self.waits.iter().for_each(|wait| page.paragraph("  ", &wait.to_string(), PLAIN));
        if let Some(shape) = self.shape() {
            page.paragraph("  ", &shape, BAD);
        }
    }
}

/// Puts each wait before its holder's, starting from threads that nobody waits for.
fn in_chains(mut rest: Vec<Wait>) -> Vec<Wait> {
    let mut ordered: Vec<Wait> = Vec::new();
    while !rest.is_empty() {
        let holder = ordered.last().and_then(|wait| wait.holder.as_ref());
        let awaited = |wait: &Wait| rest.iter().any(|w| w.holder.as_ref() == Some(&wait.thread));
        let next = (rest.iter().position(|wait| Some(&wait.thread) == holder))
            .or_else(|| rest.iter().position(|wait| !awaited(wait)));
        ordered.push(rest.remove(next.unwrap_or(0)));
    }
    ordered
}
