//! The order of the stages.

use alloc::vec::Vec;
use core::fmt;

use crate::assign::Assigner;
use crate::cfg::Cfg;
use crate::coalesce::Coalescer;
use crate::columns::Columns;
use crate::liveness::Liveness;
use crate::program::Program;
use crate::ranges::{LiveRanges, Problem};
use crate::resolve::Resolver;
use crate::spill::Spiller;
use crate::{Allocation, Demand, Error, File, Function};

/// An allocator that keeps its memory from one function to the next.
#[derive(Default)]
pub struct Allocator {
    cfg: Cfg,
    program: Program,
    liveness: Liveness,
    coalescer: Coalescer,
    columns: Columns,
    ranges: LiveRanges,
    spiller: Spiller,
    assigner: Assigner,
    resolver: Resolver,
    allocation: Allocation,
    /// The file of the last call, if that was one of [`Allocator::demand`] that succeeded.
    demanded: Option<File>,
}

impl Allocator {
    /// One that has no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives every operand of `function` a place in `file`.
    ///
    /// # Errors
    /// The function is not in SSA form or contradicts itself, or what cannot be spilled does not fit.
    pub fn allocate(&mut self, function: &impl Function, file: &File) -> Result<&Allocation, Error> {
        self.analyse_and_spill(function, file)?;
        self.assign(file)
    }

    /// As [`Allocator::allocate`] for the function and the file of the last call, without analysing them again. `None`
    /// unless that was a call of [`Allocator::demand`] that succeeded.
    pub fn allocate_demanded(&mut self) -> Option<Result<&Allocation, Error>> {
        self.demanded.take().map(|file| self.assign(&file))
    }

    fn assign(&mut self, file: &File) -> Result<&Allocation, Error> {
        let problem = Problem { file, cfg: &self.cfg, program: &self.program, columns: &self.columns };
        self.assigner.assign(problem, &mut self.ranges)?;
        self.resolver.resolve(problem, &self.ranges, &mut self.allocation);
        Ok(&self.allocation)
    }

    /// What `function` asks of `file`, without assigning registers. A client that can compile in more than one way
    /// chooses by it.
    ///
    /// # Errors
    /// As for [`Allocator::allocate`].
    pub fn demand(&mut self, function: &impl Function, file: &File) -> Result<Demand, Error> {
        self.analyse_and_spill(function, file)?;
        self.demanded = Some(*file);
        let problem = Problem { file, cfg: &self.cfg, program: &self.program, columns: &self.columns };
        let mut transfers: Vec<usize> = self.ranges.transfers(problem).map(|step| problem.inst(step)).collect();
        transfers.sort_unstable();
        Ok(Demand { registers: self.allocation.pressure, transfers })
    }

    fn analyse_and_spill(&mut self, function: &impl Function, file: &File) -> Result<(), Error> {
        self.demanded = None;
        self.cfg.compute(function)?;
        self.program.read(function, file)?;
        self.liveness.compute(&self.program, &self.cfg)?;
        self.coalescer.coalesce(&self.program, &self.cfg, &self.liveness, file);
        self.columns.collect(&self.program, &self.liveness, &self.coalescer, file);
        let problem = Problem { file, cfg: &self.cfg, program: &self.program, columns: &self.columns };
        self.ranges.reset(problem);
        self.allocation.pressure = self.spiller.spill(problem, &mut self.ranges)?;
        Ok(())
    }
}

impl fmt::Debug for Allocator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Allocator").finish_non_exhaustive()
    }
}

/// Gives every operand of `function` a place in `file`, with an [`Allocator`] of its own.
///
/// # Errors
/// As for [`Allocator::allocate`].
pub fn allocate(function: &impl Function, file: &File) -> Result<Allocation, Error> {
    let mut allocator = Allocator::new();
    allocator.allocate(function, file)?;
    Ok(allocator.allocation)
}
