//! A ready-made [`Function`].

use alloc::vec::Vec;
use core::ops::Range;

use crate::{Block, Function, Operand, Reg, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Plain,
    Copy,
    Constant,
    Rivals([u8; 2]),
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Inst {
    operands: Range<u32>,
    kind: Kind,
}

/// Where a block's parameters and its arguments for each successor lie in [`Listing::lists`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Lists {
    params: Range<u32>,
    arguments: [Range<u32>; 2],
}

/// A [`Function`] that is written an instruction at a time, for clients with no such lists of their own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    regs: Vec<Shape>,
    insts: Vec<Inst>,
    operands: Vec<Operand>,
    blocks: Vec<Block>,
    block_lists: Vec<Lists>,
    /// Those of the block that is being written.
    open: Lists,
    lists: Vec<Reg>,
}

impl Listing {
    /// One with no registers and no code.
    pub fn new() -> Self {
        Self::default()
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.regs.clear();
        self.insts.clear();
        self.operands.clear();
        self.blocks.clear();
        self.block_lists.clear();
        self.open = Lists::default();
        self.lists.clear();
    }

    /// Adds a virtual register.
    #[inline]
    pub fn add_reg(&mut self, shape: Shape) -> Reg {
        self.regs.push(shape);
        Reg(self.regs.len() as u32 - 1)
    }

    /// Appends an instruction, and gives its number.
    #[inline(always)]
    pub fn push(&mut self, operands: impl IntoIterator<Item = Operand>) -> u32 {
        self.append(operands, Kind::Plain)
    }

    /// Appends an instruction that has [rivals](Function::rivals) among its operands, and gives its number.
    pub fn push_with_rivals(&mut self, operands: impl IntoIterator<Item = Operand>, rivals: [u8; 2]) -> u32 {
        self.append(operands, Kind::Rivals(rivals))
    }

    /// Appends a copy, and gives its number.
    pub fn push_copy(&mut self, to: Operand, from: Operand) -> u32 {
        self.append([to, from], Kind::Copy)
    }

    /// Appends a [rematerialisable](Function::is_rematerialisable) instruction, and gives its number.
    pub fn push_constant(&mut self, result: Operand) -> u32 {
        self.append([result], Kind::Constant)
    }

    /// Sets the parameters of the block that is being written.
    pub fn set_params(&mut self, params: impl IntoIterator<Item = Reg>) {
        self.open.params = self.list(params);
    }

    /// Sets what the block that is being written gives to the parameters of each of its successors, in their order.
    pub fn set_arguments<A: IntoIterator<Item = Reg>>(&mut self, arguments: impl IntoIterator<Item = A>) {
        for (successor, regs) in (0..self.open.arguments.len()).zip(arguments) {
            self.open.arguments[successor] = self.list(regs);
        }
    }

    /// Gives `block` the instructions since the last block's end.
    pub fn end_block(&mut self, block: Block) {
        let start = self.blocks.last().map_or(0, |last| last.end);
        self.blocks.push(block.spanning(start..self.insts.len() as u32));
        self.block_lists.push(core::mem::take(&mut self.open));
    }

    #[inline(always)]
    fn append(&mut self, operands: impl IntoIterator<Item = Operand>, kind: Kind) -> u32 {
        let start = self.operands.len() as u32;
        self.operands.extend(operands);
        self.insts.push(Inst { operands: start..self.operands.len() as u32, kind });
        self.insts.len() as u32 - 1
    }

    fn list(&mut self, regs: impl IntoIterator<Item = Reg>) -> Range<u32> {
        let start = self.lists.len() as u32;
        self.lists.extend(regs);
        start..self.lists.len() as u32
    }
}

fn slice<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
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
    fn inst_count(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    fn operands(&self, inst: usize) -> &[Operand] {
        slice(&self.operands, &self.insts[inst].operands)
    }

    #[inline]
    fn is_copy(&self, inst: usize) -> bool {
        self.insts[inst].kind == Kind::Copy
    }

    #[inline]
    fn is_rematerialisable(&self, inst: usize) -> bool {
        self.insts[inst].kind == Kind::Constant
    }

    #[inline]
    fn rivals(&self, inst: usize) -> Option<[u8; 2]> {
        if let Kind::Rivals(rivals) = self.insts[inst].kind { Some(rivals) } else { None }
    }

    fn params(&self, block: usize) -> &[Reg] {
        slice(&self.lists, &self.block_lists[block].params)
    }

    fn arguments(&self, block: usize, successor: usize) -> &[Reg] {
        slice(&self.lists, &self.block_lists[block].arguments[successor])
    }
}
