//! A ready-made [`Function`].

use alloc::vec::Vec;

use crate::{Block, Function, Operand, Reg, Shape};

/// A [`Function`] that is written an instruction at a time, for clients with no such lists of their own.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    regs: Vec<Shape>,
    blocks: Vec<Block>,
    operands: Vec<Operand>,
    /// For each instruction, where its operands start and end, and whether it is a copy.
    insts: Vec<(u32, u32, bool)>,
}

impl Listing {
    /// One with no registers and no code.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty one with room for about this many instructions.
    pub fn with_capacity(insts: usize) -> Self {
        Self {
            regs: Vec::with_capacity(insts),
            blocks: Vec::new(),
            operands: Vec::with_capacity(3 * insts),
            insts: Vec::with_capacity(insts),
        }
    }

    /// Adds a virtual register.
    #[inline]
    pub fn add_reg(&mut self, shape: Shape) -> Reg {
        self.regs.push(shape);
        Reg(self.regs.len() as u32 - 1)
    }

    /// Appends an instruction, and gives its number.
    #[inline]
    pub fn push(&mut self, operands: impl IntoIterator<Item = Operand>) -> u32 {
        let start = self.operands.len() as u32;
        self.operands.extend(operands);
        self.insts.push((start, self.operands.len() as u32, false));
        self.insts.len() as u32 - 1
    }

    /// Appends a copy, and gives its number.
    pub fn push_copy(&mut self, to: Operand, from: Operand) -> u32 {
        let inst = self.push([to, from]);
        self.insts[inst as usize].2 = true;
        inst
    }

    /// Gives `block` the instructions since the last block's end.
    pub fn end_block(&mut self, block: Block) {
        self.blocks.push(block.spanning(self.inst_count() as u32..self.insts.len() as u32));
    }
}

impl Function for Listing {
    #[inline]
    fn regs(&self) -> &[Shape] {
        &self.regs
    }

    #[inline]
    fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    #[inline]
    fn operands(&self, inst: usize) -> &[Operand] {
        let (start, end, _) = self.insts[inst];
        &self.operands[start as usize..end as usize]
    }

    #[inline]
    fn is_copy(&self, inst: usize) -> bool {
        self.insts[inst].2
    }
}
