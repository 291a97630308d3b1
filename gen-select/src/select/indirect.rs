//! Memory that lives in registers, and moves through the address register.

use gen_ir::backend::Memory;
use gen_ir::{Id, ParamKind};
use gen_isa::payload::Content;
use gen_isa::{CondMod, Opcode, Type};

use super::Selector;
use super::integer::extremum;
use super::operand::{immediate, raw_type};
use crate::builder::{Kind, Value};

/// The `ty` at a constant offset of `size` shared bytes, unless that is outside them.
fn element(bytes: Value, size: u32, offset: u64, ty: Type) -> Option<Value> {
    let offset = u32::try_from(offset).ok().filter(|&offset| offset < size && offset.is_multiple_of(ty.bytes()))?;
    Some(bytes.map(|op| op.with_type(ty).offset(offset)))
}

impl Selector<'_> {
    /// Gives the frame's arrays their registers, and fills those of its tables.
    pub(super) fn reserve_arrays(&mut self) {
        let (frame, span, out) = (self.frame, self.out.span(), &mut self.out);
        let cells = |&cells: &u32| out.array_for(span, 4 * cells * u32::from(span), Type::UD).as_kind(Kind::Lanes);
        self.arrays = frame.arrays.iter().map(cells).collect();
        let shared = |&bytes: &u32| out.array(bytes, Type::UD).as_kind(Kind::Scalar);
        self.uniform_arrays = frame.uniform_arrays.iter().map(shared).collect();
        for dwords in &frame.tables {
            let table = out.raw(4 * dwords.len() as u32, Type::UD).as_kind(Kind::Scalar);
            (0..).zip(dwords).for_each(|(n, &dword)| out.mov(table.map(|op| op.at(n)), dword.into()));
            self.constant_tables.push(table);
        }
    }

    /// An offset that is fit for `a0`. A scalar gets there even in a thread that only follows another, where it may be
    /// anything, so such a thread takes 0.
    pub(super) fn safe_offset(&mut self, offset: Value) -> Value {
        if !offset.is_uniform() || !self.may_only_follow() {
            return offset;
        }
        let safe = self.out.scalar(Type::UW);
        self.out.mov(safe, Value::imm(0, Type::UW));
        self.if_any_lane(1, |out| out.mov(safe, offset));
        safe
    }

    pub(super) fn load_from_registers(&mut self, id: Id, memory: Memory) -> Value {
        let (address, ty) = (self.function[id].args()[0], raw_type(self.function[id].ty()));
        let known = self.function.constant(address).map(|offset| offset as u32);
        let dst = self.out.temp(self.is_uniform(id), Type::UD);
        match memory {
            Memory::Argument(param) => {
                let kind = self.function.kernel().map(|kernel| kernel.params[usize::from(param)].kind);
                let Some(ParamKind::Bytes { size, .. }) = kind else { return self.unexpected(id) };
                let bytes = self.out.field(Content::Value { argument: param.into(), start: 0 }, size, ty);
                return self.load_shared(dst, bytes, size, id);
            }
            Memory::Table(index) => {
                let size = 4 * self.frame.tables[usize::from(index)].len() as u32;
                return self.load_shared(dst, self.constant_tables[usize::from(index)], size, id);
            }
            Memory::UniformArray(index) => {
                let (array, size) =
                    (self.uniform_arrays[usize::from(index)], self.frame.uniform_arrays[usize::from(index)]);
                let element = self.load_shared(dst, array, size, id);
                // A later store may change the array.
                if known.is_some() {
                    self.out.mov(dst, element);
                }
            }
            Memory::Array(index) if let Some(offset) = known => match self.cell(index, offset) {
                Some(cell) => self.out.mov(dst, cell),
                None => self.out.mov(dst, Value::imm(0, Type::UD)),
            },
            Memory::Array(index) => {
                let (array, offset) = (self.arrays[usize::from(index)], self.cell_offset(address));
                if offset.is_uniform() {
                    self.out.indirect_vector_move(dst, array, offset);
                } else {
                    let (lane, own) = (self.lane_numbers(), self.out.vector(Type::UW));
                    // Each register of the array starts again with its first lane.
                    let first = lane.lane(0).as_kind(Kind::Raw);
                    self.out.op(Opcode::Shl, own, [first, Value::imm(2, Type::UW)]);
                    self.out.op(Opcode::Add, own, [own, offset]);
                    self.out.indirect_move(dst, array, own);
                }
            }
            _ => return self.unexpected(id),
        }
        dst.view(ty, 0)
    }

    /// What the load `id` reads from `size` bytes that all lanes share: a view of them, or else their copy in `dst`.
    fn load_shared(&mut self, dst: Value, bytes: Value, size: u32, id: Id) -> Value {
        let (address, ty) = (self.function[id].args()[0], raw_type(self.function[id].ty()));
        match self.function.constant(address) {
            Some(offset) => element(bytes, size, offset, ty).unwrap_or(immediate(0, ty)),
            None => {
                let offset = self.part(address, Type::UW, 0);
                let offset = self.safe_offset(offset);
                self.out.indirect_move(dst, bytes.map(|op| op.with_type(ty)), offset);
                dst.view(ty, 0)
            }
        }
    }

    /// The address and the value are uniform, so the thread makes one scalar move.
    pub(super) fn store_to_uniform_array(&mut self, index: u16, address: Id, value: Id) {
        let (array, size) = (self.uniform_arrays[usize::from(index)], self.frame.uniform_arrays[usize::from(index)]);
        let ty = raw_type(self.function[value].ty());
        let source = self.bit_source(value, ty);
        if let Some(offset) = self.function.constant(address) {
            return element(array, size, offset, ty).into_iter().for_each(|element| self.out.mov(element, source));
        }
        // The move ignores the mask, so even an offset that no lane would use must stay within the array.
        let (offset, inside) = (self.part(address, Type::UW, 0), self.out.scalar(Type::UW));
        let offset = self.safe_offset(offset);
        self.out.emit(extremum(true), inside, &[offset, Value::imm((size - ty.bytes()).into(), Type::UW)]);
        self.out.indirect_write(array.map(|op| op.with_type(ty)), inside, source);
    }

    pub(super) fn store_to_array(&mut self, index: u16, address: Id, value: Id) {
        if let Some(offset) = self.function.constant(address) {
            return self.cell(index, offset as u32).into_iter().for_each(|cell| self.copy_value(cell, value));
        }
        let (array, offset) = (self.arrays[usize::from(index)], self.cell_offset(address));
        let source = self.bit_source(value, raw_type(self.function[value].ty()));
        if offset.is_uniform() {
            return self.out.indirect_write(array, offset, source);
        }
        // No write takes an address for each lane, so each cell is offered the value.
        for cell in 0..self.frame.arrays[usize::from(index)] {
            let start = 4 * cell * u32::from(self.out.span());
            let here = self.out.compare(CondMod::Eq, offset, Value::imm(start.into(), Type::UW));
            self.out.with(|state| state.when(here), |out| out.mov(array.map(|op| op.offset(start)), source));
        }
    }

    /// The cell at a constant offset, unless that is outside the array.
    fn cell(&self, index: u16, offset: u32) -> Option<Value> {
        let inside = offset / 4 < self.frame.arrays[usize::from(index)];
        inside.then(|| self.arrays[usize::from(index)].map(|op| op.offset((offset & !3) * u32::from(self.out.span()))))
    }

    /// Where a cell starts in its array's registers, as a word.
    fn cell_offset(&mut self, address: Id) -> Value {
        let index = self.part(address, Type::UW, 0);
        let offset = self.out.like(index, Type::UW);
        self.out.op(Opcode::Shl, offset, [index, Value::imm(self.out.span().ilog2().into(), Type::UW)]);
        self.safe_offset(offset)
    }
}
