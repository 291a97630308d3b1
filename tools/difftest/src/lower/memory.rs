//! From a tree to IR: accesses, with every index brought into range or checked.

use fastrand::Rng;
use gen_ir::{Access, AtomicOp, Fence, Global, IntCond, Op, Space, Type, Value};

use super::{CURSOR_STEP, Lowering};
use crate::signature::{self, CONSTANTS, INPUT, MAX_GROUP, MAX_GROUPS, OWN_BYTES, STRUCT, TABLE_BYTES};
use crate::tree::{Expr, Indexing, MAX_ROUNDS, Memory, Place};

#[derive(Clone, Copy)]
struct Location {
    address: Value,
    access: Access,
    /// Whether the address is in range, unless that is certain.
    is_inside: Option<Value>,
}

pub(super) fn space(memory: Memory) -> Space {
    match memory {
        Memory::Input | Memory::Cursor | Memory::Output | Memory::Global | Memory::Alternating => Space::Global,
        Memory::ConstantBuffer | Memory::ConstantTable | Memory::SmallTable => Space::Constant,
        Memory::Local | Memory::Shared => Space::Local,
        Memory::Struct | Memory::Array(_) => Space::Private,
    }
}

impl Lowering<'_> {
    /// Makes a memory at the kernel's start, and gives it defined content.
    pub(super) fn prepare(&mut self, memory: Memory) {
        if self.bases.iter().any(|&(known, _)| known == memory) {
            return;
        }
        let base = match memory {
            Memory::Input | Memory::Cursor | Memory::Struct => return,
            Memory::Alternating => return [Memory::Output, Memory::Global].into_iter().for_each(|it| self.prepare(it)),
            Memory::ConstantBuffer => self.b.param(CONSTANTS),
            Memory::Output => self.own_output(),
            Memory::ConstantTable | Memory::SmallTable => {
                let table =
                    Global::constant("table", 8, signature::data(&mut Rng::with_seed(0), self.extent(memory).0));
                self.b.global(self.module.add_global(table))
            }
            Memory::Global => {
                let shares =
                    self.module.add_global(Global::new("shares", Space::Global, MAX_GROUPS * MAX_GROUP * OWN_BYTES, 8));
                let (shares, item) = (self.b.global(shares), self.item());
                self.b.element(shares, item, OWN_BYTES)
            }
            Memory::Local => {
                let cells = self.module.add_global(Global::new("cells", Space::Local, MAX_GROUP * OWN_BYTES, 8));
                let (cells, item) = (self.b.global(cells), self.local_item());
                let own = self.b.element(cells, item, OWN_BYTES);
                self.fill(own, Space::Local, Type::I32, OWN_BYTES / 4)
            }
            Memory::Shared => {
                let copy = self.b.global(self.module.add_global(Global::new("copy", Space::Local, TABLE_BYTES, 16)));
                let (item, input) = (self.local_item(), self.b.param(INPUT));
                let is_first = self.with_constant(Op::ICmp(IntCond::Eq), item, 0u32);
                self.b.if_then(is_first, |b| {
                    for offset in (0..TABLE_BYTES.into()).step_by(8) {
                        let [from, to] = [input, copy].map(|start| b.offset(start, offset));
                        let value = b.load(Type::I64, Space::Global, from);
                        b.store(Space::Local, to, value);
                    }
                });
                self.b.inst(Op::Barrier(Fence::Local), Type::Void, &[]);
                copy
            }
            Memory::Array(array) => {
                let (ty, length) = self.program.arrays[array];
                // Every other array is aligned as one of vectors would be.
                let slot = self.b.slot(ty.bytes() * length, [ty.bytes(), 16][array % 2]);
                self.fill(slot, Space::Private, ty, length)
            }
        };
        self.bases.push((memory, base));
    }

    /// Copies the start of the input to `base`, and returns that.
    fn fill(&mut self, base: Value, space: Space, ty: Type, length: u32) -> Value {
        for offset in (0..length).map(|index| i64::from(index * ty.bytes())) {
            let [from, to] = [self.b.param(INPUT), base].map(|start| self.b.offset(start, offset));
            let value = self.b.load(ty, Space::Global, from);
            let value = self.without_nan(value);
            self.b.store(space, to, value);
        }
        base
    }

    /// A memory's size and alignment.
    fn extent(&self, memory: Memory) -> (u32, u32) {
        match memory {
            Memory::Input | Memory::ConstantBuffer | Memory::ConstantTable => (TABLE_BYTES, 8),
            Memory::Cursor => (TABLE_BYTES - MAX_ROUNDS * CURSOR_STEP, 8),
            Memory::Array(array) => {
                let (ty, length) = self.program.arrays[array];
                (ty.bytes() * length, ty.bytes())
            }
            _ => (OWN_BYTES, 8),
        }
    }

    pub(super) fn base(&self, memory: Memory) -> Value {
        match (memory, self.carried) {
            (Memory::Struct, _) => self.b.param(STRUCT),
            (Memory::Cursor, Some(carried)) => carried.cursor,
            (Memory::Alternating, Some(carried)) => carried.alternating,
            (Memory::Alternating, None) => self.base(Memory::Output),
            _ => self.bases.iter().find(|&&(known, _)| known == memory).map_or(self.b.param(INPUT), |&(_, base)| base),
        }
    }

    /// Where a `ty` is at `place`, from the index and the condition that open `operands`.
    fn locate(&mut self, ty: Type, place: Place, operands: &[Expr]) -> Location {
        let is_roomy = |memory| self.extent(memory).0 >= ty.bytes();
        let memory = if is_roomy(place.memory) { place.memory } else { Memory::Struct };
        // A generic pointer cannot point to constants.
        let is_constant = |memory| space(memory) == Space::Constant;
        let other =
            place.other.filter(|&other| is_roomy(other) && is_constant(other) == is_constant(memory)).unwrap_or(memory);
        let ((size, align), (other_size, other_align)) = (self.extent(memory), self.extent(other));
        let mut base = self.base(memory);
        if other != memory {
            let condition = self.value(&operands[1]);
            base = self.b.select(condition, base, self.base(other));
        }
        let is_present = place.may_be_null.then(|| {
            let (condition, null) = (self.value(&operands[1]), self.b.constant(Type::Ptr, 0));
            base = self.b.select(condition, base, null);
            self.b.binary(Op::ICmp(IntCond::Ne), base, null)
        });
        let (unit, elements) = (if place.is_unaligned { 1 } else { ty.bytes() }, size.min(other_size) / ty.bytes());
        let run = if elements > 2 * Place::RUN { Place::RUN } else { 1 };
        let indices = (elements - run) * ty.bytes() / unit + 1;
        let index = self.value(&operands[0]);
        let (element, is_inside) = if place.indexing == Indexing::Checked {
            let wide = self.b.convert(Op::ZExt, Type::I64, index);
            (self.b.element(base, index, unit), Some(self.with_constant(Op::ICmp(IntCond::LtU), wide, indices)))
        } else {
            (self.element(base, index, indices, unit, place.indexing), None)
        };
        let is_inside = is_inside.into_iter().chain(is_present).reduce(|a, b| self.b.binary(Op::And, a, b));
        let address = self.b.offset(element, i64::from(place.step % run * ty.bytes()));
        let space = if space(memory) == space(other) { space(memory) } else { Space::Generic };
        let access = Access::new(space, unit.min(align).min(other_align)).with_volatile(place.is_volatile);
        Location { address, access, is_inside }
    }

    /// Writes an access whose first operand is the address. One that is out of range is skipped, and gives 0.
    fn access(&mut self, op: Op, ty: Type, at: Location, values: &[Value]) -> Value {
        let operands = [&[at.address], values].concat();
        let Some(is_inside) = at.is_inside else { return self.b.inst(op, ty, &operands) };
        let result = (ty != Type::Void).then(|| {
            let zero = self.b.constant(ty, 0);
            self.b.variable(zero)
        });
        self.b.if_then(is_inside, |b| {
            let value = b.inst(op, ty, &operands);
            result.into_iter().for_each(|result| b.set(result, value));
        });
        result.map_or(is_inside, |result| self.b.get(result))
    }

    /// The address of one of `count` elements, `unit` apart, which `index` picks.
    fn element(&mut self, base: Value, index: Value, count: u32, unit: u32, indexing: Indexing) -> Value {
        if count < 8 {
            let index = self.with_constant(Op::RemU, index, count);
            return self.b.element(base, index, unit);
        }
        let half = 1u32 << (count.ilog2().min(7) - 1);
        let is_induction = matches!(indexing, Indexing::Induction | Indexing::Consecutive) && half > MAX_ROUNDS;
        let mut index = self.with_constant(Op::And, index, if is_induction { half - 1 } else { 2 * half - 1 });
        if is_induction {
            let (round, first) = (
                self.round(),
                self.b.convert(if index.ty() == Type::I64 { Op::Trunc } else { Op::ZExt }, Type::I32, index),
            );
            let stride = if indexing == Indexing::Consecutive { 1 } else { half / (MAX_ROUNDS + 1) };
            let distance = self.with_constant(Op::Mul, round, stride);
            index = self.b.binary(Op::Add, first, distance);
        }
        if indexing != Indexing::Signed {
            return self.b.element(base, index, unit);
        }
        let (middle, signed) = (self.b.offset(base, (half * unit).into()), self.with_constant(Op::Sub, index, half));
        let wide = self.b.convert(Op::SExt, Type::I64, signed);
        let bytes = self.with_constant(Op::Mul, wide, unit);
        self.b.inst(Op::PtrAdd, Type::Ptr, &[middle, bytes])
    }

    pub(super) fn load(&mut self, ty: Type, place: Place, operands: &[Expr]) -> Value {
        let at = self.locate(ty, place, operands);
        self.access(Op::Load(at.access), ty, at, &[])
    }

    pub(super) fn store(&mut self, place: Place, operands: &[Expr]) {
        let (at, value) = (self.locate(operands[2].ty, place, operands), self.value(&operands[2]));
        let value = self.without_nan(value);
        self.access(Op::Store(at.access), Type::Void, at, &[value]);
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, ty: Type, place: Place, operands: &[Expr]) -> Value {
        let at = self.locate(ty, place, operands);
        let count = if op == AtomicOp::CompareExchange { 2 } else { 1 };
        let values: Vec<_> = operands[2..][..count].iter().map(|operand| self.value(operand)).collect();
        self.access(Op::Atomic(op, at.access.space()), ty, at, &values)
    }
}
