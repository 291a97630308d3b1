//! Placing phis, and renaming.

use alloc::vec::Vec;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::analysis::{Cfg, Groups};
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
pub(crate) struct Variables {
    all: PrimaryMap<Var, VarData>,
    definitions: Vec<(Var, Block)>,
}

impl Default for Variables {
    /// With room for as many as most functions need.
    fn default() -> Self {
        Self { all: PrimaryMap::with_capacity(32), definitions: Vec::with_capacity(64) }
    }
}

impl Variables {
    pub(crate) fn declare(&mut self, ty: Type) -> Var {
        self.all.push(VarData { ty, last_defined_in: None.into(), is_live_in: false })
    }

    pub(crate) fn note_definition(&mut self, var: Var, block: Block) {
        if core::mem::replace(&mut self.all[var].last_defined_in, block.into()) != block.into() {
            self.definitions.push((var, block));
        }
    }

    pub(crate) fn note_use(&mut self, var: Var, block: Block) {
        let data = &mut self.all[var];
        data.is_live_in |= data.last_defined_in != block.into();
    }

    /// Makes the phis, which stand in no block until the renamer hands them out.
    pub(crate) fn place_phis<'a>(self, function: &mut Function, cfg: &'a Cfg) -> Renamer<'a> {
        let live = self.definitions.iter().filter(|&&(var, _)| self.all[var].is_live_in);
        let definitions = Groups::new(self.all.len(), live.copied());
        let frontiers = dominance_frontiers(cfg);
        let mut last_phi = function.block_table(PackedOption::<Var>::default());
        let (mut phis, mut work) = (Vec::with_capacity(self.definitions.len()), Vec::<Block>::with_capacity(16));
        for (var, data) in self.all.iter() {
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
            phis: Groups::new(cfg.block_count(), phis.iter().copied()),
            filled: function.block_table(0),
            reaching: self.all.keys().map(|_| None.into()).collect(),
            variables: self.all,
            shadowed: Vec::with_capacity(self.definitions.len()),
            scopes: Vec::with_capacity(cfg.block_count()),
        }
    }
}

/// By the method of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
fn dominance_frontiers(cfg: &Cfg) -> Groups<Block, Block> {
    let mut last_join = SecondaryMap::<Block, PackedOption<Block>>::new();
    last_join.resize(cfg.block_count());
    let mut pairs = Vec::with_capacity(2 * cfg.block_count());
    for &join in cfg.order().iter().filter(|&&block| cfg.preds(block).len() > 1) {
        for &(mut runner) in cfg.preds(join) {
            while runner != cfg.idom(join) && core::mem::replace(&mut last_join[runner], join.into()) != join.into() {
                pairs.push((runner, join));
                runner = cfg.idom(runner);
            }
        }
    }
    Groups::new(cfg.block_count(), pairs.iter().copied())
}

/// The second step: the definition that reaches each point. Blocks must be visited in [`Cfg::dominator_preorder`].
pub(crate) struct Renamer<'a> {
    cfg: &'a Cfg,
    variables: PrimaryMap<Var, VarData>,
    /// The new phis of each block, and how many operands each of them has so far.
    phis: Groups<Block, (Var, Id)>,
    filled: SecondaryMap<Block, u32>,
    reaching: PrimaryMap<Var, PackedOption<Id>>,
    /// The definitions that later ones hide.
    shadowed: Vec<(Var, PackedOption<Id>)>,
    /// The dominators of the current block, each with the length that `shadowed` had at its start.
    scopes: Vec<(Block, usize)>,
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
        let value = value.unwrap_or_else(|| function.make(Op::Undef, self.variables[var].ty, &[]));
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
