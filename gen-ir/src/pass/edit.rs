//! Edits in place that several passes make.

use alloc::vec;
use alloc::vec::Vec;

use crate::{Access, Block, Function, Id, Inst, IntCond, Op, Slot, Space, Terminator, Type};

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
            Op::Call(_, list) => self.lists[list.range()].iter_mut().for_each(|arg| *arg = map(*arg)),
            _ => self.insts[id].args_mut().iter_mut().for_each(|arg| *arg = map(*arg)),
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

    /// Appends to `to` copies of the instructions of `from`, which has no phis and no calls, noting each in `copies`.
    /// Operands from `from` itself become their copies.
    pub(crate) fn copy_insts(&mut self, from: Block, to: Block, copies: &mut [Id]) {
        for n in 0..self.insts(from).len() {
            let id = self.insts(from)[n];
            let mut inst = self[id];
            inst.args_mut().iter_mut().for_each(|arg| *arg = copies[arg.index()]);
            copies[id.index()] = self.append(to, inst);
        }
    }

    /// Sends through private memory the phis of the blocks that `unphi` picks, and each use of a value from another
    /// block that `crosses` picks, given the two blocks. Control flow there can then be changed freely; promotion
    /// makes SSA of it again.
    pub(crate) fn demote(&mut self, unphi: impl Fn(Block) -> bool, crosses: impl Fn(Block, Block) -> bool) {
        let mut homes = crate::analysis::homes(self);
        let mut cells = vec![Id::NONE; self.insts.len()];
        let mut list = Vec::new();
        for block in self.blocks().filter(|&block| unphi(block)) {
            for id in core::mem::take(&mut self.blocks[block].insts) {
                if let Op::Phi(operands) = self[id].op {
                    let cell = self.cell(self[id].ty);
                    for n in operands.range() {
                        let (incoming, mut tail) = (self.incoming[n], Vec::new());
                        self.write_cell(&mut tail, cell, incoming.value);
                        self.blocks[incoming.from].insts.append(&mut tail);
                    }
                    let value = self.read_cell(&mut list, cell, self[id].ty);
                    self.insts[id] = self[value];
                    list.pop();
                }
                list.push(id);
            }
            // A block that is its own predecessor has just been given stores.
            list.append(&mut self.blocks[block].insts);
            self.blocks[block].insts = core::mem::take(&mut list);
        }
        homes.truncate(cells.len());
        let mut reload = |function: &mut Self, list: &mut Vec<Id>, block: Block, value: Id| {
            let home = homes.get(value.index()).copied().unwrap_or(block);
            if home == block || function[value].op.is_leaf() || !crosses(home, block) {
                return value;
            }
            if cells[value.index()] == Id::NONE {
                cells[value.index()] = function.cell(function[value].ty);
            }
            function.read_cell(list, cells[value.index()], function[value].ty)
        };
        for block in self.blocks() {
            for id in core::mem::take(&mut self.blocks[block].insts) {
                for n in 0..self[id].args().len() {
                    self.insts[id].args[n] = reload(self, &mut list, block, self[id].args[n]);
                }
                list.push(id);
            }
            if let Terminator::Branch(condition, to) = *self.terminator(block) {
                self.blocks[block].terminator = Terminator::Branch(reload(self, &mut list, block, condition), to);
            }
            self.blocks[block].insts = core::mem::take(&mut list);
        }
        // A phi reads its operand at the end of the predecessor.
        for block in self.blocks() {
            for n in 0..self.phis(block).len() {
                let Op::Phi(operands) = self[self.insts(block)[n]].op else { continue };
                for n in operands.range() {
                    let incoming = self.incoming[n];
                    self.incoming[n].value = reload(self, &mut list, incoming.from, incoming.value);
                    self.blocks[incoming.from].insts.append(&mut list);
                }
            }
        }
        self.store_after_definitions(&cells);
    }

    fn store_after_definitions(&mut self, cells: &[Id]) {
        let cell_of = |id: Id| cells.get(id.index()).copied().filter(|&cell| cell != Id::NONE);
        for block in self.blocks() {
            if !self.insts(block).iter().any(|&id| cell_of(id).is_some()) {
                continue;
            }
            let phis = self.phis(block).len();
            let old = core::mem::take(&mut self.blocks[block].insts);
            let mut list = old[..phis].to_vec();
            for (n, &id) in old.iter().enumerate() {
                list.extend((n >= phis).then_some(id));
                if let Some(cell) = cell_of(id) {
                    self.write_cell(&mut list, cell, id);
                }
            }
            self.blocks[block].insts = list;
        }
    }

    /// The address of a new slot that can hold a `ty`.
    pub(crate) fn cell(&mut self, ty: Type) -> Id {
        let size = stored(ty).bytes();
        let slot = self.slots.push(Slot { size, align: size });
        self.make(Op::SlotAddr(slot), Type::Ptr, &[])
    }

    pub(crate) fn write_cell(&mut self, list: &mut Vec<Id>, cell: Id, mut value: Id) {
        let ty = stored(self[value].ty);
        if ty != self[value].ty {
            value = self.make_in(list, Op::ZExt, ty, &[value]);
        }
        self.make_in(list, Op::Store(Access::new(Space::Private, ty.bytes())), Type::Void, &[cell, value]);
    }

    pub(crate) fn read_cell(&mut self, list: &mut Vec<Id>, cell: Id, ty: Type) -> Id {
        let value = self.make_in(list, Op::Load(Access::new(Space::Private, stored(ty).bytes())), stored(ty), &[cell]);
        if ty != Type::Bool {
            return value;
        }
        let zero = self.make(Op::Const(0), stored(ty), &[]);
        self.make_in(list, Op::ICmp(IntCond::Ne), ty, &[value, zero])
    }
}

/// The type as which a value lies in memory.
pub(crate) fn stored(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}
