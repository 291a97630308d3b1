//! A dominator tree that grows a leaf at a time.

use cranelift_entity::PrimaryMap;

use crate::Block;

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    /// A farther ancestor, chosen so that any is reached in logarithmic time (Myers, "An Applicative Random-Access
    /// Stack").
    jump: Block,
    depth: u32,
}

#[derive(Debug, Default)]
pub(super) struct Dominators(PrimaryMap<Block, Node>);

impl Dominators {
    /// Makes it a tree of the entry alone.
    pub(super) fn reset(&mut self, blocks: usize) {
        self.0.clear();
        self.0.reserve(blocks);
        self.0.push(Node { parent: Block::ENTRY, jump: Block::ENTRY, depth: 0 });
    }

    #[inline]
    fn node(&self, block: Block) -> Node {
        self.0[block]
    }

    /// Adds the next block, given the sources of its forward edges.
    pub(super) fn push(&mut self, preds: impl IntoIterator<Item = Block>) {
        let parent = preds.into_iter().reduce(|a, b| self.common(a, b)).unwrap_or(Block::ENTRY);
        let up = self.node(parent);
        let far = self.node(up.jump);
        let even = up.depth - far.depth == far.depth - self.node(far.jump).depth;
        self.0.push(Node { parent, jump: if even { far.jump } else { parent }, depth: up.depth + 1 });
    }

    fn ancestor(&self, mut block: Block, depth: u32) -> Block {
        while self.node(block).depth > depth {
            let node = self.node(block);
            block = if self.node(node.jump).depth >= depth { node.jump } else { node.parent };
        }
        block
    }

    #[inline]
    pub(super) fn dominates(&self, a: Block, b: Block) -> bool {
        a == b || a == Block::ENTRY || self.ancestor(b, self.node(a).depth) == a
    }

    fn common(&self, a: Block, b: Block) -> Block {
        let depth = self.node(a).depth.min(self.node(b).depth);
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            let (x, y) = (self.node(a), self.node(b));
            (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
        }
        a
    }
}
