//! Products of matrices, and their rectangles in memory.
//!
//! The values of a rectangle are views of its message's response. A product finds that its operands still lie so, and
//! reads them in place.

use alloc::format;
use alloc::vec::Vec;

use gen_ir::matrix::{Arrangement, FACTOR_BYTES, Factor, Rectangle};
use gen_ir::{Id, Intrinsic};
use gen_isa::{ExecState, Instruction, Opcode, Type};
use gen_mir::{Message, Operation, Space};

use super::Selector;
use crate::builder::{Kind, Value};
use crate::error::Error;

fn factor_type(factor: Factor) -> Type {
    match factor {
        Factor::I8 => Type::B,
        Factor::I4 => Type::S4,
        Factor::U4 => Type::U4,
        Factor::F16 => Type::HF,
        Factor::Bfloat16 => Type::BF,
        _ => Type::UB,
    }
}

fn unsigned(bytes: u32) -> Type {
    Type::integer(bytes, false).unwrap_or(Type::UD)
}

impl Selector<'_> {
    pub(super) fn matrix_product(&mut self, id: Id) {
        let (operands, lanes) = (self.function.operands(id), u32::from(self.out.width));
        let codes = self.known(operands[0]).zip(self.known(operands[1]));
        let Some([left, right]) = codes.and_then(|(left, right)| Factor::pair(left, right)) else {
            return self.refuse(id, Error::Unsupported("a product of matrices with such factors".into()));
        };
        let (column, rows) = (&operands[2..10], operands[10..].as_chunks::<2>().0);
        let [parts, sums] = [0, 1].map(|n| rows.iter().map(|row| row[n]).collect::<Vec<_>>());
        let (a, b) = (self.packed_rows(&parts, unsigned(FACTOR_BYTES / lanes)), self.packed_rows(column, Type::UD));
        let ty = if left.is_float() { Type::F } else { Type::D };
        let is_zero = sums.iter().all(|&sum| self.function.constant(sum) == Some(0));
        let sum = if is_zero { Value::null(ty) } else { self.packed_rows(&sums, Type::UD) };
        let dst = self.out.components(Type::UD, 4, rows.len() as u8);
        let typed = |matrix: Value, ty: Type| matrix.map(|op| op.with_type(ty).with_stride(1));
        let sources = [typed(sum, ty), typed(b, factor_type(right)), typed(a, factor_type(left))];
        let template = Instruction::new(Opcode::Dpas, ExecState::SCALAR).with_control(rows.len() as u8);
        self.out.emit(template, typed(dst, ty), &sources);
        self.needs.matrix_unit = true;
        for (row, result) in self.usage.results(id) {
            let is_given = (row as usize) < rows.len();
            self.define(result, if is_given { self.out.component(dst, self.out.width, row) } else { 0u32.into() });
        }
    }

    /// The low `ty` of each value for all lanes, one value after the other.
    fn packed_rows(&mut self, values: &[Id], ty: Type) -> Value {
        let row_bytes = ty.bytes() * u32::from(self.out.width);
        let row = |first: Value, n: u32| first.map(|op| op.offset(n * row_bytes));
        let sources: Vec<Value> = values.iter().map(|&id| self.part(id, ty, 0)).collect();
        let first = sources[0];
        let is_packed = first.kind == Kind::Lanes
            && first.pitch() == ty.bytes()
            && first.op.byte_offset().is_multiple_of(row_bytes);
        if is_packed && (0..).zip(&sources).all(|(n, &source)| source == row(first, n)) {
            return first;
        }
        let matrix = match ty {
            Type::UD => self.out.components(ty, 4, values.len() as u8),
            _ => self.out.raw(row_bytes * values.len() as u32, ty).as_kind(Kind::Lanes),
        };
        (0..).zip(sources).for_each(|(n, source)| self.out.copy(row(matrix, n), source));
        matrix
    }

    pub(super) fn rectangle(&mut self, id: Id, which: Intrinsic) {
        let (operands, target) = (self.function.operands(id), self.out.target);
        let (given, is_write) = (&operands[Rectangle::OPERANDS.end..], which == Intrinsic::RectangleWrite);
        let known = core::array::from_fn(|n| self.known(operands[Rectangle::OPERANDS][n]).unwrap_or(u32::MAX));
        let suits = |shape: &Rectangle| !is_write || shape.is_writable() && shape.shares().count() == given.len();
        let Some(shape) = Rectangle::new(known).filter(suits) else {
            let [bytes, columns, rows, count, _] = known;
            let what =
                format!("`{}` of {count} times {rows} rows of {columns} elements of {bytes} bytes", which.name());
            return self.refuse(id, Error::Unsupported(what));
        };
        let each = target.registers_for(shape.bytes());
        let (bytes, registers) = (shape.element_bytes as u8, (each * shape.count) as u8);
        let data = self.out.raw(u32::from(registers) * target.register_bytes(), Type::UD);
        let places = shape.shares().map(|share| {
            let (start, ty) = (share.rectangle * each * target.register_bytes() + share.start, unsigned(share.bytes));
            data.as_kind(Kind::Lanes).map(|op| op.with_type(ty).offset(start))
        });
        let (transposed, packed) =
            (shape.arrangement == Arrangement::Columns, shape.arrangement == Arrangement::Packed);
        let (header, none) = (self.rectangle_header(operands, shape), Value::null(Type::UD));
        let (operation, response, sent) = match which {
            Intrinsic::RectangleRead => {
                (Operation::LoadRectangle { bytes, transposed, packed, registers }, data, Value::NONE)
            }
            Intrinsic::RectangleWrite => {
                let ty = places.clone().next().map_or(Type::UD, Value::ty);
                (Operation::StoreRectangle { bytes, registers }, none, self.whole_rows(given, ty, data))
            }
            _ => (Operation::LoadRectangle { bytes, transposed, packed, registers: 0 }, none, Value::NONE),
        };
        self.if_any_lane(1, |out| out.send(Message::Access(operation, Space::Near64), response, &[header, sent]));
        for (n, result) in self.usage.results(id) {
            self.define(result, places.clone().nth(n as usize).unwrap_or(0u32.into()));
        }
    }

    /// As [`Selector::packed_rows`], from the start of a register. Narrow values are copied to `room`.
    fn whole_rows(&mut self, values: &[Id], ty: Type, room: Value) -> Value {
        if ty == Type::UD {
            return self.packed_rows(values, ty);
        }
        for (n, &value) in (0..).zip(values) {
            let (source, start) = (self.part(value, ty, 0), n * Rectangle::LANES);
            self.out.mov(room.map(|op| op.with_type(ty).at(start)), source);
        }
        room
    }

    fn rectangle_header(&mut self, operands: &[Id], shape: Rectangle) -> Value {
        let header = self.out.one_register(Type::UD);
        let dword = |n: u32| header.as_kind(Kind::Scalar).map(|op| op.with_type(Type::D).at(n));
        let address = self.value(operands[0]).view(Type::UQ, 0).lane(0);
        self.out.mov(header.as_kind(Kind::Scalar).map(|op| op.with_type(Type::UQ)), address);
        // The sizes are each less one.
        for ((n, &operand), change) in (2..).zip(&operands[1..]).zip([-1, -1, -1, 0, 0]) {
            let source = self.int_source(operand, true).lane(0);
            match source.op.imm_bits() {
                Some(bits) => self.out.mov(dword(n), (bits as i32).wrapping_add(change).into()),
                None => self.out.op(Opcode::Add, dword(n), [source, change.into()]),
            }
        }
        let sizes = [shape.columns, shape.rows, shape.count, 1].map(|size| size as u8 - 1);
        self.out.mov(dword(7), u32::from_le_bytes(sizes).into());
        header
    }
}
