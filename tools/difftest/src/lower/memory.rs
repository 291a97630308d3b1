//! From a tree to IR: accesses, with every index brought into range.

use fastrand::Rng;
use gen_ir::{Access, AtomicOp, Global, Op, Space, Type, Value};

use super::Lowering;
use crate::signature::{self, CONSTANTS, INPUT, MAX_GROUP, OWN_BYTES, STRUCT, TABLE_BYTES};
use crate::tree::{Expr, Memory, Place};

fn space(memory: Memory) -> Space {
    match memory {
        Memory::Input | Memory::Output => Space::Global,
        Memory::ConstantBuffer | Memory::ConstantTable => Space::Constant,
        Memory::Local => Space::Local,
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
            Memory::Input => return,
            Memory::ConstantBuffer => self.b.param(CONSTANTS),
            Memory::Struct => self.b.param(STRUCT),
            Memory::Output => self.own_output(),
            Memory::ConstantTable => {
                let table = Global::constant("table", 8, signature::data(&mut Rng::with_seed(0), TABLE_BYTES));
                self.b.global(self.module.add_global(table))
            }
            Memory::Local => {
                let cells = self.module.add_global(Global::new("cells", Space::Local, MAX_GROUP * OWN_BYTES, 8));
                let (cells, item) = (self.b.global(cells), self.local_item());
                let own = self.b.element(cells, item, OWN_BYTES);
                self.fill(own, Space::Local, Type::I32, OWN_BYTES / 4)
            }
            Memory::Array(array) => {
                let (ty, length) = self.program.arrays[array];
                let slot = self.b.slot(ty.bytes() * length, ty.bytes());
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
            Memory::Array(array) => {
                let (ty, length) = self.program.arrays[array];
                (ty.bytes() * length, ty.bytes())
            }
            _ => (OWN_BYTES, 8),
        }
    }

    fn base(&self, memory: Memory) -> Value {
        self.bases.iter().find(|&&(known, _)| known == memory).map_or(self.b.param(INPUT), |&(_, base)| base)
    }

    /// The address of a `ty` at `place`, from the index and the condition that open `operands`.
    fn address(&mut self, ty: Type, place: Place, operands: &[Expr]) -> (Value, Access) {
        let is_roomy = |memory| self.extent(memory).0 >= ty.bytes();
        let memory = if is_roomy(place.memory) { place.memory } else { Memory::Struct };
        // A generic pointer cannot point to constants.
        let is_constant = |memory| space(memory) == Space::Constant;
        let other =
            place.other.filter(|&other| is_roomy(other) && is_constant(other) == is_constant(memory)).unwrap_or(memory);
        let ((size, align), (other_size, other_align)) = (self.extent(memory), self.extent(other));
        let start =
            |this: &Self, memory| if memory == Memory::Struct { this.b.param(STRUCT) } else { this.base(memory) };
        let mut base = start(self, memory);
        if other != memory {
            let condition = self.value(&operands[1]);
            base = self.b.select(condition, base, start(self, other));
        }
        let (unit, elements) = (if place.is_unaligned { 1 } else { ty.bytes() }, size.min(other_size) / ty.bytes());
        let run = if elements > 2 * Place::RUN { Place::RUN } else { 1 };
        let indices = (elements - run) * ty.bytes() / unit + 1;
        let index = self.value(&operands[0]);
        let index = match indices {
            ..8 => self.with_constant(Op::RemU, index, indices),
            _ => self.with_constant(Op::And, index, (1u32 << indices.ilog2().min(7)) - 1),
        };
        let element = self.b.element(base, index, unit);
        let address = self.b.offset(element, i64::from(place.step % run * ty.bytes()));
        let space = if space(memory) == space(other) { space(memory) } else { Space::Generic };
        (address, Access::new(space, unit.min(align).min(other_align)).with_volatile(place.is_volatile))
    }

    pub(super) fn load(&mut self, ty: Type, place: Place, operands: &[Expr]) -> Value {
        let (address, access) = self.address(ty, place, operands);
        self.b.inst(Op::Load(access), ty, &[address])
    }

    pub(super) fn store(&mut self, place: Place, operands: &[Expr]) {
        let ((address, access), value) = (self.address(operands[2].ty, place, operands), self.value(&operands[2]));
        let value = self.without_nan(value);
        self.b.inst(Op::Store(access), Type::Void, &[address, value]);
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, place: Place, operands: &[Expr]) -> Value {
        let (address, access) = self.address(Type::I32, place, operands);
        let count = if op == AtomicOp::CompareExchange { 2 } else { 1 };
        let values = operands[2..][..count].iter().map(|operand| self.value(operand));
        let arguments: Vec<_> = [address].into_iter().chain(values).collect();
        self.b.inst(Op::Atomic(op, access.space()), Type::I32, &arguments)
    }
}
