//! A running campaign's standing and findings, kept in step with its folder.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use curfew_report::suite::{Result, Suite};
use curfew_spec::Scenario;

use crate::finding::Finding;
use crate::store::{Folder, Standing};
use crate::summary;

const SAVE_EVERY: Duration = Duration::from_secs(1);

/// Its lock is never held over a search, so any thread can close it at once. After that, nothing
/// more is written.
pub struct Ledger {
    pub folder: Folder,
    opened_at: Instant,
    earlier_seconds: f64,
    book: Mutex<Book>,
}

struct Book {
    standing: Standing,
    /// By symptom.
    findings: BTreeMap<String, Finding>,
    saved_at: Instant,
    closed: bool,
}

impl Ledger {
    pub fn open(folder: Folder, mut standing: Standing) -> Result<Self> {
        let findings =
            folder.read_findings()?.into_iter().map(|f| (f.symptom.clone(), f)).collect();
        standing.finished = false;
        standing.cut_off_a_hang = false;
        folder.write_standing(&standing)?;
        let (opened_at, earlier_seconds) = (Instant::now(), standing.seconds);
        let book = Mutex::new(Book { standing, findings, saved_at: opened_at, closed: false });
        Ok(Self { folder, opened_at, earlier_seconds, book })
    }

    pub fn read<T>(&self, look: impl FnOnce(&Standing) -> T) -> T {
        look(&self.book().standing)
    }

    /// Changes the standing, and saves it now and then.
    pub fn update(&self, change: impl FnOnce(&mut Standing)) -> Result<()> {
        let mut book = self.book();
        if book.closed {
            return Ok(());
        }
        change(&mut book.standing);
        if book.saved_at.elapsed() >= SAVE_EVERY {
            self.save(&mut book)?;
        }
        Ok(())
    }

    pub fn keep(&self, scenario: &Scenario) -> Result<()> {
        let book = self.book();
        if book.closed { Ok(()) } else { self.folder.keep(scenario) }
    }

    pub fn finding(&self, symptom: &str) -> Option<Finding> {
        self.book().findings.get(symptom).cloned()
    }

    pub fn finding_count(&self) -> usize {
        self.book().findings.len()
    }

    /// Saves a finding if `replaces` accepts the one that has its symptom now, and says if it did.
    pub fn offer(
        &self,
        finding: &Finding,
        replaces: impl FnOnce(Option<&Finding>) -> bool,
    ) -> Result<bool> {
        let mut book = self.book();
        let old = book.findings.get(&finding.symptom);
        if book.closed || !replaces(old) {
            return Ok(false);
        }
        self.folder.write_finding(finding, old)?;
        book.findings.insert(finding.symptom.clone(), finding.clone());
        Ok(true)
    }

    pub fn is_closed(&self) -> bool {
        self.book().closed
    }

    /// Saves the campaign for the last time, and reports on it. Only the first call's `finished`
    /// counts.
    pub fn close(&self, finished: bool, verbose: bool) -> Result<Suite> {
        let mut book = self.book();
        if !book.closed {
            book.closed = true;
            book.standing.finished = finished;
            self.save(&mut book)?;
        }
        let mut findings: Vec<_> =
            book.findings.values().map(|f| (f.clone(), &self.folder)).collect();
        findings.sort_by_key(|(finding, _)| finding.case);
        let part = summary::Part::new(&book.standing, &self.folder, book.findings.values());
        Ok(summary::suite(&[part], &findings, verbose))
    }

    fn save(&self, book: &mut Book) -> Result<()> {
        book.standing.seconds = self.earlier_seconds + self.opened_at.elapsed().as_secs_f64();
        self.folder.write_standing(&book.standing)?;
        book.saved_at = Instant::now();
        Ok(())
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
