//! The stages that take one kernel from IR to machine code.

use gen_ir::FunctionId;
use gen_mir::Code;
use gen_select::{Context, Error, Lowered, Options, Selected};

/// A pass that has just ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pass<'a> {
    /// Its name. Which passes there are, and their order, may change with any release.
    pub name: &'static str,
    /// Its result, if it works on IR.
    pub function: Option<&'a gen_ir::Function>,
    /// Its result, if that is machine IR.
    pub machine: Option<&'a gen_mir::Function>,
}

impl Pass<'_> {
    /// One that has no result to show.
    pub const fn new(name: &'static str) -> Self {
        Self { name, function: None, machine: None }
    }
}

/// Is told of each pass as it ends.
pub type Observer<'a> = &'a mut dyn FnMut(Pass<'_>);

/// The passes' memory, for one thread.
#[derive(Debug)]
pub(crate) struct Pipeline {
    /// The last kernel.
    done: Option<Lowered>,
    selected: Selected,
    machine: gen_mir::Context,
}

impl Pipeline {
    pub(crate) fn new(options: Options) -> Self {
        Self { done: None, selected: Selected::default(), machine: gen_mir::Context::new(options.for_machine_ir()) }
    }

    pub(crate) fn run(
        &mut self,
        context: &Context,
        kernel: FunctionId,
        observe: Observer,
    ) -> Result<(&Selected, Code), Error> {
        let Self { done, selected, machine } = self;
        let mut observe_ir = |name, ir: &gen_ir::Function| observe(Pass { function: Some(ir), ..Pass::new(name) });
        let optimised = match done.take() {
            Some(done) => context.optimise_after(done, kernel, &mut observe_ir)?,
            None => context.optimise(kernel, &mut observe_ir)?,
        };
        let lowered = &*done.insert(context.lower(optimised, &mut observe_ir)?);
        let mut width = context.width(lowered)?;
        observe(Pass::new("analyse"));

        let mut select = |width, selected: &mut Selected| -> Result<(), Error> {
            context.select(lowered, width, selected)?;
            observe(Pass { machine: Some(&selected.function), ..Pass::new("select") });
            Ok(())
        };
        select(width, selected)?;
        while width.can_narrow()
            && let Some(narrower) = width.narrowed(machine.pressure(&mut selected.function)?)
        {
            width = narrower;
            select(width, selected)?;
        }
        for &pass in gen_mir::Pass::ALL {
            machine.run(pass, &mut selected.function)?;
            observe(Pass { machine: Some(&selected.function), ..Pass::new(pass.name()) });
        }
        let code = machine.compile(&mut selected.function)?;
        observe(Pass::new("encode"));
        Ok((selected, code))
    }
}
