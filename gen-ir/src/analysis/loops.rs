//! Natural loops and their nesting.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::Cfg;
use crate::Block;

const NONE: u32 = u32::MAX;

/// The blocks that can reach a back edge to one header without passing that header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    header: Block,
    index: u32,
    pub(super) parent: u32,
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

    /// Its place in [`Cfg::loops`].
    #[inline]
    pub fn index(&self) -> usize {
        self.index as usize
    }

    /// Where its blocks lie in [`Cfg::order`]. The header is the first, and the last has a back edge.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Forest {
    pub(super) loops: Vec<Loop>,
    pub(super) innermost: Vec<u32>,
}

impl Cfg {
    /// Finds loops from the innermost out (Tarjan, "Testing Flow Graph Reducibility"), then gathers their blocks.
    pub(super) fn find_loops(&mut self) {
        let mut forest = Forest { loops: Vec::new(), innermost: vec![NONE; self.position.len()] };
        // Union-find: each block points toward the header of the outermost loop found around it so far.
        let mut leader: Vec<Block> = (0..self.position.len() as u32).map(Block).collect();
        let mut work = Vec::new();
        for &header in self.order.iter().rev() {
            work.extend(self.preds(header).iter().filter(|&&from| self.dominates(header, from)));
            if work.is_empty() {
                continue;
            }
            let index = forest.loops.len() as u32;
            let mut len = 1;
            forest.innermost[header.index()] = index;
            while let Some(block) = work.pop() {
                let block = find(&mut leader, block);
                if block == header {
                    continue;
                }
                leader[block.index()] = header;
                match forest.loops.get_mut(forest.innermost[block.index()] as usize) {
                    Some(inner) => (inner.parent, len) = (index, len + inner.len),
                    None => (forest.innermost[block.index()], len) = (index, len + 1),
                }
                work.extend(self.preds(block));
            }
            forest.loops.push(Loop { header, index, parent: NONE, depth: 0, start: 0, len });
        }
        if !forest.loops.is_empty() {
            self.gather(&mut forest);
            self.forest = forest;
        }
    }

    /// Reorders the blocks so that each loop takes the place of its header.
    fn gather(&mut self, forest: &mut Forest) {
        let outside = forest.loops.len();
        let mut free = vec![0; outside + 1];
        for block in self.order.clone() {
            let at = (forest.innermost[block.index()] as usize).min(outside);
            if let Some(&Loop { parent, len, .. }) = forest.loops.get(at).filter(|found| found.header == block) {
                let parent = (parent as usize).min(outside);
                forest.loops[at].depth = forest.loops.get(parent).map_or(1, |outer| outer.depth + 1);
                forest.loops[at].start = free[parent];
                free[at] = free[parent];
                free[parent] += len;
            }
            self.order[free[at] as usize] = block;
            free[at] += 1;
        }
        self.number();
    }
}

fn find(leader: &mut [Block], mut block: Block) -> Block {
    while leader[block.index()] != block {
        leader[block.index()] = leader[leader[block.index()].index()];
        block = leader[block.index()];
    }
    block
}
