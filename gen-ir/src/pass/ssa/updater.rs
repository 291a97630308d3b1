//! Restoring SSA form after a pass has copied definitions and moved edges.

use cranelift_entity::packed_option::PackedOption;

use super::construct::{Renamer, Var, Variables};
use crate::analysis::{Cfg, Groups, Loop};
use crate::arena::{Arena, Table};
use crate::{Block, Function, Id, Incoming, Terminator};

/// Lets a pass give values further definitions, and lead edges to copies of their targets.
///
/// Until [`SsaUpdater::finish`], operands go on naming the original values, and phis the original predecessors. All
/// values are then repaired together, in time that follows the size of the function and the number of new phis.
pub(crate) struct SsaUpdater<'a> {
    variables: Variables<'a>,
    /// The variable that an instruction defines, if its value has several definitions.
    var_of: Table<'a, Id, PackedOption<Var>>,
    /// The block that each copy was made from.
    original: Table<'a, Block, PackedOption<Block>>,
}

impl<'a> SsaUpdater<'a> {
    pub(crate) fn new(arena: &'a Arena) -> Self {
        let (var_of, original) = (arena.table(0, None.into()), arena.table(0, None.into()));
        Self { variables: Variables::new(arena), var_of, original }
    }

    /// Makes `new` another definition of `value`. A use will read whichever ran last.
    pub(crate) fn add_definition(&mut self, function: &Function, value: Id, new: Id) {
        let var = self.var_of[value].expand().unwrap_or_else(|| self.variables.declare(function[value].ty));
        self.var_of[new] = var.into();
        self.var_of[value] = var.into();
    }

    /// Appends to `block` a copy of the instruction `id`, as another definition of its value.
    pub(crate) fn copy_inst(&mut self, function: &mut Function, id: Id, block: Block) {
        let copy = function.append(block, function[id]);
        if let Some(&zeros) = function.zeros.get(id) {
            function.add_known_zeros(copy, zeros);
        }
        self.add_definition(function, id, copy);
    }

    /// A copy of `block` that no edge leads to yet. Phis take from it what they take from `block`.
    pub(crate) fn copy_block(&mut self, function: &mut Function, block: Block) -> Block {
        let copy = function.add_block();
        for n in 0..function.insts(block).len() {
            self.copy_inst(function, function.insts(block)[n], copy);
        }
        function.blocks[copy].terminator = *function.terminator(block);
        self.stand_in(copy, block);
        copy
    }

    /// Says that phis take from the block `new` what they take from `original`.
    pub(crate) fn stand_in(&mut self, new: Block, original: Block) {
        self.original[new] = original.into();
    }

    /// A copy of a loop, with the same exits, that no edge leads to yet. Gives the copy of each of its blocks.
    pub(crate) fn copy_loop<'c>(
        &mut self,
        function: &mut Function,
        cfg: &'c Cfg,
        which: &'c Loop,
    ) -> impl Fn(Block) -> Block + use<'c> {
        let first = function.blocks.len();
        let copy_of = move |block| Block((first + cfg.position(block) - which.span().start) as u32);
        for &block in cfg.blocks_of(which) {
            let copy = self.copy_block(function, block);
            function.blocks[copy].unroll = function.unroll_hint(block);
            let successors = function.blocks[copy].terminator.successors_mut();
            successors.iter_mut().filter(|to| cfg.is_in(**to, which)).for_each(|to| *to = copy_of(*to));
        }
        copy_of
    }

    /// Restores SSA form. `cfg` is the function's control flow as it now is.
    pub(crate) fn finish(mut self, function: &mut Function, cfg: &Cfg) {
        for block in function.blocks().filter(|&block| !cfg.is_reachable(block)) {
            let data = &mut function.blocks[block];
            data.insts.clear();
            (data.unroll, data.terminator) = (None, Terminator::Unreachable);
        }
        let phi_uses = self.match_phis_to_edges(function, cfg);
        let involved = self.note_definitions_and_uses(function, cfg, &phi_uses);
        self.rename(function, cfg, &involved, &phi_uses);
    }

    /// Gives each phi one operand for each predecessor that it now has. A phi uses an operand at the end of that
    /// predecessor, so the result lists for each block the variables used there, with their places in
    /// [`Function::incoming`].
    fn match_phis_to_edges(&self, function: &mut Function, cfg: &Cfg) -> Groups<'a, Block, (Var, usize)> {
        let arena = self.variables.arena;
        // For each block, the last phi that named it, and that operand.
        let mut named = arena.block_table(function, (PackedOption::<Id>::default(), Id::default()));
        let mut uses = arena.vec(function.incoming.len());
        for &block in cfg.order() {
            for n in 0..function.phis(block).len() {
                let phi = function.insts(block)[n];
                function.incoming(phi).iter().for_each(|old| named[old.from] = (phi.into(), old.value));
                let operand = |&from: &Block| {
                    let original = self.original[from].expand().filter(|_| named[from].0 != phi.into());
                    Incoming { from, value: named[original.unwrap_or(from)].1 }
                };
                let first = function.incoming.len();
                function.set_incoming(phi, cfg.preds(block).iter().map(operand));
                for (place, new) in (first..).zip(function.incoming(phi)) {
                    uses.extend(self.var_of[new.value].map(|var| (new.from, (var, place))));
                }
            }
        }
        Groups::new(arena, cfg.block_count(), uses.iter().copied())
    }

    /// Gives the instructions of each block that use or define a variable.
    fn note_definitions_and_uses(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        phi_uses: &Groups<Block, (Var, usize)>,
    ) -> Groups<'a, Block, Id> {
        let Self { variables, var_of, .. } = self;
        let arena = variables.arena;
        let mut involved = arena.vec(function.insts.len() / 2);
        for &block in cfg.order() {
            let note_uses = |variables: &mut Variables, operands: &[Id]| {
                let used = operands.iter().filter_map(|&operand| var_of[operand].expand());
                used.map(|var| variables.note_use(var, block)).count() > 0
            };
            for &id in function.insts(block) {
                // A phi's operands are used at the ends of its predecessors.
                let (uses, defined) = (note_uses(variables, function.operands(id)), var_of[id].expand());
                defined.into_iter().for_each(|var| variables.note_definition(var, block));
                if uses || defined.is_some() {
                    involved.push((block, id));
                }
            }
            note_uses(variables, function.terminator_operands(block));
            phi_uses[block].iter().for_each(|&(var, _)| variables.note_use(var, block));
        }
        Groups::new(arena, cfg.block_count(), involved.iter().copied())
    }

    fn rename(
        self,
        function: &mut Function,
        cfg: &Cfg,
        involved: &Groups<Block, Id>,
        phi_uses: &Groups<Block, (Var, usize)>,
    ) {
        let arena = self.variables.arena;
        let mut renamer = self.variables.place_phis(function, cfg);
        let (mut operands, mut phis) = (arena.vec(0), arena.vec(0));
        let reaching = |renamer: &mut Renamer<'_>, function: &mut Function, id: Id| {
            self.var_of[id].expand().map_or(id, |var| renamer.value(function, var))
        };
        for &block in cfg.dominator_preorder(arena) {
            phis.extend(renamer.enter(block));
            for &id in &involved[block] {
                if function[id].op.list().is_some() {
                    operands.extend(function.operands(id));
                    operands.iter_mut().for_each(|operand| *operand = reaching(&mut renamer, function, *operand));
                    let mut renamed = operands.drain(..);
                    function.map_operands(id, |old| renamed.next().unwrap_or(old));
                }
                for n in 0..function[id].args().len() {
                    function.insts[id].args[n] = reaching(&mut renamer, function, function[id].args[n]);
                }
                if let Some(var) = self.var_of[id].expand() {
                    renamer.define(var, id);
                }
            }
            if function.terminator_operands(block).iter().any(|&operand| self.var_of[operand].is_some()) {
                operands.extend(function.terminator_operands(block));
                operands.iter_mut().for_each(|operand| *operand = reaching(&mut renamer, function, *operand));
                let mut renamed = operands.drain(..);
                function.map_terminator(block, |old| renamed.next().unwrap_or(old));
            }
            for &(var, place) in &phi_uses[block] {
                function.incoming[place].value = renamer.value(function, var);
            }
            renamer.leave(function, block);
            if !phis.is_empty() {
                function.blocks[block].insts.splice(..0, phis.drain(..));
            }
        }
    }
}
