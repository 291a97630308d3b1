//! Block order, predecessors and dominators.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::loops::{Loop, LoopId, find_loops};
use crate::arena::Arena;
use crate::{Block, Function};

/// The position of an unreachable block. It lies in no loop's span, so [`Cfg::is_in`] needs no test for it.
const UNREACHED: u32 = u32::MAX;

/// What is known of one block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) position: u32,
    /// Where its predecessors start and end in the list of all.
    preds: [u32; 2],
    idom: PackedOption<Block>,
    /// Its number in a preorder of the dominator tree, and how many blocks it dominates.
    preorder: u32,
    subtree: u32,
    pub(super) innermost: PackedOption<LoopId>,
    /// Each step of the analysis has its own use for this.
    pub(super) scratch: u32,
}

impl Default for Node {
    /// That of an unreachable block, which dominates none and is dominated by none.
    fn default() -> Self {
        let (idom, innermost) = Default::default();
        Self { position: UNREACHED, preds: [0; 2], idom, preorder: u32::MAX, subtree: 0, innermost, scratch: 0 }
    }
}

impl Node {
    #[inline]
    pub(super) fn preds<'a>(&self, all: &'a [Block]) -> &'a [Block] {
        &all[self.preds[0] as usize..self.preds[1] as usize]
    }

    #[inline]
    pub(super) fn dominates(&self, other: &Self) -> bool {
        other.preorder.wrapping_sub(self.preorder) < self.subtree
    }
}

/// The control flow of a function, as far as its entry reaches.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    order: Vec<Block>,
    nodes: Vec<Node>,
    preds: Vec<Block>,
    /// Each comes before the loops that hold it.
    loops: Vec<Loop>,
    reducible: bool,
    /// Empty between analyses.
    stack: Vec<Block>,
}

impl Cfg {
    /// Analyses a function.
    pub fn new(function: &Function) -> Self {
        let mut cfg = Self::default();
        cfg.update(function);
        cfg
    }

    /// Analyses a function in the memory of an earlier analysis.
    pub fn update(&mut self, function: &Function) {
        self.search(function);
        let has_cycles = self.list_preds(function);
        // One sweep is exact unless some cycle has two entries.
        self.sweep_dominators();
        self.number_dominator_tree();
        self.loops.clear();
        self.reducible = !has_cycles || self.order.iter().all(|&block| self.is_entered_from_above(block));
        if !self.reducible {
            while self.sweep_dominators() {}
            self.number_dominator_tree();
        } else if has_cycles {
            self.find_loops();
        }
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
        find_loops(&mut self.loops, &mut self.order, &mut self.nodes, &self.preds, &mut self.stack);
    }

    /// Puts the blocks in reverse postorder, and counts their predecessors. It visits the last successor first, so that
    /// a branch's first target comes first.
    fn search(&mut self, function: &Function) {
        let Self { order, nodes, stack, .. } = self;
        nodes.clear();
        nodes.resize(function.blocks.len(), Node::default());
        order.clear();
        order.reserve(nodes.len());
        stack.reserve(nodes.len());
        stack.push(Block::ENTRY);
        while let Some(&block) = stack.last() {
            // `scratch` counts the successors that have been visited.
            let visited = &mut nodes[block.index()].scratch;
            let Some(&next) = function.terminator(block).successors().iter().nth_back(*visited as usize) else {
                order.push(block);
                stack.pop();
                continue;
            };
            *visited += 1;
            nodes[next.index()].preds[1] += 1;
            if nodes[next.index()].preds[1] == 1 && next != Block::ENTRY {
                stack.push(next);
            }
        }
        order.reverse();
    }

    /// Also numbers the blocks, and tells whether any edge leads backwards.
    fn list_preds(&mut self, function: &Function) -> bool {
        let (nodes, mut total, mut has_cycles) = (&mut self.nodes[..], 0, false);
        for (position, block) in (0..).zip(&self.order) {
            let node = &mut nodes[block.index()];
            let start = total;
            total += node.preds[1];
            (node.position, node.preds) = (position, [start; 2]);
        }
        self.preds.clear();
        self.preds.resize(total as usize, Block::ENTRY);
        for (position, &from) in (0..).zip(&self.order) {
            for to in function.terminator(from).successors() {
                let node = &mut nodes[to.index()];
                self.preds[node.preds[1] as usize] = from;
                node.preds[1] += 1;
                has_cycles |= node.position <= position;
            }
        }
        has_cycles
    }

    /// Whether every edge that leads back to `block` comes from a block that it dominates.
    fn is_entered_from_above(&self, block: Block) -> bool {
        let node = &self.nodes[block.index()];
        let mut preds = node.preds(&self.preds).iter().map(|from| &self.nodes[from.index()]);
        preds.all(|from| from.position < node.position || node.dominates(from))
    }

    /// One round of Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm". Tells whether anything changed.
    fn sweep_dominators(&mut self) -> bool {
        let (nodes, mut changed) = (&mut self.nodes[..], false);
        nodes[Block::ENTRY.index()].idom = Block::ENTRY.into();
        // `scratch` is the last join for which a block was climbed. So no block is climbed twice for one join.
        nodes.iter_mut().for_each(|node| node.scratch = Block::ENTRY.0);
        for &join in &self.order[1..] {
            let mut common = None;
            for &(mut runner) in nodes[join.index()].preds(&self.preds) {
                if nodes[runner.index()].idom.is_none() {
                    continue;
                }
                let common = common.get_or_insert(runner);
                while runner != *common && nodes[runner.index()].scratch != join.0 {
                    let is_lower = nodes[runner.index()].position > nodes[common.index()].position;
                    let lower = if is_lower { &mut runner } else { &mut *common };
                    nodes[lower.index()].scratch = join.0;
                    *lower = nodes[lower.index()].idom.expand().unwrap_or(Block::ENTRY);
                }
            }
            let idom = common.unwrap_or(Block::ENTRY).into();
            changed |= core::mem::replace(&mut nodes[join.index()].idom, idom) != idom;
        }
        changed
    }

    fn number_dominator_tree(&mut self) {
        let nodes = &mut self.nodes[..];
        self.order.iter().for_each(|block| nodes[block.index()].subtree = 1);
        for block in self.order[1..].iter().rev() {
            let Node { idom, subtree, .. } = nodes[block.index()];
            nodes[idom.expand().unwrap_or(Block::ENTRY).index()].subtree += subtree;
        }
        // `scratch` is the next free number under a block.
        (nodes[0].preorder, nodes[0].scratch) = (0, 1);
        for block in &self.order[1..] {
            let Node { idom, subtree, .. } = nodes[block.index()];
            let free = &mut nodes[idom.expand().unwrap_or(Block::ENTRY).index()].scratch;
            let preorder = core::mem::replace(free, *free + subtree);
            (nodes[block.index()].preorder, nodes[block.index()].scratch) = (preorder, preorder + 1);
        }
    }

    /// The reachable blocks. Every edge but a loop's back edge goes forward, and each loop's blocks lie together.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// How many blocks the function has, reachable or not.
    pub(crate) fn block_count(&self) -> usize {
        self.nodes.len()
    }

    /// A block that has been added since counts as unreachable.
    #[inline]
    fn node(&self, block: Block) -> Node {
        self.nodes.get(block.index()).copied().unwrap_or_default()
    }

    /// A reachable block's place in [`Cfg::order`].
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.node(block).position as usize
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).position != UNREACHED
    }

    /// The reachable blocks that branch to `block`.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        self.nodes[block.index()].preds(&self.preds)
    }

    /// The nearest other block on every path to a reachable block; for the entry, itself.
    #[inline]
    pub fn idom(&self, block: Block) -> Block {
        self.node(block).idom.expand().unwrap_or(block)
    }

    /// Whether `b` is reachable and every path to it passes through `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.node(a).dominates(&self.node(b))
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
    pub(crate) fn dominator_preorder<'a>(&self, arena: &'a Arena) -> &'a [Block] {
        let preorder = arena.slice(self.order.iter().copied());
        for &block in &self.order {
            preorder[self.node(block).preorder as usize] = block;
        }
        preorder
    }

    /// Whether every cycle is entered through one block. If not, the function is said to have no loops.
    pub fn is_reducible(&self) -> bool {
        self.reducible
    }

    /// All loops, each before the loops that hold it.
    pub fn loops(&self) -> &[Loop] {
        &self.loops
    }

    /// The innermost loop that holds `block`.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<&Loop> {
        self.loops.get(self.node(block).innermost.expand()?.index())
    }

    /// The loops that hold `block`, from the innermost out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = &Loop> {
        core::iter::successors(self.loop_of(block), |inner| self.loops.get(inner.parent.expand()?.index()))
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
