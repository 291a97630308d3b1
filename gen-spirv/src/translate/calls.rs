//! Functions and calls. Each SPIR-V function becomes an IR function of scalars, which the optimiser inlines.
//!
//! Two things do not fit an IR function's signature as they stand:
//!
//! - A pointer has facts beyond its type, such as its true storage class and the layout of a matrix behind it. A
//!   function is translated once for each set of such facts that it is called with: a [`Variant`].
//! - A shader's buffers and a work-item's module-scope variables belong to the kernel. A function that uses one gets a
//!   further parameter for it: a [`Capture`].
//!
//! So a callee is translated when its first call is met. The caller waits on a stack, and then reads that call again.

use alloc::vec::Vec;
use core::mem;

use gen_builtins::frontend::Val;
use gen_ir::{Builder, FunctionId, Op as Ir, Type};
use smallvec::SmallVec;
use spirv::{Decoration, FunctionParameterAttribute, Op};

use super::Translator;
use super::body::{Body, Capture, Traits};
use super::values::{Bound, Origin, PointerFacts, Span};
use crate::binary::{Id, Instruction};
use crate::error::{Result, malformed, unsupported};
use crate::module::{Line, Module, Pointee};

/// All that decides how a function is translated.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    function: Id,
    /// For each argument, its facts and whether a bounds check comes with it.
    arguments: SmallVec<[(PointerFacts, bool); 8]>,
    is_shader: bool,
    group_size: Option<[u32; 3]>,
    partial_groups: bool,
}

/// A function that has been translated.
#[derive(Clone)]
pub(super) struct Callee {
    id: FunctionId,
    captures: Vec<Capture>,
    result: PointerFacts,
    traits: Traits,
}

/// A function that waits for its callee to be translated.
pub(super) struct Caller<'e> {
    callee: Variant,
    /// Where the call is.
    at: u32,
    pub(super) line: Option<Line>,
    builder: Builder,
    body: Body<'e>,
    /// How many scalars there were.
    scalars: usize,
}

/// Calls `visit` with the type and id of each parameter of a function, and returns its first `OpLabel`.
pub(super) fn parameters<'m>(
    module: &Module<'m>,
    function: Id,
    mut visit: impl FnMut(Id, Id) -> Result<()>,
) -> Result<Instruction<'m>> {
    let mut instruction = module.function(function)?;
    loop {
        instruction = module.binary.instruction(instruction.end())?;
        match instruction.op {
            Op::FunctionParameter => {
                instruction.take().and_then(|[ty, id]| visit(ty, id)).map_err(|error| instruction.blame(error))?;
            }
            Op::Label => return Ok(instruction),
            _ if module.is_debug_information(instruction) => {}
            _ => return Err(unsupported!("a call of `{}`, which the module does not define", module.name(function))),
        }
    }
}

pub(super) fn is_by_value(module: &Module<'_>, parameter: Id) -> bool {
    module.decorations.has_value(parameter, Decoration::FuncParamAttr, FunctionParameterAttribute::ByVal as u32)
}

impl<'m, 'e> Translator<'m, 'e> {
    /// Starts on the kernel's function, and returns where its first instruction is.
    pub(super) fn enter_kernel(&mut self) -> Result<u32> {
        self.open_body();
        let arguments = self.kernel_arguments()?;
        self.enter(self.entry.function, &arguments, false)
    }

    /// Translates a call, or starts on its callee. Returns where the next instruction is.
    pub(super) fn call(&mut self, instruction: Instruction<'m>) -> Result<u32> {
        let ([ty, id, function], operands) = instruction.split()?;
        if self.module.is_overflow_helper(function) {
            let [.., both] = self.map_pair(operands, |[x, y]| Ok([x * y, x.binary(Ir::MulHiU, y).ne(0)]))?;
            return self.define(id, ty, both).map(|()| instruction.end());
        }
        if let Some(op) = self.module.instruction_of(function) {
            return self.systolic_call(op, [ty, id], operands).map(|()| instruction.end());
        }
        if self.active.contains(&function) {
            return Err(unsupported!("recursion: `{}` calls itself", self.module.name(function)));
        }
        let mut arguments = SmallVec::<[Bound; 8]>::new();
        operands.iter().try_for_each(|&operand| self.value(operand).map(|value| arguments.push(value)))?;
        if self.is_wrapper(operands, instruction.end())? {
            return self.enter(function, &arguments, false);
        }
        let variant = self.variant(function, &arguments);
        match self.shared.functions.get(&variant).cloned() {
            Some(callee) => self.emit_call(ty, id, &callee, &arguments).map(|()| instruction.end()),
            None => self.start_callee(variant, instruction.at, ty, &mut arguments),
        }
    }

    /// Whether a call only hands on the kernel's parameters and is its last act. The callee is then the kernel's body.
    fn is_wrapper(&self, operands: &[Id], next: u32) -> Result<bool> {
        Ok(self.active.len() == 1
            && self.body.pending.is_empty()
            && self.interface.parameter_ids().eq(operands.iter().copied())
            && self.module.binary.instruction(next)?.op == Op::Return)
    }

    fn variant(&self, function: Id, arguments: &[Bound]) -> Variant {
        let facts = |Bound { origin, .. }: &Bound| {
            // Which variable a pointer leads into matters only for a buffer, whose length may be needed.
            let variable = if self.interface.has_resource(origin.facts.variable) { origin.facts.variable } else { 0 };
            (PointerFacts { variable, ..origin.facts }, origin.in_bounds.len() > 0)
        };
        let crate::module::EntryPoint { is_shader, group_size, partial_groups, .. } = *self.entry;
        Variant { function, arguments: arguments.iter().map(facts).collect(), is_shader, group_size, partial_groups }
    }

    fn emit_call(&mut self, ty: Id, id: Id, callee: &Callee, arguments: &[Bound]) -> Result<()> {
        let scalars = arguments.iter().flat_map(|it| it.span.range().chain(it.origin.in_bounds.range()));
        let mut args: SmallVec<[_; 32]> = scalars.map(|index| self.scalars[index].value).collect();
        for &capture in &callee.captures {
            args.push(self.captured(capture)?.value);
        }
        self.charge(args.len())?;
        let results = self.scalar_types(ty)?;
        let fits = |function: &gen_ir::Function| {
            *function.results() == *results && args.iter().map(|arg| arg.ty()).eq(function.params().iter().copied())
        };
        if !self.shared.output.function(callee.id).is_some_and(fits) {
            return Err(malformed!("two calls of a function differ in their types"));
        }
        let (emitter, values) = (self.e, self.e.builder().call(callee.id, &args, &results));
        let span = self.push(values.into_iter().map(|value| Val { emitter, value }));
        self.body.traits.include(callee.traits);
        if callee.traits.is_convergent {
            self.stay_in_loops()?;
        }
        self.bind(id, Bound { ty, span, origin: callee.result.into() })
    }

    fn scalar_types(&mut self, ty: Id) -> Result<SmallVec<[Type; 16]>> {
        let mut types = SmallVec::new();
        self.for_leaves(Pointee::plain(ty), |_, _, leaf| types.push(leaf.ty)).map(|()| types)
    }

    /// Sets the current function aside, and returns where the callee's first instruction is.
    fn start_callee(&mut self, callee: Variant, at: u32, result_type: Id, arguments: &mut [Bound]) -> Result<u32> {
        let (function, results) = (callee.function, self.scalar_types(result_type)?);
        let builder = self.shared.ir.function(&self.module.name(function), &[], &results);
        let (e, scalars) = (self.e, self.scalars.len());
        let (builder, body) = (mem::replace(&mut *e.builder(), builder), mem::take(&mut self.body));
        for (argument, &(facts, _)) in arguments.iter_mut().zip(&callee.arguments) {
            let [span, in_bounds] = [argument.span, argument.origin.in_bounds].map(|given| {
                self.generate(given.len(), |scalars, n| e.val(|b| b.add_param(scalars[given.range()][n].ty())))
            });
            *argument = Bound { ty: argument.ty, span, origin: Origin { facts, in_bounds } };
        }
        self.callers.push(Caller { callee, at, line: self.line.take(), builder, body, scalars });
        self.open_body();
        self.enter(function, arguments, true)
    }

    /// Binds the parameters of `function`, and returns where its first instruction is.
    fn enter(&mut self, function: Id, arguments: &[Bound], copy_by_value: bool) -> Result<u32> {
        self.active.insert(function);
        self.module.decorations.check(function)?;
        let mut arguments = arguments.iter().copied();
        let label = parameters(self.module, function, |ty, id| {
            let mut bound = arguments.next().ok_or_else(|| malformed!("an argument is missing"))?;
            self.module.decorations.check(id)?;
            bound.origin.facts.is_volatile |= self.module.has_volatile && self.module.decorations.is_volatile(id);
            if copy_by_value && is_by_value(self.module, id) {
                bound = self.private_copy(Bound { ty, ..bound })?;
            }
            self.bind(id, Bound { ty, ..bound })
        })?;
        if arguments.next().is_some() {
            return Err(malformed!("a call has too many arguments"));
        }
        self.enter_first_block(label.take::<1>()?[0]).map(|()| label.end())
    }

    /// Ends a block by returning `result`, if there is one.
    pub(super) fn return_with(&mut self, result: Option<Id>) -> Result<()> {
        let result = result.filter(|_| !self.callers.is_empty()).map(|id| self.value(id)).transpose()?;
        let facts = result.map_or_else(PointerFacts::default, |bound| bound.origin.facts);
        let agrees = self.body.result.is_none_or(|earlier| earlier == facts);
        self.body.result = Some(if agrees { facts } else { PointerFacts::default() });
        let scalars = &self.scalars[result.map_or(Span::EMPTY, |bound| bound.span).range()];
        self.e.builder().ret(&scalars.iter().map(|scalar| scalar.value).collect::<SmallVec<[_; 16]>>());
        self.charge(scalars.len())
    }

    /// Ends the current function. Returns where its call is, or `None` at the kernel's end.
    pub(super) fn leave(&mut self) -> Result<Option<u32>> {
        self.close_body()?;
        let Some(caller) = self.callers.pop() else { return Ok(None) };
        let (builder, body) =
            (mem::replace(&mut *self.e.builder(), caller.builder), mem::replace(&mut self.body, caller.body));
        let function = self.shared.ir.finish(builder).map_err(|error| malformed!("{}", error.message()))?;
        let id = self.shared.output.add_function(function);
        self.active.remove(&caller.callee.function);
        let callee =
            Callee { id, captures: body.captures, result: body.result.unwrap_or_default(), traits: body.traits };
        self.shared.functions.insert(caller.callee, callee);
        self.shared.steps += self.scalars.drain(caller.scalars..).len();
        self.line = caller.line;
        Ok(Some(caller.at))
    }
}
