//! What the translations of a module's kernels share.

use alloc::vec::Vec;

use gen_ir::{BuilderContext, GlobalId};
use hashbrown::{HashMap, HashSet};

use super::calls::{Callee, Variant};
use super::values::Bindings;
use crate::binary::Id;
use crate::module::{LeafWalk, Line, Module};

pub(super) struct Shared<'m> {
    pub(super) ir: &'m mut BuilderContext,
    pub(super) output: gen_ir::Module,
    /// The variables that some kernel has used.
    pub(super) globals: HashMap<Id, GlobalId>,
    /// Those among them that the current kernel was the first to use.
    pub(super) new_globals: Vec<Id>,
    /// The `Private` variables that are constant tables, once a kernel has asked.
    pub(super) unwritten: Option<HashSet<Id>>,
    /// The functions that some kernel has called.
    pub(super) functions: HashMap<Variant, Callee>,
    pub(super) bindings: Bindings<'m>,
    /// The numbers that lines have in the output.
    lines: HashMap<Line, Option<gen_ir::Line>>,
    /// Counts the functions translated, so that a binding made by an earlier one is known to be stale.
    pub(super) last_scope: u32,
    pub(super) walk: LeafWalk,
    /// The work so far, apart from the current kernel's scalars.
    pub(super) steps: usize,
}

impl<'m> Shared<'m> {
    pub(super) fn new(module: &Module<'m>, ir: &'m mut BuilderContext) -> Self {
        Self {
            ir,
            output: gen_ir::Module::new(),
            globals: HashMap::new(),
            new_globals: Vec::new(),
            unwritten: None,
            functions: HashMap::new(),
            bindings: Bindings::new(module.binary.id_bound(), module.arena),
            lines: HashMap::new(),
            last_scope: 0,
            walk: LeafWalk::default(),
            steps: 0,
        }
    }

    pub(super) fn line_number(&mut self, module: &Module<'_>, line: Line) -> Option<gen_ir::Line> {
        *self.lines.entry(line).or_insert_with(|| self.output.add_line(module.source_position(Some(line))?))
    }
}
