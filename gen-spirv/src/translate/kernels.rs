//! A module's kernels, one after the other.

use alloc::vec::Vec;

use gen_ir::BuilderContext;
use smallvec::SmallVec;

use super::shared::Shared;
use crate::error::{Error, Result, malformed};
use crate::module::{EntryPoint, Module};

impl<'m> Shared<'m> {
    fn add_kernel(&mut self, module: &'m Module<'m>, entry: &'m EntryPoint) -> Result<gen_ir::FunctionId> {
        self.new_globals.clear();
        let function = super::kernel(module, entry, self).map_err(|error| {
            // Their data may be unfinished, so the next kernel that uses them, or a function that does, must start anew.
            self.new_globals.iter().for_each(|id| _ = self.globals.remove(id));
            self.functions.clear();
            error.in_kernel(&entry.name)
        })?;
        Ok(self.output.add_function(function))
    }
}

fn invalid(fault: &gen_ir::Error, entry: &EntryPoint) -> Error {
    malformed!("{}", fault.message()).in_kernel(&entry.name)
}

fn kernels<'m>(
    module: &'m Module<'m>,
    entries: impl IntoIterator<Item = &'m EntryPoint>,
    ir: &'m mut BuilderContext,
) -> Result<gen_ir::Module> {
    let mut shared = Shared::new(module, ir);
    let added = entries.into_iter().map(|entry| Ok((entry, shared.add_kernel(module, entry)?)));
    let added = added.collect::<Result<SmallVec<[_; 8]>>>()?;
    let Err(fault) = shared.ir.verify(&shared.output) else { return Ok(shared.output) };
    let faults = faults(&shared.output);
    let of_kernel = added.into_iter().find_map(|(entry, id)| Some(invalid(faults[id.index()].as_ref()?, entry)));
    Err(of_kernel.unwrap_or_else(|| malformed!("{}", fault.message()).in_kernel(fault.function())))
}

/// For each function, the first rule of the IR that it or a callee breaks. Callees come before their callers.
fn faults(module: &gen_ir::Module) -> Vec<Option<gen_ir::Error>> {
    let mut faults: Vec<Option<gen_ir::Error>> = Vec::new();
    for (_, function) in module.functions() {
        let of_callee = |id| match function[id].op() {
            gen_ir::Op::Call(callee, _) => faults[callee.index()].clone(),
            _ => None,
        };
        faults.push(function.verify().err().or_else(|| function.ids().find_map(of_callee)));
    }
    faults
}

/// Every kernel, or the first one's refusal.
pub(crate) fn all_kernels(module: &Module<'_>, ir: &mut BuilderContext) -> Result<gen_ir::Module> {
    kernels(module, &module.entry_points, ir)
}

/// The kernels that can be translated, and the others' refusals.
pub(crate) fn each_kernel(module: &Module<'_>, ir: &mut BuilderContext) -> Result<(gen_ir::Module, Vec<Error>)> {
    let mut shared = Shared::new(module, ir);
    let outcomes: SmallVec<[_; 8]> = module.entry_points.iter().map(|entry| shared.add_kernel(module, entry)).collect();
    if outcomes.iter().all(Result::is_ok) && shared.ir.verify(&shared.output).is_ok() {
        return Ok((shared.output, Vec::new()));
    }
    let (mut accepted, mut refused, faults) = (Vec::new(), Vec::new(), faults(&shared.output));
    for (entry, outcome) in module.entry_points.iter().zip(outcomes) {
        let verify =
            |id: gen_ir::FunctionId| faults[id.index()].as_ref().map_or(Ok(()), |fault| Err(invalid(fault, entry)));
        match outcome.and_then(verify) {
            Ok(()) => accepted.push(entry),
            Err(error) => refused.push(error),
        }
    }
    // A second pass leaves out the variables and functions that only refused kernels use.
    drop(shared);
    Ok((kernels(module, accepted, ir)?, refused))
}
