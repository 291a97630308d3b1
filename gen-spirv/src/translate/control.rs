//! Blocks, branches and phis.
//!
//! A block is translated some time after the first edge into it. Any such order meets a block's dominators before
//! the block, and so definitions before uses, whatever order the module has.

use alloc::vec::Vec;

use gen_builtins::frontend::Val;
use gen_ir::{Block, Type};
use spirv::Op;

use super::Translator;
use super::loops::Enclosing;
use super::values::{Binding, Meaning, Span};
use crate::binary::{self, Id, Instruction};
use crate::error::{Result, malformed};
use crate::module::{Definition, Pointee};

/// A switch with more cases than this halves them first.
const LINEAR_CASES: usize = 4;

/// A block that an edge has reached but that is not yet translated.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    label: Id,
    block: Block,
    at: u32,
    in_loop: Enclosing,
}

impl<'m, 'e> Translator<'m, 'e> {
    /// Goes on in the current block with a function's first, to which nothing may branch.
    pub(super) fn enter_first_block(&mut self, label: Id) -> Result<()> {
        self.body.label = label;
        self.bind_block(label, Block::ENTRY)
    }

    /// Goes on with the function's next block, or else with its caller. `None` is the kernel's end.
    pub(super) fn next_block(&mut self) -> Result<Option<u32>> {
        let Some(Pending { label, block, at, in_loop }) = self.body.pending.pop() else { return self.leave() };
        (self.body.label, self.body.loops.current, self.line) = (label, in_loop, None);
        self.e.builder().switch_to(block);
        Ok(Some(at))
    }

    pub(super) fn terminator(&mut self, instruction: Instruction<'m>) -> Result<()> {
        let e = self.e;
        match instruction.op {
            Op::Branch => self.jump(instruction.take::<1>()?[0])?,
            Op::BranchConditional => {
                let [condition, then, otherwise] = instruction.take()?;
                let (condition, otherwise, then) = (self.scalar(condition)?, self.edge(otherwise)?, self.edge(then)?);
                e.builder().branch(condition.value, then, otherwise);
            }
            Op::Switch => self.switch(instruction)?,
            Op::Return | Op::ReturnValue => self.return_with(instruction.operands.first().copied())?,
            _ => e.builder().unreachable(),
        }
        Ok(())
    }

    fn jump(&mut self, label: Id) -> Result<()> {
        let to = self.edge(label)?;
        self.e.builder().jump(to);
        Ok(())
    }

    fn switch(&mut self, instruction: Instruction<'m>) -> Result<()> {
        let e = self.e;
        let ([selector, default], table) = instruction.split()?;
        let selector = self.scalar(selector)?;
        let literal_words = if selector.ty() == Type::I64 { 2 } else { 1 };
        let mut cases = Vec::with_capacity(table.len() / 2);
        for case in table.chunks(literal_words + 1) {
            let Some((literal, &[label])) = case.split_at_checked(literal_words) else {
                return Err(malformed!("a case has no label"));
            };
            cases.push((binary::number(literal)? & selector.ty().mask(), label));
        }
        cases.sort_unstable();

        let mut ranges = alloc::vec![(e.builder().current(), &cases[..])];
        while let Some((block, cases)) = ranges.pop() {
            e.builder().switch_to(block);
            if cases.len() <= LINEAR_CASES {
                self.test_cases(selector, cases, default)?;
            } else {
                let (low, high) = cases.split_at(cases.len() / 2);
                let [below, above] = [(); 2].map(|()| e.builder().block());
                let is_low = selector.lt_unsigned(high[0].0);
                e.builder().branch(is_low.value, below, above);
                ranges.extend([(above, high), (below, low)]);
            }
        }
        Ok(())
    }

    fn test_cases(&mut self, selector: Val<'e>, cases: &[(u64, Id)], default: Id) -> Result<()> {
        for run in cases.chunk_by(|a, b| a.1 == b.1) {
            let matches = run[1..].iter().fold(selector.eq(run[0].0), |any, &(literal, _)| any | selector.eq(literal));
            let to = self.edge(run[0].1)?;
            let mut b = self.e.builder();
            let next = b.block();
            b.branch(matches.value, to, next);
            b.switch_to(next);
        }
        self.jump(default)
    }

    /// Prepares a branch from the current block to `label`: gives its phis their operands, and returns its block.
    fn edge(&mut self, label: Id) -> Result<Block> {
        let Definition::Label { at } = self.module.definition(label) else {
            return Err(malformed!("%{label} is not a label"));
        };
        let mut instruction = self.module.binary.instruction(at)?;
        let (block, is_first_edge) = match *self.shared.bindings.get(label) {
            Binding { scope, meaning: Meaning::Block(block) } if scope == self.body.scope => (block, false),
            _ => (self.e.builder().block(), true),
        };
        if block == Block::ENTRY {
            return Err(malformed!("a branch leads to a function's first block"));
        }
        if is_first_edge {
            self.bind_block(label, block)?;
            self.body.pending.push(Pending {
                label,
                block,
                at: instruction.end(),
                in_loop: self.body.loops.around(label),
            });
        }
        loop {
            instruction = self.module.binary.instruction(instruction.end())?;
            self.charge(1 + instruction.operands.len() / 32)?;
            match instruction.op {
                Op::Phi => self.phi(instruction, block, is_first_edge).map_err(|error| instruction.blame(error))?,
                _ if self.module.is_debug_information(instruction) => {}
                _ => return Ok(block),
            }
        }
    }

    fn phi(&mut self, instruction: Instruction<'m>, block: Block, is_first_edge: bool) -> Result<()> {
        let ([ty, id], pairs) = instruction.split()?;
        let from = self.body.label;
        let Some(&[operand, _]) = pairs.as_chunks().0.iter().find(|&&[_, parent]| parent == from) else {
            return Err(malformed!("a phi has no operand for its predecessor %{from}"));
        };
        if is_first_edge {
            let phis = self.new_phis(block, ty)?;
            self.define(id, ty, phis)?;
        }
        let (phis, operand) = (self.span(id)?, self.span(operand)?);
        self.feed(phis, operand)
    }

    fn new_phis(&mut self, block: Block, ty: Id) -> Result<Span> {
        let e = self.e;
        let here = e.builder().current();
        e.builder().switch_to(block);
        let phis = self.each_leaf(Pointee::plain(ty), |_, leaf| e.val(|b| b.phi(leaf.ty)));
        e.builder().switch_to(here);
        phis
    }

    /// Makes `operand` the value of `phis` when control comes from the current block.
    fn feed(&mut self, phis: Span, operand: Span) -> Result<()> {
        if phis.len() != operand.len() {
            return Err(malformed!("a phi gets a value of another type"));
        }
        self.charge(phis.len())?;
        let mut b = self.e.builder();
        let from = b.current();
        for (phi, operand) in self.scalars[phis.range()].iter().zip(&self.scalars[operand.range()]) {
            b.add_incoming(phi.value, from, operand.value);
        }
        Ok(())
    }

    /// The block at which the label being translated starts.
    pub(super) fn current_label_block(&self) -> Block {
        match self.shared.bindings.get(self.body.label).meaning {
            Meaning::Block(block) => block,
            Meaning::Value(_) => Block::ENTRY,
        }
    }

    fn bind_block(&mut self, label: Id, block: Block) -> Result<()> {
        let binding = self.shared.bindings.get_mut(label).ok_or_else(|| malformed!("%{label} is no label"))?;
        *binding = Binding { scope: self.body.scope, meaning: Meaning::Block(block) };
        Ok(())
    }
}
