//! Appending instructions through the simplifier and value numbering.

use core::mem;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::KEPT_ENTRIES;
use super::bits::known_zeros;
use super::dominators::Dominators;
use super::memory::KnownMemory;
use super::numbering::Numbering;
use crate::analysis::Location;
use crate::{Block, Effects, Function, Id, Incoming, Inst, Intrinsic, List, Op, Terminator, Type};

/// The function that [`rewrite`](super::rewrite) is writing.
///
/// What is asked for may not be what is written: the value given back is equal, but can be a constant, a simpler
/// instruction or an earlier one. Operands must be values of this writer, of the types that the operation takes.
#[derive(Debug)]
pub struct Writer {
    pub(crate) function: Function,
    current: Block,
    dominators: Dominators,
    /// Of the instructions that have no effect on memory.
    numbering: Numbering,
    /// The operand lists of intrinsics. Equal ones are shared, so that their instructions compare equal.
    lists: HashMap<SmallVec<[Id; 12]>, List>,
    pub(super) memory: KnownMemory,
}

impl Writer {
    /// One that has no function to write yet.
    pub(super) fn new() -> Self {
        let (current, dominators, numbering, lists, memory) = Default::default();
        Self { function: Function::empty(), current, dominators, numbering, lists, memory }
    }

    /// Starts an empty function with the signature and slots of `old`.
    pub(super) fn start_like(&mut self, old: &Function) {
        let room = old.insts.len() + old.insts.len() / 4;
        self.take_head_of(old, room);
        self.dominators.reset(old.blocks.len());
        self.numbering.reset(room);
        self.lists.clear();
        self.lists.shrink_to(KEPT_ENTRIES);
        self.memory.reset(old.insts.len() / 8);
        self.add_block();
    }

    /// A clone of `old`, in the memory that the next function would have had.
    pub(super) fn copy_of(&mut self, old: &Function) -> Function {
        self.take_head_of(old, old.insts.len() + old.insts.len() / 4);
        for block in old.blocks.values() {
            let copy = self.function.add_block();
            let copy = &mut self.function.blocks[copy];
            copy.insts.clone_from(&block.insts);
            (copy.unroll, copy.terminator) = (block.unroll, block.terminator);
        }
        self.function.insts.extend(old.insts.values().copied());
        self.function.zeros.extend(old.zeros.values().copied());
        self.function.incoming.clone_from(&old.incoming);
        self.function.lists.clone_from(&old.lists);
        self.finish()
    }

    fn take_head_of(&mut self, old: &Function, room: usize) {
        let function = &mut self.function;
        function.name.clone_from(&old.name);
        function.params.clone_from(&old.params);
        function.results.clone_from(&old.results);
        function.kernel.clone_from(&old.kernel);
        function.slots.extend(old.slots.values().copied());
        function.zeros.reserve(room);
        function.insts.reserve(room);
        function.blocks.reserve(old.blocks.len());
        function.incoming.reserve(old.incoming.len());
    }

    /// Goes on with `self.function` as it is, knowing its leaves alone.
    pub(super) fn reopen(&mut self) {
        let Self { function, dominators, numbering, .. } = self;
        function.ids().next_back().into_iter().for_each(|last| function.add_known_zeros(last, 0));
        dominators.reset(function.blocks.len());
        (1..function.blocks.len()).for_each(|_| dominators.push([]));
        numbering.reset(function.insts.len());
        for (id, inst) in &function.insts {
            numbering.define(Block::ENTRY);
            if inst.op.is_leaf() {
                numbering.note_leaf(&function.insts, id);
            }
        }
        self.lists.clear();
        self.memory.reset(0);
    }

    pub(super) fn finish(&mut self) -> Function {
        Function { line: None, ..mem::replace(&mut self.function, Function::empty()) }
    }

    /// Takes over the memory of a function that is no longer needed.
    pub(super) fn recycle(&mut self, mut function: Function) {
        function.clear();
        self.function = function;
    }

    fn add_block(&mut self) {
        self.current = self.function.add_block();
    }

    /// Makes room for `count` more instructions in the current block.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize) {
        self.function.blocks[self.current].insts.reserve(count);
    }

    /// What has been written so far.
    #[inline]
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, id: Id) -> Type {
        self.function[id].ty
    }

    /// Writes any instruction but a phi. A call or an intrinsic takes `args` in place of its list.
    #[inline(always)]
    pub fn inst(&mut self, op: Op, ty: Type, args: &[Id]) -> Id {
        match op {
            Op::Intrinsic(which, _) => self.intrinsic(which, args),
            Op::Call(..) => self.call(op, ty, args),
            _ => {
                let [a, b, c] = Inst::padded(args);
                self.write(&op, ty, a, b, c)
            }
        }
    }

    fn call(&mut self, op: Op, ty: Type, args: &[Id]) -> Id {
        let list = self.function.add_list(args.iter().copied());
        self.write_any(&op.with_list(list), ty, Id::NONE, Id::NONE, Id::NONE)
    }

    /// Writes an intrinsic. Several results are all written at once, since they must stand in its block.
    pub fn intrinsic(&mut self, which: Intrinsic, args: &[Id]) -> Id {
        let list = *self.lists.entry_ref(args).or_insert_with(|| self.function.add_list(args.iter().copied()));
        let value = self.write_any(&Op::Intrinsic(which, list), which.ty(), Id::NONE, Id::NONE, Id::NONE);
        for (index, &ty) in (0..).zip(which.results()).filter(|_| which.ty() == Type::Void) {
            self.inst(Op::CallResult(index), ty, &[value]);
        }
        value
    }

    /// Each of the commonest operations has its own copy of the simplifier, from which the compiler has dropped all
    /// that concerns the others.
    #[inline(always)]
    fn write(&mut self, op: &Op, ty: Type, a: Id, b: Id, c: Id) -> Id {
        macro_rules! specialised {
            ($($count:literal: $($op:ident)*;)*) => {
                match *op {
                    $($(Op::$op => {
                        #[inline(never)]
                        fn write(out: &mut Writer, ty: Type, a: Id, b: Id, c: Id) -> Id {
                            out.write_pure(Inst::new(Op::$op, ty, &[a, b, c][..$count]))
                        }
                        write(self, ty, a, b, c)
                    })*)*
                    Op::Const(bits) => self.constant(ty, bits),
                    _ => self.write_any(op, ty, a, b, c),
                }
            };
        }
        specialised! {
            1: ZExt SExt Trunc Low High;
            2: Add Mul And Or Xor Shl ShrU PtrAdd Pack FAdd FMul;
            3: Fma;
        }
    }

    /// The operands go from function to function one by one. An [`Inst`] would be stored in pieces and read back whole,
    /// which stalls the processor.
    #[inline(never)]
    fn write_any(&mut self, op: &Op, ty: Type, a: Id, b: Id, c: Id) -> Id {
        match op.effects() {
            Effects::NONE if !op.is_leaf() => self.write_pure(Inst::of_padded(*op, ty, [a, b, c])),
            Effects::NONE | Effects::CONVERGENT => self.number_any(op, ty, a, b, c),
            _ => self.write_impure(op, ty, a, b, c),
        }
    }

    #[inline(always)]
    fn write_pure(&mut self, mut inst: Inst) -> Id {
        match self.simplify(&mut inst) {
            Some(simpler) => simpler,
            None => self.number(inst),
        }
    }

    /// Forwards what memory is known to hold to a load, and notes what any other instruction does to it.
    #[inline(never)]
    fn write_impure(&mut self, op: &Op, ty: Type, a: Id, b: Id, c: Id) -> Id {
        let inst = Inst::of_padded(*op, ty, [a, b, c]);
        let Some(location) = Location::of_inst(&self.function, &inst) else { return self.push(inst, !inst.ty.mask()) };
        let value = match (inst.op, inst.op.effects()) {
            (Op::Load(_), Effects::READS) => {
                let dominates = |block| self.dominators.dominates(block, self.current);
                if let Some(known) = self.memory.recall(location, dominates) {
                    return self.convert(Op::Bitcast, inst.ty, known);
                }
                Some(self.function.insts.next_key())
            }
            (Op::Store(_), Effects::WRITES) => Some(inst.args[1]),
            _ => None,
        };
        if inst.op.has_effect() {
            self.memory.clobber(location);
        }
        value.into_iter().for_each(|value| self.memory.remember(location, value, self.current));
        self.push(inst, !inst.ty.mask())
    }

    /// A constant, from the low bits of `bits`.
    #[inline(never)]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        self.number(Inst::new(Op::Const(bits & ty.mask()), ty, &[]))
    }

    /// An operation whose operands decide its type.
    #[inline(always)]
    pub fn op<const N: usize>(&mut self, op: Op, args: [Id; N]) -> Id {
        self.inst(op, crate::typing::result_type(op, self.ty(args[0]), self.ty(args[N - 1])), &args)
    }

    /// An operation on `a` and a constant of its type.
    #[inline]
    pub fn op_with(&mut self, op: Op, a: Id, bits: u64) -> Id {
        let b = self.constant(self.ty(a), bits);
        self.op(op, [a, b])
    }

    /// A conversion of `a` to `ty`, or `a` itself if it has that type.
    #[inline]
    pub fn convert(&mut self, op: Op, ty: Type, a: Id) -> Id {
        if self.ty(a) == ty { a } else { self.inst(op, ty, &[a]) }
    }

    /// Cuts an integer to `ty`, or widens it by `widen`.
    pub fn resize(&mut self, widen: Op, ty: Type, a: Id) -> Id {
        self.convert(if ty.bits() < self.ty(a).bits() { Op::Trunc } else { widen }, ty, a)
    }

    /// Appends an instruction, of whose value the bits `zeros` are known.
    #[inline(always)]
    fn push(&mut self, inst: Inst, zeros: u64) -> Id {
        self.function.zeros.push(zeros);
        self.numbering.define(if inst.op.is_leaf() { Block::ENTRY } else { self.current });
        self.function.append(self.current, inst)
    }

    #[inline(always)]
    fn number(&mut self, inst: Inst) -> Id {
        // Only within one block is it certain that the same work-items run two sub-group operations.
        let (is_leaf, is_pure) = (inst.op.is_leaf(), inst.op.is_pure());
        let (dominators, current) = (&self.dominators, self.current);
        let is_available = move |block| is_leaf || block == current || is_pure && dominators.dominates(block, current);
        match self.numbering.find(&self.function.insts, inst, is_available) {
            Some(earlier) => earlier,
            None => self.push(inst, known_zeros(&self.function, &inst)),
        }
    }

    #[inline(never)]
    fn number_any(&mut self, op: &Op, ty: Type, a: Id, b: Id, c: Id) -> Id {
        self.number(Inst::of_padded(*op, ty, [a, b, c]))
    }

    #[inline]
    pub(super) fn current(&self) -> Block {
        self.current
    }

    /// Goes on in a new block, whose forward edges come from `preds`.
    pub(super) fn start_block(&mut self, preds: impl IntoIterator<Item = Block>) -> Block {
        self.dominators.push(preds);
        self.add_block();
        self.current
    }

    pub(crate) fn resume(&mut self, block: Block) {
        self.current = block;
    }

    pub(super) fn in_entry(&mut self, write: impl FnOnce(&mut Self) -> Id) -> Id {
        let outer = mem::replace(&mut self.current, Block::ENTRY);
        let value = write(self);
        self.current = outer;
        value
    }

    pub(super) fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.current].terminator = terminator;
    }

    /// A phi with no operands yet, of which the bits `zeros` are known.
    pub(super) fn phi(&mut self, ty: Type, zeros: u64) -> Id {
        self.push(Inst::new(Op::Phi(List::default()), ty, &[]), zeros | !ty.mask())
    }

    /// The value that `incoming` make together: a phi, unless all that are defined agree.
    pub(super) fn merge(&mut self, incoming: impl Iterator<Item = Incoming> + Clone) -> Id {
        let mut values = incoming.clone().map(|incoming| incoming.value);
        let first = values.clone().next().unwrap_or(Id::NONE);
        if values.clone().all(|value| value == first) {
            return first;
        }
        let mut defined = values.clone().filter(|&value| !matches!(self.function[value].op, Op::Undef));
        if let Some(only) = defined.next()
            && defined.all(|value| value == only)
            && self.function[only].op.is_leaf()
        {
            return only;
        }
        let zeros = values.by_ref().fold(u64::MAX, |zeros, value| zeros & self.function.known_zeros(value));
        let phi = self.phi(self.ty(first), zeros);
        self.function.set_incoming(phi, incoming);
        phi
    }
}
