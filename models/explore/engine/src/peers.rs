//! What the level `threads` needs of whoever runs a program's clients and services.

use std::cell::RefCell;
use std::time::Instant;

use curfew_process::sandbox::Instance;
use curfew_search::{End, Runner};

use crate::check::CheckRunner;
use crate::output::Output;
use crate::program::{Flow, Interruption, Workplace};
use crate::settings::Settings;
use crate::trace::Event;

/// Starts the services of one execution. The caller shares one processor with its sandbox.
pub type StartPeers = fn(Venue<'_>) -> Flow<Box<dyn Peers + '_>>;

/// What the peers of one execution are given.
#[derive(Clone, Copy)]
pub struct Venue<'a> {
    /// Where they run.
    pub sandbox: &'a Instance,
    /// It has their commands.
    pub settings: &'a Settings,
    /// Their folders.
    pub workplace: &'a Workplace,
    /// Takes what they do.
    pub news: &'a RefCell<News>,
    /// Whether the report needs their steps.
    pub is_traced: bool,
    /// When the execution is given up.
    pub deadline: Option<Instant>,
}

/// The clients and the services of one execution. Each is a thread to the scheduler.
pub trait Peers: Runner<Interruption> {
    /// The program is gone, so the clients may finish. The services stay.
    fn finish(&mut self, end: End) -> Flow<()>;

    /// What runs the check beside the services.
    fn check_runner(&mut self) -> &mut dyn CheckRunner;
}

/// What peers have done since the program last moved.
#[derive(Debug, Default)]
pub struct News {
    /// What the clients have printed.
    pub printed: Vec<u8>,
    /// Their steps, if the execution is traced.
    pub events: Vec<Event>,
}

impl News {
    /// Adds what was printed to the execution's output, and gives the steps.
    pub fn add_to(self, output: &mut Output) -> Flow<Vec<Event>> {
        output.read_from(&self.printed[..]).map(|_| self.events)
    }
}
