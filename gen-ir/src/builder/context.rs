//! Building module after module in the same memory.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{Builder, Lists};
use crate::{Error, Function, Kernel, Module, Type, rules};

/// Keeps the memory of builders, of the verifier and of modules that are no longer needed, for a front end that makes
/// many modules.
///
/// ```
/// use gen_ir::{BuilderContext, Module, Type};
///
/// let mut context = BuilderContext::default();
/// for number in 0..3 {
///     let mut b = context.function("constant", &[], &[Type::I32]);
///     let value = b.constant(Type::I32, number);
///     b.ret(&[value]);
///
///     let mut module = Module::new();
///     module.add_function(context.finish(b)?);
///     context.verify(&module)?;
///     assert!(module.to_string().contains(&format!("return {number}")));
///     context.recycle(module);
/// }
/// # Ok::<(), gen_ir::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct BuilderContext {
    /// Both are cleared.
    functions: Vec<Function>,
    lists: Vec<Lists>,
    verifier: rules::Memory,
}

impl BuilderContext {
    /// As [`Builder::function`].
    pub fn function(&mut self, name: &str, params: &[Type], results: &[Type]) -> Builder {
        let mut builder = self.start(name);
        builder.function.results.extend(results);
        params.iter().for_each(|&ty| _ = builder.add_param(ty));
        builder
    }

    /// As [`Builder::kernel`].
    pub fn kernel(&mut self, name: &str, kernel: Kernel) -> Builder {
        let mut builder = self.start(name);
        kernel.params.iter().for_each(|param| _ = builder.add_param(param.ty()));
        builder.function.kernel = Some(Arc::new(kernel));
        builder
    }

    fn start(&mut self, name: &str) -> Builder {
        Builder::start(name, self.functions.pop().unwrap_or_else(Function::empty), self.lists.pop().unwrap_or_default())
    }

    /// As [`Builder::finish`].
    ///
    /// # Errors
    /// The builder's first mistake.
    pub fn finish(&mut self, mut builder: Builder) -> Result<Function, Error> {
        builder.complete()?;
        builder.lists.clear();
        self.lists.push(builder.lists);
        Ok(builder.function)
    }

    /// As [`Module::verify`].
    ///
    /// # Errors
    /// The first rule broken.
    pub fn verify(&mut self, module: &Module) -> Result<(), Error> {
        module.verify_in(&mut self.verifier)
    }

    /// Takes the memory of a module's functions for the next ones, in place of what is left of an earlier module's.
    pub fn recycle(&mut self, module: Module) {
        self.functions.clear();
        // A function is finished after those that it calls, but started before them.
        self.functions.extend(module.functions.into_iter().map(|(_, function)| function));
        self.functions.iter_mut().for_each(Function::clear);
    }
}
