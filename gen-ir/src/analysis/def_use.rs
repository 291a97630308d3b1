//! Where each value is defined and used. A function keeps neither, so a pass that needs them builds them.

use core::ops::Index;

use super::groups::Groups;
use crate::arena::{Arena, Table};
use crate::{Block, Function, Id};

/// The block that defines each value. Leaves count as the entry's.
pub(crate) type DefBlocks<'a> = Table<'a, Id, Block>;

pub(crate) fn def_blocks<'a>(function: &Function, arena: &'a Arena) -> DefBlocks<'a> {
    let mut blocks = arena.value_table(function, Block::ENTRY);
    function.definitions().for_each(|(id, block)| blocks[id] = block);
    blocks
}

/// Use lists: for each value, the instructions that read it, once for each time. Terminators are not among them.
#[derive(Debug)]
pub struct Uses<'a>(Groups<'a, Id, Id>);

impl<'a> Uses<'a> {
    /// Analyses a function. Index the result with a value for its users.
    pub fn new(function: &Function, arena: &'a Arena) -> Self {
        let mut pairs = arena.vec(2 * function.insts.len());
        for &user in function.blocks().flat_map(|block| function.insts(block)) {
            function.for_each_operand(user, |operand| pairs.push((operand, user)));
        }
        Self(Groups::new(arena, function.insts.len(), pairs.iter().copied()))
    }
}

impl Index<Id> for Uses<'_> {
    type Output = [Id];

    #[inline]
    fn index(&self, id: Id) -> &[Id] {
        &self.0[id]
    }
}
