//! A run of conformance, from its scenarios to its report.

use curfew_corpus::Case;
use curfew_report::suite::{Result, Suite};
use curfew_spec::Dialect;

use super::record::Recordings;
use super::sample::Sample;
use super::settings::Conformance;
use super::{course, fit, report};
use crate::target::Target;

impl Conformance {
    /// Runs every scenario on `target`, and judges every trace.
    ///
    /// A violation is in the suite. The error is for an adapter that cannot run at all.
    pub fn run(&self, target: &Target, cases: &[Case]) -> Result<Suite> {
        let samples = course::collect(self, target, cases, &self.dialects(target))?;
        Ok(self.suite(target, &samples))
    }

    /// As [`run`](Self::run), and adds each distinct trace to `recordings`. A failure to write them
    /// comes beside the suite, since the runs may have taken hours.
    pub fn record(
        &self,
        target: &Target,
        cases: &[Case],
        recordings: &Recordings,
    ) -> Result<(Suite, Result<()>)> {
        recordings.prepare(cases)?;
        let dialects = self.dialects(target);
        let samples = course::collect(self, target, cases, &dialects)?;
        let own_label = target.version().unwrap_or(dialects[0].to_string());
        let recorded = samples.iter().try_for_each(|sample| {
            let name = &sample.case.file.name;
            // So that a signal leaves no temporary file among the user's.
            target.scratch.while_open(|| recordings.add(name, &own_label, sample.traces()))
        });
        Ok((self.suite(target, &samples), recorded))
    }

    fn dialects(&self, target: &Target) -> Vec<Dialect> {
        if self.fit { Dialect::ALL.into() } else { vec![self.dialect.unwrap_or(target.dialect())] }
    }

    fn suite(&self, target: &Target, samples: &[Sample]) -> Suite {
        if self.fit {
            fit::closest(self, target, samples)
        } else {
            report::suite(self, target, samples, self.dialects(target)[0])
        }
    }
}
