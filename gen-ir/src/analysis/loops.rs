//! Natural loops and their nesting.

use alloc::vec::Vec;
use core::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};

use super::groups::Groups;
use crate::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LoopId(u32);
entity_impl!(LoopId);

/// The blocks that can reach a back edge to one header without passing that header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    header: Block,
    pub(crate) id: LoopId,
    parent: PackedOption<LoopId>,
    pub(super) depth: u32,
    start: u32,
    len: u32,
}

impl Loop {
    /// The block through which the loop is entered.
    #[inline]
    pub fn header(&self) -> Block {
        self.header
    }

    /// Its place in [`Cfg::loops`](super::Cfg::loops).
    #[inline]
    pub fn index(&self) -> usize {
        self.id.index()
    }

    /// Where its blocks lie in [`Cfg::order`](super::Cfg::order). The header is the first, and the last has a back
    /// edge.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// A function's loops, each before the loops that hold it.
#[derive(Clone, Debug, Default)]
pub(super) struct LoopForest {
    loops: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<Block, PackedOption<LoopId>>,
}

impl LoopForest {
    /// Finds loops from the innermost out (Tarjan, "Testing Flow Graph Reducibility"). `order` is a reverse postorder.
    pub(super) fn new(order: &[Block], preds: &Groups<Block, Block>, dominates: impl Fn(Block, Block) -> bool) -> Self {
        let mut forest = Self::default();
        // Union-find: each block points toward the header of the outermost loop found around it so far.
        let mut leaders = SecondaryMap::<Block, PackedOption<Block>>::new();
        let mut work = Vec::new();
        for &header in order.iter().rev() {
            let mut latches = preds[header].iter().filter(|&&from| dominates(header, from)).peekable();
            if preds[header].len() < 2 || latches.peek().is_none() {
                continue;
            }
            work.extend(latches);
            if forest.loops.is_empty() {
                forest.innermost.resize(preds.len());
                leaders.resize(preds.len());
                work.reserve(preds.len());
            }
            let (id, mut len) = (forest.loops.next_key(), 1);
            forest.innermost[header] = id.into();
            while let Some(block) = work.pop() {
                let block = find_leader(&mut leaders, block);
                if block == header {
                    continue;
                }
                leaders[block] = header.into();
                match forest.innermost[block].expand() {
                    Some(inner) => (forest.loops[inner].parent, len) = (id.into(), len + forest.loops[inner].len),
                    None => (forest.innermost[block], len) = (id.into(), len + 1),
                }
                preds[block].iter().for_each(|&from| work.push(from));
            }
            forest.loops.push(Loop { header, id, parent: None.into(), depth: 0, start: 0, len });
        }
        forest
    }

    /// Gives the blocks in such an order that those of each loop lie together, in the place of its header.
    pub(super) fn gather(&mut self, order: &[Block]) -> Vec<Block> {
        // The next free position within each loop, and outside all.
        let (mut free_in, mut free_outside) = (SecondaryMap::<LoopId, u32>::new(), 0);
        free_in.resize(self.loops.len());
        let mut gathered = order.to_vec();
        for &block in order {
            let around = self.innermost[block].expand();
            if let Some(id) = around.filter(|&id| self.loops[id].header == block) {
                let Loop { parent, len, .. } = self.loops[id];
                let free = parent.expand().map_or(&mut free_outside, |parent| &mut free_in[parent]);
                self.loops[id].start = core::mem::replace(free, *free + len);
                self.loops[id].depth = parent.map(|parent| self.loops[parent].depth).unwrap_or(0) + 1;
                free_in[id] = self.loops[id].start;
            }
            let free = around.map_or(&mut free_outside, |id| &mut free_in[id]);
            gathered[*free as usize] = block;
            *free += 1;
        }
        gathered
    }

    pub(super) fn all(&self) -> &[Loop] {
        self.loops.values().as_slice()
    }

    #[inline]
    pub(super) fn innermost(&self, block: Block) -> Option<&Loop> {
        self.innermost[block].map(|id| &self.loops[id])
    }

    #[inline]
    pub(super) fn parent(&self, inner: &Loop) -> Option<&Loop> {
        inner.parent.map(|id| &self.loops[id])
    }
}

/// Halves the path as it goes.
fn find_leader(leaders: &mut SecondaryMap<Block, PackedOption<Block>>, mut block: Block) -> Block {
    while let Some(next) = leaders[block].expand() {
        let further = leaders[next].expand().unwrap_or(next);
        leaders[block] = further.into();
        block = further;
    }
    block
}
