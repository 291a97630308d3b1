//! Translating module after module in the same memory.

use bumpalo::Bump;
use gen_ir::BuilderContext;

use crate::binary::Binary;
use crate::module::Module;
use crate::translate::kernels::{all_kernels, each_kernel};
use crate::{Error, Options, Translation};

/// Translates modules, and keeps its memory from one to the next.
#[derive(Debug, Default)]
pub struct Context {
    /// For the tables that have an entry for each id.
    arena: Bump,
    ir: BuilderContext,
}

impl Context {
    /// As [`translate`](crate::translate()).
    ///
    /// # Errors
    /// The module is invalid, unsupported or beyond the limits, or `options` do not fit it.
    pub fn translate(&mut self, bytes: &[u8], options: &Options) -> Result<gen_ir::Module, Error> {
        self.arena.reset();
        let binary = Binary::new(bytes)?;
        all_kernels(&Module::read(&binary, options, &self.arena)?, &mut self.ir)
    }

    /// As [`translate_each`](crate::translate_each).
    ///
    /// # Errors
    /// The fault is not one kernel's.
    pub fn translate_each(&mut self, bytes: &[u8], options: &Options) -> Result<Translation, Error> {
        self.arena.reset();
        let binary = Binary::new(bytes)?;
        let input = Module::read(&binary, options, &self.arena)?;
        let (module, refused) = each_kernel(&input, &mut self.ir)?;
        Ok(Translation { module, refused, unknown_constants: input.unknown_constants() })
    }

    /// Takes the memory of a module that is no longer needed, for the next one.
    pub fn recycle(&mut self, module: gen_ir::Module) {
        self.ir.recycle(module);
    }
}
