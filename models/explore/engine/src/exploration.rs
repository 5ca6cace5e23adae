//! What all the jobs of one command share.

use curfew_report::suite::Result;

use crate::check;
use crate::inputs::Inputs;
use crate::program::Program;
use crate::sandbox::Choice;
use crate::settings::Settings;

pub(crate) struct Exploration<'a> {
    pub program: &'a dyn Program,
    pub settings: &'a Settings,
    pub inputs: Inputs,
    pub sandbox: Choice,
}

impl<'a> Exploration<'a> {
    pub fn new(program: &'a dyn Program, settings: &'a Settings) -> Result<Self> {
        settings.check.as_deref().map(check::refuse_if_empty).transpose()?;
        let inputs = Inputs::find(settings, &program.arguments())?;
        Ok(Self { program, settings, inputs, sandbox: Choice::make(settings)? })
    }
}
