//! From a tree to IR: a block as a function of its own.

use gen_ir::{Builder, Type, Value};

use super::Lowering;
use super::loops::Carried;
use crate::images::SAMPLER;
use crate::signature::COMMON_PARAMS;
use crate::tree::Stmt;

impl Lowering<'_> {
    /// The callee's first parameters are the kernel's. Then come the memories, the loop's state and the variables.
    pub(super) fn call(&mut self, block: &[Stmt]) {
        let (values, kernel_params) =
            (self.current_values(), self.program.images.map_or(COMMON_PARAMS, |_| SAMPLER + 1));
        let mut args: Vec<Value> = (0..kernel_params).map(|index| self.b.param(index)).collect();
        args.extend(self.bases.iter().map(|&(_, base)| base));
        args.extend(self.carried.into_iter().flat_map(Carried::values));
        args.extend(&values);
        let types = |values: &[Value]| values.iter().map(|value| value.ty()).collect::<Vec<Type>>();

        let id = self.module.declare_function();
        let mut b = Builder::function(id.to_string(), &types(&args), &types(&values));
        let mut params = (kernel_params..args.len()).map(|index| b.param(index)).collect::<Vec<_>>().into_iter();
        let mut next = || params.next().expect("there is a parameter for each argument");
        let mut callee = Lowering {
            program: self.program,
            module: std::mem::take(&mut self.module),
            bases: self.bases.iter().map(|&(memory, _)| (memory, next())).collect(),
            carried: self.carried.map(|_| Carried::from_values(std::array::from_fn(|_| next()))),
            variables: self.variables.iter().map(|variable| variable.map(|_| b.variable(next()))).collect(),
            b,
            exits: Vec::new(),
            is_callee: true,
        };
        callee.block(block);
        callee.leave();
        self.module = callee.module;
        self.module.define_function(id, callee.b.finish().expect("the generator makes well-typed trees"));

        let results = self.b.call(id, &args, &types(&values));
        self.variables.iter().flatten().zip(results).for_each(|(&variable, value)| self.b.set(variable, value));
    }

    /// Returns from the kernel or the callee.
    pub(super) fn leave(&mut self) {
        let results = if self.is_callee { self.current_values() } else { Vec::new() };
        self.b.ret(&results);
    }

    fn current_values(&mut self) -> Vec<Value> {
        self.variables.iter().flatten().map(|&variable| self.b.get(variable)).collect()
    }
}
