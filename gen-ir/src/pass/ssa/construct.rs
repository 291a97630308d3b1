//! Placing phis, and renaming.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, entity_impl};

use crate::analysis::{Cfg, Groups};
use crate::arena::{Arena, ArenaVec, Table};
use crate::{Block, Function, Id, Incoming, List, Op, Type};

/// A variable. They are numbered in the order of [`Variables::declare`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Var(u32);
entity_impl!(Var);

struct VarData {
    ty: Type,
    last_defined_in: PackedOption<Block>,
    /// Whether some block uses it before defining it.
    is_live_in: bool,
}

/// The first step: where variables are defined and used. Each block's must be noted together, in their order.
pub(crate) struct Variables<'a> {
    pub(super) arena: &'a Arena,
    all: ArenaVec<'a, VarData>,
    definitions: ArenaVec<'a, (Var, Block)>,
}

impl<'a> Variables<'a> {
    pub(crate) fn new(arena: &'a Arena) -> Self {
        Self { arena, all: arena.vec(32), definitions: arena.vec(64) }
    }

    pub(crate) fn declare(&mut self, ty: Type) -> Var {
        self.all.push(VarData { ty, last_defined_in: None.into(), is_live_in: false });
        Var::new(self.all.len() - 1)
    }

    pub(crate) fn note_definition(&mut self, var: Var, block: Block) {
        if core::mem::replace(&mut self.all[var.index()].last_defined_in, block.into()) != block.into() {
            self.definitions.push((var, block));
        }
    }

    pub(crate) fn note_use(&mut self, var: Var, block: Block) {
        let data = &mut self.all[var.index()];
        data.is_live_in |= data.last_defined_in != block.into();
    }

    /// Makes the phis, which stand in no block until the renamer hands them out.
    pub(crate) fn place_phis(self, function: &mut Function, cfg: &'a Cfg) -> Renamer<'a> {
        let arena = self.arena;
        let live = self.definitions.iter().filter(|&&(var, _)| self.all[var.index()].is_live_in);
        let definitions = Groups::new(arena, self.all.len(), live.copied());
        let frontiers = dominance_frontiers(cfg, arena);
        let mut last_phi = arena.block_table(function, PackedOption::<Var>::default());
        let (mut phis, mut work) = (arena.vec(self.definitions.len()), arena.vec::<Block>(16));
        for (var, data) in (0..).map(Var::new).zip(&self.all) {
            work.extend(&definitions[var]);
            while let Some(block) = work.pop() {
                for &join in &frontiers[block] {
                    if core::mem::replace(&mut last_phi[join], var.into()) != var.into() {
                        let phi = function.make(Op::Phi(List::default()), data.ty, &[]);
                        function.set_incoming(phi, cfg.preds(join).iter().map(|&from| Incoming { from, value: phi }));
                        phis.push((join, (var, phi)));
                        work.push(join);
                    }
                }
            }
        }
        Renamer {
            cfg,
            phis: Groups::new(arena, cfg.block_count(), phis.iter().copied()),
            filled: arena.block_table(function, 0),
            reaching: arena.table(self.all.len(), None.into()),
            variables: self.all,
            shadowed: arena.vec(self.definitions.len()),
            scopes: arena.vec(cfg.block_count()),
        }
    }
}

/// By the method of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
fn dominance_frontiers<'a>(cfg: &Cfg, arena: &'a Arena) -> Groups<'a, Block, Block> {
    let mut last_join = arena.table(cfg.block_count(), PackedOption::<Block>::default());
    let mut pairs = arena.vec(2 * cfg.block_count());
    for &join in cfg.order().iter().filter(|&&block| cfg.preds(block).len() > 1) {
        for &(mut runner) in cfg.preds(join) {
            while runner != cfg.idom(join) && core::mem::replace(&mut last_join[runner], join.into()) != join.into() {
                pairs.push((runner, join));
                runner = cfg.idom(runner);
            }
        }
    }
    Groups::new(arena, cfg.block_count(), pairs.iter().copied())
}

/// The second step: the definition that reaches each point. Blocks must be visited in [`Cfg::dominator_preorder`].
pub(crate) struct Renamer<'a> {
    cfg: &'a Cfg,
    variables: ArenaVec<'a, VarData>,
    /// The new phis of each block, and how many operands each of them has so far.
    phis: Groups<'a, Block, (Var, Id)>,
    filled: Table<'a, Block, u32>,
    reaching: Table<'a, Var, PackedOption<Id>>,
    /// The definitions that later ones hide.
    shadowed: ArenaVec<'a, (Var, PackedOption<Id>)>,
    /// The dominators of the current block, each with the length that `shadowed` had at its start.
    scopes: ArenaVec<'a, (Block, usize)>,
}

impl Renamer<'_> {
    /// Starts on `block`. Gives its new phis, which the caller must put at its top.
    pub(crate) fn enter(&mut self, block: Block) -> impl Iterator<Item = Id> {
        while let Some((_, len)) = self.scopes.pop_if(|&mut (outer, _)| !self.cfg.dominates(outer, block)) {
            self.shadowed.drain(len..).rev().for_each(|(var, value)| self.reaching[var] = value);
        }
        self.scopes.push((block, self.shadowed.len()));
        for n in 0..self.phis[block].len() {
            let (var, phi) = self.phis[block][n];
            self.define(var, phi);
        }
        self.phis[block].iter().map(|&(_, phi)| phi)
    }

    pub(crate) fn define(&mut self, var: Var, value: Id) {
        self.shadowed.push((var, core::mem::replace(&mut self.reaching[var], value.into())));
    }

    /// The value of `var` here: `undef` if no definition reaches.
    pub(crate) fn value(&mut self, function: &mut Function, var: Var) -> Id {
        let value = self.reaching[var].expand();
        let value = value.unwrap_or_else(|| function.make(Op::Undef, self.variables[var.index()].ty, &[]));
        self.reaching[var] = value.into();
        value
    }

    /// Ends `block`: gives the new phis of its successors their operands.
    pub(crate) fn leave(&mut self, function: &mut Function, block: Block) {
        for &to in { *function.terminator(block) }.successors() {
            for n in 0..self.phis[to].len() {
                let (var, phi) = self.phis[to][n];
                let Op::Phi(operands) = function[phi].op else { continue };
                let value = self.value(function, var);
                function.incoming[(operands.start + self.filled[to]) as usize] = Incoming { from: block, value };
            }
            self.filled[to] += 1;
        }
    }
}
