//! What is known of the one function that is being translated, and its prologue.

use alloc::vec::Vec;

use gen_builtins::frontend::Val;
use gen_ir::{Block, Fence, Op as Ir, Type};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::Translator;
use super::control::Pending;
use super::loops::Loops;
use super::values::PointerFacts;
use crate::binary::Id;
use crate::error::Result;
use crate::module::Variable;

/// Something of the kernel's that other functions get as a parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Capture {
    /// The address of a module-scope variable.
    Address(Id),
    /// The size of a shader's buffer.
    BufferSize(Id),
}

/// What a function, with those that it calls, asks of its callers.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// Its results may depend on the width of a sub-group.
    pub(super) uses_subgroups: bool,
    /// It has an operation whose result depends on which work-items run it together.
    pub(super) is_convergent: bool,
}

impl Traits {
    /// Adds those of a function that is called.
    pub(super) fn include(&mut self, callee: Self) {
        self.uses_subgroups |= callee.uses_subgroups;
        self.is_convergent |= callee.is_convergent;
    }
}

#[derive(Default)]
pub(super) struct Body<'e> {
    /// Tells its bindings from those of other functions.
    pub(super) scope: u32,
    /// The label of the block being translated.
    pub(super) label: Id,
    /// Blocks that an edge has reached but that are not yet translated.
    pub(super) pending: SmallVec<[Pending; 16]>,
    pub(super) loops: Loops,
    /// The open block in which constants are computed and module-scope variables get their first values. `None` while
    /// it is the current block.
    prologue: Option<Block>,
    /// The block that follows the prologue.
    start: Block,
    /// Whether a constant is being computed.
    pub(super) is_in_constant: bool,
    /// The work-item's own module-scope variables, with their addresses, that wait for their first values.
    pub(super) uninitialized: Vec<(Variable, Val<'e>)>,
    pub(super) clears_local_memory: bool,
    /// In the order of their parameters.
    pub(super) captures: Vec<Capture>,
    captured: HashMap<Capture, Val<'e>>,
    /// The arrays through which vectors are indexed, by their element type and length.
    pub(super) vector_arrays: HashMap<(Type, usize), Val<'e>>,
    /// Its variables that have been moved to constant memory.
    pub(super) tables: HashSet<Id>,
    /// What holds of all that it returns.
    pub(super) result: Option<PointerFacts>,
    pub(super) traits: Traits,
}

impl<'e> Translator<'_, 'e> {
    pub(super) fn open_body(&mut self) {
        self.shared.last_scope += 1;
        let start = self.e.builder().block();
        self.e.builder().switch_to(start);
        self.body = Body { scope: self.shared.last_scope, prologue: Some(Block::ENTRY), start, ..Body::default() };
    }

    /// Runs `emit` at the end of the function's prologue.
    pub(super) fn in_prologue<R>(&mut self, emit: impl FnOnce(&mut Self) -> R) -> R {
        let Some(prologue) = self.body.prologue.take() else { return emit(self) };
        let here = self.e.builder().current();
        self.e.builder().switch_to(prologue);
        let result = emit(self);
        self.body.prologue = Some(self.e.builder().current());
        self.e.builder().switch_to(here);
        result
    }

    /// Ends the prologue, now that all is known that must go there.
    pub(super) fn close_body(&mut self) -> Result<()> {
        self.in_prologue(|this| {
            // A first value may hold the address of a further variable.
            while let Some((variable, address)) = this.body.uninitialized.pop() {
                this.initialize(variable, address)?;
            }
            if this.body.clears_local_memory {
                this.e.effect(Ir::Barrier(Fence::Local));
            }
            this.e.builder().jump(this.body.start);
            Ok(())
        })
    }

    /// Something of the kernel's: the thing itself in the kernel, and a parameter in any other function.
    pub(super) fn captured(&mut self, capture: Capture) -> Result<Val<'e>> {
        if let Some(&value) = self.body.captured.get(&capture) {
            return Ok(value);
        }
        let value = match capture {
            _ if !self.callers.is_empty() => {
                self.body.captures.push(capture);
                self.e.val(|b| b.add_param(if let Capture::Address(_) = capture { Type::Ptr } else { Type::I32 }))
            }
            Capture::Address(variable) => self.kernel_variable(variable)?,
            Capture::BufferSize(variable) => {
                let param = self.interface.resource(variable)?.param;
                self.e.val(|b| b.inst(Ir::BufferSize(param as u32), Type::I32, &[]))
            }
        };
        self.body.captured.insert(capture, value);
        Ok(value)
    }
}
