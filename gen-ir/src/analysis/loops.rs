//! Natural loops and their nesting.

use alloc::vec::Vec;
use core::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, entity_impl};

use super::cfg::Node;
use crate::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LoopId(u32);
entity_impl!(LoopId);

/// The blocks that can reach a back edge to one header without passing that header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    header: Block,
    pub(crate) id: LoopId,
    pub(super) parent: PackedOption<LoopId>,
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

/// Finds loops from the innermost out (Tarjan, "Testing Flow Graph Reducibility"), and changes `order` from a reverse
/// postorder to one in which the blocks of each loop lie together.
pub(super) fn find_loops(
    loops: &mut Vec<Loop>,
    order: &mut [Block],
    nodes: &mut [Node],
    preds: &[Block],
    work: &mut Vec<Block>,
) {
    // Union-find: `scratch` points toward the header of the outermost loop found around a block so far.
    (0..).zip(&mut *nodes).for_each(|(block, node)| node.scratch = block);
    for &header in order.iter().rev() {
        let node = nodes[header.index()];
        if node.preds(preds).len() < 2 {
            continue;
        }
        work.extend(node.preds(preds).iter().filter(|from| node.dominates(&nodes[from.index()])));
        if work.is_empty() {
            continue;
        }
        let (id, mut len) = (LoopId::new(loops.len()), 1);
        nodes[header.index()].innermost = id.into();
        while let Some(block) = work.pop() {
            let leader = find_leader(nodes, block);
            if leader == header {
                continue;
            }
            let node = &mut nodes[leader.index()];
            node.scratch = header.0;
            match node.innermost.map(|inner| &mut loops[inner.index()]) {
                Some(inner) => (inner.parent, len) = (id.into(), len + inner.len),
                None => (node.innermost, len) = (id.into(), len + 1),
            }
            node.preds(preds).iter().for_each(|&from| work.push(from));
        }
        loops.push(Loop { header, id, parent: None.into(), depth: 0, start: 0, len });
    }
    gather(loops, order, nodes);
    work.extend_from_slice(order);
    work.drain(..).for_each(|block| order[nodes[block.index()].position as usize] = block);
}

/// Gives the blocks of each loop the positions from that of its header on.
fn gather(loops: &mut [Loop], order: &[Block], nodes: &mut [Node]) {
    // A header's `scratch` is the next free position within its loop.
    let mut free_outside = 0;
    let mut take = |nodes: &mut [Node], within: Option<Loop>, count: u32| {
        let free = within.map_or(&mut free_outside, |around| &mut nodes[around.header.index()].scratch);
        core::mem::replace(free, *free + count)
    };
    for &block in order {
        let around = nodes[block.index()].innermost.map(|id| loops[id.index()]);
        nodes[block.index()].position = match around {
            Some(own) if own.header == block => {
                let parent = own.parent.map(|id| loops[id.index()]);
                let start = take(nodes, parent, own.len);
                loops[own.index()] = Loop { start, depth: parent.map_or(0, |parent| parent.depth) + 1, ..own };
                nodes[block.index()].scratch = start + 1;
                start
            }
            _ => take(nodes, around, 1),
        };
    }
}

/// Halves the path as it goes.
fn find_leader(nodes: &mut [Node], mut block: Block) -> Block {
    while nodes[block.index()].scratch != block.0 {
        let further = nodes[nodes[block.index()].scratch as usize].scratch;
        nodes[block.index()].scratch = further;
        block = Block(further);
    }
    block
}
