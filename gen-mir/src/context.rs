//! Runs the passes, and keeps their memory.

use core::fmt;

use crate::error::Error;
use crate::function::Function;
use crate::options::Options;
use crate::pass::Pass;
use crate::passes::allocate::Allocate;
use crate::passes::emit::{Code, Emitter};
use crate::passes::preschedule::Prescheduler;
use crate::passes::pressure::Pressure;
use crate::passes::schedule::Scheduler;
use crate::passes::split::Splitter;
use crate::passes::{align, branches, expand, reserve, workarounds};
use crate::verify::Verifier;

/// Turns functions into machine code, for any targets. It keeps its memory from one to the next.
///
/// After an error, a function is only good for [`Function::reset`].
#[derive(Default)]
pub struct Context {
    options: Options,
    verifier: Verifier,
    prescheduler: Prescheduler,
    allocate: Allocate,
    splitter: Splitter,
    scheduler: Scheduler,
    emitter: Emitter,
}

impl Context {
    /// One that compiles with these options.
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// Runs the passes that `function` has not been through, and encodes it.
    ///
    /// # Errors
    /// As for [`Context::run`].
    pub fn compile(&mut self, function: &mut Function) -> Result<Code, Error> {
        self.run(Pass::Workarounds, function)?;
        self.emitter.run(function, self.options)
    }

    /// Runs the passes up to `last`, as far as `function` has not been through them.
    ///
    /// # Errors
    /// The function is [invalid](Function::verify), has an instruction that the target cannot run, or needs more
    /// registers or scratch space than there is.
    pub fn run(&mut self, last: Pass, function: &mut Function) -> Result<(), Error> {
        self.verifier.prepare(function)?;
        for &pass in Pass::ALL.iter().filter(|&&pass| pass <= last) {
            if !function.is_past(pass) {
                self.pass(pass, function)?;
                (function.last_pass, function.is_checked) = (Some(pass), true);
                if self.options.check {
                    function
                        .verify()
                        .map_err(|cause| Error::invalid(format_args!("after `{}`", pass.name()), cause))?;
                }
            }
        }
        Ok(())
    }

    /// Measures the register pressure of a function that has not been allocated, once [`Pass::Preschedule`] has run.
    /// Where that pass's estimate leaves plenty of room, it is the answer. Otherwise this does the first half of the
    /// function's allocation, which goes on from there unless the function changes.
    ///
    /// # Errors
    /// The function is [invalid](Function::verify).
    pub fn pressure(&mut self, function: &mut Function) -> Result<Pressure, Error> {
        self.run(Pass::Preschedule, function)?;
        if function.is_past(Pass::Allocate) {
            return Err(Error::invalid("the function", "it has no virtual registers left to measure"));
        }
        self.allocate.pressure(function, self.options)
    }

    fn pass(&mut self, pass: Pass, function: &mut Function) -> Result<(), Error> {
        match pass {
            Pass::Align => align::run(function)?,
            Pass::Preschedule => self.prescheduler.run(function, self.options),
            Pass::Reserve => reserve::run(function)?,
            Pass::AllocateFlags => self.allocate.flags(function, self.options)?,
            Pass::Allocate => self.allocate.general(function, self.options)?,
            Pass::Expand => expand::run(function)?,
            Pass::Split => self.splitter.run(function)?,
            Pass::Schedule if self.options.schedule => self.scheduler.run(function),
            Pass::Schedule => {}
            Pass::LowerBranches => branches::run(function, &mut self.splitter, self.options)?,
            Pass::Workarounds => workarounds::run(function, &mut self.splitter)?,
        }
        Ok(())
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("options", &self.options).finish_non_exhaustive()
    }
}
