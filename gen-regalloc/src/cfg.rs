//! The control-flow graph: loops, dominators, and where a stretch of the layout can be entered and left.

use alloc::vec::Vec;
use core::iter;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::table::{Lists, RangeMin};
use crate::{Block, Error, Function};

/// A block, by its place in the layout.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BlockId(u32);
entity_impl!(BlockId, "block");

impl BlockId {
    pub(crate) const ENTRY: Self = Self(0);

    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub(crate) fn previous(self) -> Self {
        Self(self.0 - 1)
    }
}

/// The blocks from a back edge's target to its source.
#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub(crate) header: BlockId,
    pub(crate) last: BlockId,
}

impl Loop {
    pub(crate) fn contains(self, block: BlockId) -> bool {
        (self.header..=self.last).contains(&block)
    }
}

struct Node {
    given: Block,
    /// If it is a loop's header, that loop's last block and the header of the loop around it.
    loop_last: PackedOption<BlockId>,
    outer_header: PackedOption<BlockId>,
    /// The header of the innermost loop that it is in.
    header: PackedOption<BlockId>,
    /// How many loops it is in.
    depth: u32,
    idom: BlockId,
    /// The last block in the search for whose dominator this one was passed.
    climbed_for: BlockId,
    /// Its number in a preorder of the dominator tree, and the size of its subtree.
    preorder: u32,
    subtree: u32,
    /// The earliest block from which the thread may come straight here.
    first_source: BlockId,
    /// See [`Cfg::next_side_entry`] and [`Cfg::last_bypass`].
    next_side_entry: BlockId,
    last_bypass: PackedOption<BlockId>,
}

#[derive(Default)]
pub(crate) struct Cfg {
    nodes: PrimaryMap<BlockId, Node>,
    /// Each block's predecessors along forward edges, in layout order.
    preds: Lists<BlockId, BlockId>,
    /// For each block, the first one during which lanes may be waiting for it; else itself.
    awaited_since: RangeMin<BlockId>,
    /// The forward edges, each as its target and its source.
    edges: Vec<(BlockId, BlockId)>,
    stack: Vec<BlockId>,
    next_preorder: Vec<u32>,
}

impl Cfg {
    pub(crate) fn compute(&mut self, function: &impl Function) -> Result<(), Error> {
        self.read(function)?;
        let nodes = &self.nodes;
        self.edges.clear();
        for (from, node) in nodes {
            self.edges.extend(successors(&node.given).filter(|&to| to > from).map(|to| (to, from)));
        }
        self.preds.group(nodes.len(), &self.edges);
        self.awaited_since.set(nodes.iter().map(|(id, node)| node.given.awaited_since.map_or(id, BlockId)));
        self.find_loops()?;
        self.find_dominators();
        self.find_side_entries();
        self.find_bypasses();
        Ok(())
    }

    fn read(&mut self, function: &impl Function) -> Result<(), Error> {
        let (blocks, mut next) = (function.blocks(), 0);
        self.nodes.clear();
        for (index, &given) in blocks.iter().enumerate() {
            if given.start != next
                || given.end <= given.start
                || given.insts().end > function.inst_count()
                || given.successors().iter().any(|&to| to as usize >= blocks.len())
                || given.awaited_since.is_some_and(|since| since as usize > index)
                || function.operands(given.insts().end - 1).iter().any(|operand| operand.writes())
            {
                return Err(Error::Block(index));
            }
            next = given.end;
            let (id, none) = (BlockId::new(index), PackedOption::default());
            self.nodes.push(Node {
                given,
                loop_last: none,
                outer_header: none,
                header: none,
                depth: 0,
                idom: id,
                climbed_for: id,
                preorder: 0,
                subtree: 1,
                first_source: id,
                next_side_entry: id,
                last_bypass: none,
            });
            for header in successors(&given).filter(|&to| to <= id) {
                self.nodes[header].loop_last = id.into();
            }
        }
        if next as usize == function.inst_count() { Ok(()) } else { Err(Error::UnendedBlock(next as usize)) }
    }

    fn find_loops(&mut self) -> Result<(), Error> {
        let mut innermost: Option<Loop> = None;
        for block in self.nodes.keys() {
            while let Some(ended) = innermost.filter(|open| open.last < block) {
                innermost = self.outer(ended);
            }
            let starts = self.loop_at(block);
            if let Some(around) = innermost
                && (self.preds[block].first().is_some_and(|&from| from < around.header)
                    || starts.is_some_and(|inner| inner.last > around.last))
            {
                return Err(Error::Loop(block.index()));
            }
            self.nodes[block].outer_header = innermost.map(|around| around.header).into();
            let outer_depth = innermost.map_or(0, |around| self.nodes[around.header].depth);
            self.nodes[block].depth = outer_depth + u32::from(starts.is_some());
            innermost = starts.or(innermost);
            self.nodes[block].header = innermost.map(|around| around.header).into();
        }
        Ok(())
    }

    /// Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm", which needs one pass as every loop has one
    /// entry. A block that nothing reaches counts as following the one before it.
    fn find_dominators(&mut self) {
        for block in self.nodes.keys().skip(1) {
            let (first, others) = self.preds[block].split_first().map_or((block.previous(), &[][..]), |(&a, b)| (a, b));
            let mut idom = first;
            for mut other in others.iter().copied() {
                // A path that an earlier predecessor has climbed leads nowhere new.
                while other != idom && self.nodes[other].climbed_for != block {
                    let lower = if other > idom { &mut other } else { &mut idom };
                    self.nodes[*lower].climbed_for = block;
                    *lower = self.nodes[*lower].idom;
                }
            }
            self.nodes[block].idom = idom;
        }
        for block in self.nodes.keys().skip(1).rev() {
            let Node { idom, subtree, .. } = self.nodes[block];
            self.nodes[idom].subtree += subtree;
        }
        self.next_preorder.clear();
        self.next_preorder.resize(self.nodes.len(), 1);
        for (block, node) in self.nodes.iter_mut().skip(1) {
            node.preorder = self.next_preorder[node.idom.index()];
            self.next_preorder[node.idom.index()] += node.subtree;
            self.next_preorder[block.index()] = node.preorder + 1;
        }
    }

    /// The thread may skip ahead to a block from wherever lanes begin to wait for it, as well as along their edges.
    fn find_side_entries(&mut self) {
        let end = self.nodes.next_key();
        self.stack.clear();
        for block in self.nodes.keys().rev() {
            while self.stack.pop_if(|later| self.nodes[*later].first_source >= block).is_some() {}
            let node = &mut self.nodes[block];
            node.next_side_entry = self.stack.last().copied().unwrap_or(end);
            let before_waiting = BlockId(node.given.awaited_since.unwrap_or(block.0).saturating_sub(1));
            node.first_source = self.preds[block].first().map_or(before_waiting, |&from| from.min(before_waiting));
            self.stack.push(block);
        }
    }

    fn find_bypasses(&mut self) {
        self.stack.clear();
        for block in self.nodes.keys() {
            while self.stack.last().is_some_and(|&from| !self.bypasses(from, block)) {
                self.stack.pop();
            }
            self.nodes[block].last_bypass = self.stack.last().copied().into();
            self.stack.push(block);
        }
    }

    /// Whether an edge of `from` avoids the later `block`. A back edge avoids the rest of its loop.
    fn bypasses(&self, from: BlockId, block: BlockId) -> bool {
        self.successors(from).any(|to| match self.loop_at(to) {
            Some(again) if to <= from => block <= again.last,
            _ => block < to,
        })
    }

    /// Those along forward edges.
    #[inline]
    pub(crate) fn preds(&self, block: BlockId) -> &[BlockId] {
        &self.preds[block]
    }

    fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        successors(&self.nodes[block].given)
    }

    #[inline]
    pub(crate) fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (above, below) = (&self.nodes[above], &self.nodes[below]);
        below.preorder.wrapping_sub(above.preorder) < above.subtree
    }

    /// The loop whose header `block` is.
    #[inline]
    pub(crate) fn loop_at(&self, block: BlockId) -> Option<Loop> {
        Some(Loop { header: block, last: self.nodes[block].loop_last.expand()? })
    }

    #[inline]
    fn outer(&self, inner: Loop) -> Option<Loop> {
        self.loop_at(self.nodes[inner.header].outer_header.expand()?)
    }

    /// The loops that hold `block`, the innermost first.
    #[inline]
    pub(crate) fn loops_around(&self, block: BlockId) -> impl Iterator<Item = Loop> {
        let innermost = self.nodes[block].header.expand().and_then(|header| self.loop_at(header));
        iter::successors(innermost, |&inner| self.outer(inner))
    }

    #[inline]
    pub(crate) fn loop_depth(&self, block: BlockId) -> u32 {
        self.nodes[block].depth
    }

    /// The block before a loop, if it is the only way in and runs no more often than the loop is entered.
    pub(crate) fn preheader(&self, entered: Loop) -> Option<BlockId> {
        let header = &self.nodes[entered.header];
        let before = header.first_source;
        (before.next() == entered.header && self.nodes[before].header == header.outer_header).then_some(before)
    }

    /// The first block during which lanes may be waiting for any of the blocks `first` to `last`.
    pub(crate) fn awaited_since(&self, first: BlockId, last: BlockId) -> BlockId {
        self.awaited_since.min(first.index(), last.index())
    }

    /// The first block after `block` that the thread can reach from before it, or else one past the last.
    pub(crate) fn next_side_entry(&self, block: BlockId) -> BlockId {
        self.nodes[block].next_side_entry
    }

    /// The last block before `block` with an edge by which a lane avoids it.
    pub(crate) fn last_bypass(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].last_bypass.expand()
    }
}

#[inline]
fn successors(block: &Block) -> impl Iterator<Item = BlockId> {
    block.successors().iter().map(|&to| BlockId(to))
}
