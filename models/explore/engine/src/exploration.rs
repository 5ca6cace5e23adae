//! What all the jobs of one command share.

use std::sync::{Mutex, MutexGuard, PoisonError};

use curfew_report::suite::Result;

use crate::check;
use crate::inputs::Inputs;
use crate::program::Program;
use crate::sandbox::Choice;
use crate::settings::Settings;
use crate::surroundings::Surroundings;

pub(crate) struct Exploration<'a> {
    pub program: &'a dyn Program,
    pub settings: &'a Settings,
    pub inputs: Inputs,
    pub sandbox: Choice,
    surroundings: Mutex<Surroundings>,
}

impl<'a> Exploration<'a> {
    pub fn new(program: &'a dyn Program, settings: &'a Settings) -> Result<Self> {
        settings.check.as_deref().map(check::refuse_if_empty).transpose()?;
        let inputs = Inputs::find(settings, &program.arguments())?;
        Ok(Self {
            program,
            settings,
            inputs,
            sandbox: Choice::make(settings)?,
            surroundings: Mutex::default(),
        })
    }

    pub fn surroundings(&self) -> MutexGuard<'_, Surroundings> {
        self.surroundings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
