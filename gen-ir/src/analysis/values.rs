//! Simple facts about each value.

use alloc::vec;
use alloc::vec::Vec;

use crate::{Block, Function};

/// How many times each value is an operand, indexed by [`Id::index`](crate::Id::index).
pub fn use_counts(function: &Function) -> Vec<u32> {
    let mut counts = vec![0; function.insts.len()];
    for block in function.blocks() {
        for &id in function.insts(block) {
            function.for_each_operand(id, |operand| counts[operand.index()] += 1);
        }
        for operand in function.terminator_operands(block) {
            counts[operand.index()] += 1;
        }
    }
    counts
}

/// The block of each instruction, indexed by [`Id::index`](crate::Id::index). Leaves count as the entry's.
pub fn homes(function: &Function) -> Vec<Block> {
    let mut homes = vec![Block::ENTRY; function.insts.len()];
    for block in function.blocks() {
        for id in function.insts(block) {
            homes[id.index()] = block;
        }
    }
    homes
}
