//! Where each value is defined and used. A function keeps neither, so a pass that needs them builds them.

use core::ops::{Index, IndexMut};

use cranelift_entity::SecondaryMap;

use super::groups::Groups;
use crate::{Block, Function, Id};

/// The block that defines each value. Leaves count as the entry's.
#[derive(Clone, Debug)]
pub struct DefBlocks(SecondaryMap<Id, Block>);

impl DefBlocks {
    /// Analyses a function. Index the result with a value for its block.
    pub fn new(function: &Function) -> Self {
        let mut blocks = function.value_table(Block::ENTRY);
        for block in function.blocks() {
            function.insts(block).iter().for_each(|&id| blocks[id] = block);
        }
        Self(blocks)
    }
}

impl Index<Id> for DefBlocks {
    type Output = Block;

    #[inline]
    fn index(&self, id: Id) -> &Block {
        &self.0[id]
    }
}

impl IndexMut<Id> for DefBlocks {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Block {
        &mut self.0[id]
    }
}

/// Use lists: for each value, the instructions that read it, once for each time. Terminators are not among them.
#[derive(Clone, Debug)]
pub struct Uses(Groups<Id, Id>);

impl Uses {
    /// Analyses a function. Index the result with a value for its users.
    pub fn new(function: &Function) -> Self {
        let mut pairs = alloc::vec::Vec::with_capacity(2 * function.insts.len());
        for &user in function.blocks().flat_map(|block| function.insts(block)) {
            function.for_each_operand(user, |operand| pairs.push((operand, user)));
        }
        Self(Groups::new(function.insts.len(), pairs.iter().copied()))
    }
}

impl Index<Id> for Uses {
    type Output = [Id];

    #[inline]
    fn index(&self, id: Id) -> &[Id] {
        &self.0[id]
    }
}
