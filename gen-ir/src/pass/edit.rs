//! Edits in place that several passes make.

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::typing::result_type;
use crate::{Block, Function, Id, Inst, Op, Terminator, Type};

impl Function {
    /// Makes an instruction that stands in no block yet.
    pub(crate) fn make(&mut self, op: Op, ty: Type, args: &[Id]) -> Id {
        self.insts.push(Inst::new(op, ty, args))
    }

    /// Makes an instruction at the end of `list`.
    pub(crate) fn make_in(&mut self, list: &mut Vec<Id>, op: Op, ty: Type, args: &[Id]) -> Id {
        let id = self.make(op, ty, args);
        list.push(id);
        id
    }

    pub(crate) fn map_operands(&mut self, id: Id, mut map: impl FnMut(Id) -> Id) {
        match self.insts[id].op {
            Op::Phi(list) => {
                self.incoming[list.range()].iter_mut().for_each(|incoming| incoming.value = map(incoming.value))
            }
            // Instructions may share a list, so a changed one is a new one.
            op @ (Op::Call(_, list) | Op::Intrinsic(_, list)) => {
                let mapped: SmallVec<[Id; 16]> = self.list(list).iter().map(|&arg| map(arg)).collect();
                if *mapped != *self.list(list) {
                    self.insts[id].op = op.with_list(self.add_list(mapped));
                }
            }
            _ => self.insts[id].args_mut().iter_mut().for_each(|arg| *arg = map(*arg)),
        }
    }

    /// Maps every operand in the function, also of the instructions that stand in no block.
    pub(crate) fn map_all_operands(&mut self, mut map: impl FnMut(Id) -> Id) {
        let mut update = |id: &mut Id| *id = map(*id);
        self.insts.values_mut().for_each(|inst| inst.args_mut().iter_mut().for_each(&mut update));
        self.incoming.iter_mut().for_each(|incoming| update(&mut incoming.value));
        self.lists.iter_mut().for_each(&mut update);
        for block in self.blocks.values_mut() {
            if let Terminator::Branch(condition, _) = &mut block.terminator {
                update(condition);
            }
        }
    }

    /// Turns the instruction `id` into a copy of `value`, which the rewriter will remove.
    pub(crate) fn replace_by_copy(&mut self, id: Id, value: Id) {
        self.insts[id] = Inst::new(Op::Bitcast, self[id].ty, &[value]);
    }

    pub(crate) fn make_constant(&mut self, ty: Type, bits: u64) -> Id {
        self.make(Op::Const(bits & ty.mask()), ty, &[])
    }

    /// Appends to `block` an operation whose operands decide its type.
    pub(crate) fn append_op<const N: usize>(&mut self, block: Block, op: Op, args: [Id; N]) -> Id {
        self.append(block, Inst::new(op, result_type(op, self[args[0]].ty, self[args[N - 1]].ty), &args))
    }

    /// Appends to `block` an operation on `a` and a constant of its type.
    pub(crate) fn append_with(&mut self, block: Block, op: Op, a: Id, bits: u64) -> Id {
        let b = self.make_constant(self[a].ty, bits);
        self.append_op(block, op, [a, b])
    }

    /// Lets `rebuild` take the instructions out of `block`, and place them anew. It returns the block in which they end:
    /// `block` itself, or a new one that gets the terminator.
    pub(crate) fn rebuild_block(&mut self, block: Block, rebuild: impl FnOnce(&mut Self) -> Block) {
        let terminator = *self.terminator(block);
        let tail = rebuild(self);
        if tail != block {
            self.blocks[tail].terminator = terminator;
            terminator.successors().iter().for_each(|&to| self.rename_pred(to, block, tail));
        }
    }

    pub(crate) fn map_terminator(&mut self, block: Block, mut map: impl FnMut(Id) -> Id) {
        match &mut self.blocks[block].terminator {
            Terminator::Branch(condition, _) => *condition = map(*condition),
            Terminator::Return(list) => self.lists[list.range()].iter_mut().for_each(|result| *result = map(*result)),
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
    }

    /// Tells the phis of `block` that what came from `old` now comes from `new`.
    pub(crate) fn rename_pred(&mut self, block: Block, old: Block, new: Block) {
        for n in 0..self.blocks[block].insts.len() {
            let Op::Phi(list) = self.insts[self.blocks[block].insts[n]].op else { break };
            self.incoming[list.range()]
                .iter_mut()
                .filter(|incoming| incoming.from == old)
                .for_each(|incoming| incoming.from = new);
        }
    }

    /// Makes the edge from `from` to `old` lead to `new`.
    pub(crate) fn retarget(&mut self, from: Block, old: Block, new: Block) {
        let successors = self.blocks[from].terminator.successors_mut();
        successors.iter_mut().filter(|to| **to == old).for_each(|to| *to = new);
    }
}
