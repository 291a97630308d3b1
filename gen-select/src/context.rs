//! What all the kernels of a module share.

use gen_ir::Module;
use gen_isa::Target;

use crate::data::Data;
use crate::error::Error;
use crate::options::Options;

/// A valid module with its variables laid out, whose kernels can be selected in any order and on any thread.
#[derive(Clone, Debug)]
pub struct Context<'m> {
    pub(crate) module: &'m Module,
    pub(crate) data: Data,
    pub(crate) target: Target,
    pub(crate) options: Options,
}

impl<'m> Context<'m> {
    /// Verifies a module and lays out its variables.
    ///
    /// # Errors
    /// The module is invalid, or its variables take more than [`MAX_DATA_BYTES`](crate::MAX_DATA_BYTES).
    pub fn new(module: &'m Module, target: Target, options: Options) -> Result<Self, Error> {
        module.verify()?;
        Ok(Self { module, data: Data::new(module, target)?, target, options })
    }

    /// The options that it selects with.
    pub fn options(&self) -> Options {
        self.options
    }

    /// Where the code expects the module's variables.
    pub fn data(&self) -> &Data {
        &self.data
    }
}
