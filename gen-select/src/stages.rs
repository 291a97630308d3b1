//! The stages from a kernel in IR to one in machine IR.

use alloc::borrow::ToOwned;
use alloc::format;
use alloc::vec::Vec;
use core::fmt;

use gen_ir::backend::{Unit, optimise_into};
use gen_ir::{Function, FunctionId, Sampler};
use gen_isa::Target;

use crate::context::Context;
use crate::error::Error;
use crate::kernel::{Lowered, Spare};
use crate::lower::{self, Parameter};
use crate::select::{self, Tables};
use crate::width::{self, Width};

/// Is told of each pass on the IR as it ends, with its name and its result.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);

/// A kernel as the optimiser leaves it.
pub struct Optimised {
    unit: Unit,
    spare: Spare,
}

impl Clone for Optimised {
    fn clone(&self) -> Self {
        Self { unit: self.unit.clone(), spare: Spare::default() }
    }
}

impl fmt::Debug for Optimised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Optimised").field(&self.unit.function.name()).finish()
    }
}

/// A kernel in machine IR, and what its driver must know beyond the function's [frame](gen_mir::Frame).
///
/// Selecting into one again reuses its memory.
#[derive(Debug)]
#[non_exhaustive]
pub struct Selected {
    /// The code, in SSA form. Its lines are the [numbers](gen_ir::Line::number) of the module's.
    pub function: gen_mir::Function,
    /// One for each parameter of the kernel.
    pub params: Vec<Parameter>,
    /// The constant samplers, each with its index in the sampler table.
    pub samplers: Vec<(u8, Sampler)>,
    /// The buffers whose sizes the kernel reads. Each size is one more argument, after the kernel's own.
    pub buffer_sizes: Vec<u32>,
    /// The local memory of the kernel's own variables. That of its parameters follows.
    pub local_bytes: u32,
    /// The binding-table index at which the code expects a surface over the whole address space, if it does.
    pub address_space_surface: Option<u8>,
    /// Whether the code waits at the work-group barrier.
    pub uses_barrier: bool,
    /// Whether the code has atomics on global memory.
    pub uses_global_atomics: bool,
    /// Whether it multiplies matrices.
    pub uses_matrix_unit: bool,
    tables: Tables,
}

impl Default for Selected {
    fn default() -> Self {
        Self {
            function: gen_mir::Function::new(Target::ALL[0], 8),
            params: Vec::new(),
            samplers: Vec::new(),
            buffer_sizes: Vec::new(),
            local_bytes: 0,
            address_space_surface: None,
            uses_barrier: false,
            uses_global_atomics: false,
            uses_matrix_unit: false,
            tables: Tables::default(),
        }
    }
}

impl Context<'_> {
    /// Runs `gen-ir`'s optimiser on one kernel.
    ///
    /// # Errors
    /// The module has no such kernel, or the optimiser refuses it.
    pub fn optimise(&self, kernel: FunctionId, observe: Observer) -> Result<Optimised, Error> {
        self.optimise_into(Default::default(), kernel, observe)
    }

    /// As [`Context::optimise`], in the memory of a kernel that is no longer needed. That may be another context's.
    ///
    /// # Errors
    /// As for [`Context::optimise`].
    pub fn optimise_after(&self, done: Lowered, kernel: FunctionId, observe: Observer) -> Result<Optimised, Error> {
        self.optimise_into(done.into_memory(), kernel, observe)
    }

    fn optimise_into(
        &self,
        (mut unit, spare): (Unit, Spare),
        kernel: FunctionId,
        observe: Observer,
    ) -> Result<Optimised, Error> {
        if self.module.function(kernel).and_then(Function::kernel).is_none() {
            return Err(Error::Unsupported(format!("compiling {kernel}, which is no kernel of the module,")));
        }
        let run = |observe: Observer| Ok(optimise_into(&mut unit, self.module, kernel, self.options.level, observe)?);
        self.checking(observe, run).map(|()| Optimised { unit, spare })
    }

    /// Gives each object a home in memory or in registers, and legalises what the target lacks.
    ///
    /// # Errors
    /// The kernel needs something that the target or the options rule out, or passes a limit.
    pub fn lower(&self, kernel: Optimised, observe: Observer) -> Result<Lowered, Error> {
        let Optimised { unit, spare } = kernel;
        Lowered::new(self.target, self.checking(observe, |observe| lower::lower(self, unit, observe))?, spare)
    }

    /// Chooses the SIMD width, from what the kernel and the options demand and from an estimate of its register
    /// pressure.
    ///
    /// # Errors
    /// The demands contradict each other or the target, or the kernel passes a limit at every width.
    pub fn width(&self, kernel: &Lowered) -> Result<Width, Error> {
        width::choose(self, kernel)
    }

    /// Selects instructions for `kernel`, which this context has lowered, at the width that it has chosen.
    ///
    /// # Errors
    /// The kernel needs something that the target lacks, or its arguments pass a limit.
    pub fn select(&self, kernel: &Lowered, width: Width, selected: &mut Selected) -> Result<(), Error> {
        selected.function.reset(self.target.with_register_count(width.registers()), width.lanes());
        let needs = select::select(kernel, &mut selected.function, &mut selected.tables)?;
        let frame = &kernel.frame;
        frame.params[..].clone_into(&mut selected.params);
        let first = frame.bindings.sampler_params.len() as u8;
        selected.samplers = (first..).zip(frame.bindings.constant_samplers.iter().copied()).collect();
        selected.buffer_sizes = needs.buffer_sizes;
        selected.local_bytes = frame.local_bytes;
        selected.address_space_surface = frame.address_space_surface.filter(|_| needs.address_space);
        (selected.uses_barrier, selected.uses_global_atomics) = (needs.barrier, needs.global_atomics);
        selected.uses_matrix_unit = needs.matrix_unit;
        Ok(())
    }

    /// Runs passes, and verifies the IR after each if the options ask for that.
    fn checking<T>(&self, observe: Observer, run: impl FnOnce(Observer) -> Result<T, Error>) -> Result<T, Error> {
        let mut fault = None;
        let result = run(&mut |name, function| {
            if self.options.check && fault.is_none() {
                fault = function.verify().err().map(|cause| format!("after `{name}`: {}", cause.message()));
            }
            observe(name, function);
        })?;
        fault.map_or(Ok(result), |fault| Err(Error::Internal(fault)))
    }
}
