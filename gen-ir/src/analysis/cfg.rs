//! Block order, predecessors and dominators.

use alloc::vec::Vec;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::groups::Groups;
use super::loops::{Loop, LoopForest};
use crate::{Block, Function};

/// The position of an unreachable block. It lies in no loop's span, so [`Cfg::is_in`] needs no test for it.
const UNREACHED: u32 = u32::MAX;

/// The numbers that a block and those it dominates have in a preorder of the dominator tree. Its own is `start`.
#[derive(Clone, Copy, Debug)]
struct Subtree {
    start: u32,
    end: u32,
}

impl Subtree {
    /// That of an unreachable block, which is in no other and holds none.
    const EMPTY: Self = Self { start: u32::MAX, end: 0 };
}

/// The control flow of a function, as far as its entry reaches.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    position: SecondaryMap<Block, u32>,
    preds: Groups<Block, Block>,
    idom: SecondaryMap<Block, PackedOption<Block>>,
    subtree: SecondaryMap<Block, Subtree>,
    reducible: bool,
    forest: LoopForest,
}

impl Cfg {
    /// Analyses a function.
    pub fn new(function: &Function) -> Self {
        let order = reverse_postorder(function);
        let edges =
            order.iter().flat_map(|&from| function.terminator(from).successors().iter().map(move |&to| (to, from)));
        let mut cfg = Self {
            preds: Groups::new(function.blocks.len(), edges),
            order,
            position: function.block_table(UNREACHED),
            idom: function.block_table(None.into()),
            subtree: function.block_table(Subtree::EMPTY),
            reducible: true,
            forest: LoopForest::default(),
        };
        cfg.number();
        // One sweep is exact unless some cycle has two entries.
        cfg.sweep_dominators(function);
        cfg.number_dominator_tree(function);
        let enters_at_header = |&block: &Block| {
            cfg.preds(block).iter().all(|&from| cfg.position(from) < cfg.position(block) || cfg.dominates(block, from))
        };
        cfg.reducible = cfg.order.iter().all(enters_at_header);
        if !cfg.reducible {
            while cfg.sweep_dominators(function) {}
            cfg.number_dominator_tree(function);
        }
        if cfg.reducible {
            cfg.find_loops();
        }
        cfg
    }

    /// As [`Cfg::new`], but an irreducible function keeps those of its loops that have one entry.
    pub(crate) fn with_natural_loops(function: &Function) -> Self {
        let mut cfg = Self::new(function);
        if !cfg.reducible {
            cfg.find_loops();
        }
        cfg
    }

    fn find_loops(&mut self) {
        self.forest = LoopForest::new(&self.order, &self.preds, |a, b| self.dominates(a, b));
        if !self.loops().is_empty() {
            self.order = self.forest.gather(&self.order);
            self.number();
        }
    }

    fn number(&mut self) {
        for (position, &block) in (0..).zip(&self.order) {
            self.position[block] = position;
        }
    }

    /// One round of Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm". Tells whether anything changed.
    fn sweep_dominators(&mut self, function: &Function) -> bool {
        let mut changed = false;
        self.idom[Block::ENTRY] = Block::ENTRY.into();
        // For each block, the last join for which it was climbed. So no block is climbed twice for one join.
        let mut climbed_for = function.block_table(Block::ENTRY);
        for &join in &self.order[1..] {
            let mut known = self.preds(join).iter().copied().filter(|&from| self.idom[from].is_some());
            let mut common = known.next().unwrap_or(Block::ENTRY);
            for mut runner in known {
                while runner != common && climbed_for[runner] != join {
                    let lower = if self.position(runner) > self.position(common) { &mut runner } else { &mut common };
                    climbed_for[*lower] = join;
                    *lower = self.idom(*lower);
                }
            }
            changed |= core::mem::replace(&mut self.idom[join], common.into()).expand() != Some(common);
        }
        changed
    }

    fn number_dominator_tree(&mut self, function: &Function) {
        let mut sizes = function.block_table(1u32);
        for &block in self.order[1..].iter().rev() {
            sizes[self.idom(block)] += sizes[block];
        }
        // While numbering, a subtree's end is the next free number under that block.
        self.subtree[Block::ENTRY] = Subtree { start: 0, end: 1 };
        for &block in &self.order[1..] {
            let parent = self.idom(block);
            let free = &mut self.subtree[parent].end;
            let start = core::mem::replace(free, *free + sizes[block]);
            self.subtree[block] = Subtree { start, end: start + 1 };
        }
    }

    /// The reachable blocks. Every edge but a loop's back edge goes forward, and each loop's blocks lie together.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// How many blocks the function has, reachable or not.
    pub(crate) fn block_count(&self) -> usize {
        self.preds.len()
    }

    /// A reachable block's place in [`Cfg::order`].
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.position[block] as usize
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block] != UNREACHED
    }

    /// The reachable blocks that branch to `block`.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.preds[block]
    }

    /// The nearest other block on every path to a reachable block; for the entry, itself.
    #[inline]
    pub fn idom(&self, block: Block) -> Block {
        self.idom[block].expand().unwrap_or(block)
    }

    /// Whether `b` is reachable and every path to it passes through `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let Subtree { start, end } = self.subtree[a];
        (start..end).contains(&self.subtree[b].start)
    }

    /// The nearest block that dominates two reachable blocks.
    pub(crate) fn common_dominator(&self, a: Block, b: Block) -> Block {
        self.common_dominator_within(a, b, self.order.len()).unwrap_or(Block::ENTRY)
    }

    /// As [`Cfg::common_dominator`], unless that is more than `distance` steps above `a` in the dominator tree.
    #[inline]
    pub(crate) fn common_dominator_within(&self, mut a: Block, b: Block, distance: usize) -> Option<Block> {
        let mut steps = 0..distance;
        while !self.dominates(a, b) {
            steps.next()?;
            a = self.idom(a);
        }
        Some(a)
    }

    /// The reachable blocks in a preorder of the dominator tree.
    pub(crate) fn dominator_preorder(&self) -> Vec<Block> {
        let mut preorder = self.order.clone();
        for &block in &self.order {
            preorder[self.subtree[block].start as usize] = block;
        }
        preorder
    }

    /// Whether every cycle is entered through one block. If not, the function is said to have no loops.
    pub fn is_reducible(&self) -> bool {
        self.reducible
    }

    /// All loops, each before the loops that hold it.
    pub fn loops(&self) -> &[Loop] {
        self.forest.all()
    }

    /// The innermost loop that holds `block`.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<&Loop> {
        self.forest.innermost(block)
    }

    /// The loops that hold `block`, from the innermost out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = &Loop> {
        core::iter::successors(self.loop_of(block), |inner| self.forest.parent(inner))
    }

    /// The loop that starts at `block`.
    #[inline]
    pub fn loop_at(&self, block: Block) -> Option<&Loop> {
        self.loop_of(block).filter(|found| found.header() == block)
    }

    /// The blocks of a loop, with those of the loops inside it.
    pub(crate) fn blocks_of(&self, which: &Loop) -> &[Block] {
        &self.order[which.span()]
    }

    /// The block before a loop, if that has a preheader.
    pub(crate) fn preheader(&self, which: &Loop) -> Block {
        self.idom(which.header())
    }

    /// The source of a loop's back edge, if it has only one.
    pub(crate) fn latch(&self, which: &Loop) -> Block {
        self.order[which.span().end - 1]
    }

    /// Whether every iteration that reaches the latch has run `block`. One that leaves the loop earlier need not have.
    pub(crate) fn dominates_latch(&self, block: Block, which: &Loop) -> bool {
        self.dominates(block, self.latch(which))
    }

    /// A loop's instructions and terminators: what a copy of it costs.
    pub(crate) fn loop_size(&self, function: &Function, which: &Loop) -> usize {
        self.blocks_of(which).iter().map(|&block| function.insts(block).len() + 1).sum()
    }

    /// The blocks of a loop that can branch out of it.
    pub(crate) fn exiting_blocks(&self, function: &Function, which: &Loop) -> impl DoubleEndedIterator<Item = Block> {
        let exits = |&block: &Block| function.terminator(block).successors().iter().any(|&to| !self.is_in(to, which));
        self.blocks_of(which).iter().copied().filter(exits)
    }

    /// Whether a loop holds no other.
    pub(crate) fn is_innermost(&self, which: &Loop) -> bool {
        self.blocks_of(which).iter().all(|&block| self.loop_of(block) == Some(which))
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn loop_depth(&self, block: Block) -> u32 {
        self.loop_of(block).map_or(0, |found| found.depth)
    }

    /// Whether `block` is part of a loop or of one inside it.
    #[inline]
    pub fn is_in(&self, block: Block, within: &Loop) -> bool {
        within.span().contains(&self.position(block))
    }
}

/// Visits the last successor first, so that a branch's first target comes first in the result.
fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut seen = function.block_table(false);
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut stack = Vec::with_capacity(function.blocks.len());
    stack.push((Block::ENTRY, function.terminator(Block::ENTRY).successors()));
    seen[Block::ENTRY] = true;
    while let Some((block, rest)) = stack.last_mut() {
        match rest.split_off_last() {
            Some(&next) if !core::mem::replace(&mut seen[next], true) => {
                stack.push((next, function.terminator(next).successors()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
