//! `dpas`, as IGC's `DPAS.md` defines it.
//!
//! That does not say how floats are rounded. Here each of the eight steps adds its exact products to the sum, and rounds
//! once to a single.

use gen_isa::{ExecState, Instruction, MatrixShape, Opcode, Operand, Options, Target, Type};
use half::{bf16, f16};

use crate::error::{Outcome, fault};
use crate::message::Span;
use crate::registers::{Registers, Tracked, lanes_of};

const STEPS: usize = 8;

/// A `dpas` with its matrices located.
pub(crate) struct Matrices {
    pub dst: Span,
    pub sources: [Span; 3],
    state: ExecState,
    shape: MatrixShape,
    register_bytes: usize,
    /// Whether it is chained to one that has the same destination, which reads its sources before this has written.
    is_overtaken: bool,
    /// Of the destination, and of each source.
    types: [Type; 4],
}

impl Matrices {
    pub fn new(
        target: Target,
        instruction: &Instruction,
        shape: MatrixShape,
        next: Option<&Instruction>,
    ) -> Outcome<Self> {
        let Instruction { opcode, state, dst, src, .. } = *instruction;
        if opcode == Opcode::Dpasw {
            fault!(Unsupported, "`dpasw`");
        }
        let span = |matrix: Operand, bytes: u32| match matrix.grf_address(target) {
            None => Ok(Span::default()),
            Some(start) if start + bytes <= target.register_file_bytes() => {
                Ok(Span { start: start as usize, length: bytes as usize })
            }
            _ => fault!(Illegal, "a matrix is not within the general registers"),
        };
        let [a, b, c] = [0, 1, 2].map(|index| span(src[index], instruction.bytes_read(target, index)));
        Ok(Self {
            dst: span(dst, instruction.bytes_written(target))?,
            sources: [a?, b?, c?],
            state,
            shape,
            register_bytes: target.register_bytes() as usize,
            is_overtaken: instruction.options.has(Options::ATOMIC)
                && next.is_some_and(|next| next.matrix_shape() == Some(shape) && next.dst == dst),
            types: [dst, src[0], src[1], src[2]].map(|matrix| matrix.ty()),
        })
    }

    /// All sources are read before anything is written. One undefined bit spoils a sum.
    pub fn multiply(&self, registers: &mut Registers) {
        if self.is_overtaken {
            return;
        }
        let [rows, columns, inner] = [self.shape.rows, self.shape.columns, self.shape.inner].map(|size| size as usize);
        let ([dst_type, sum_type, b_type, a_type], [sum, b, a]) = (self.types, self.sources);
        let size = dst_type.bytes() as usize;
        let mut results = Vec::with_capacity(rows * columns);
        for (row, column) in (0..rows).flat_map(|row| lanes_of(registers.enabled(self.state)).map(move |it| (row, it)))
        {
            let mut undefined = false;
            let mut read = |start: usize, index: usize, ty: Type| {
                let (value, is_undefined) = element(registers, start, index, ty);
                undefined |= is_undefined;
                value
            };
            let mut total = if sum.length == 0 { 0.0 } else { read(sum.start, row * columns + column, sum_type) };
            let (per_step, per_dword) = (inner / STEPS, 32 / b_type.bits() as usize);
            for step in 0..STEPS {
                let product = |k: usize| {
                    let lane = b.start + k / per_dword * self.register_bytes + 4 * column;
                    read(a.start, row * inner + k, a_type) * read(lane, k % per_dword, b_type)
                };
                total += (step * per_step..).take(per_step).map(product).sum::<f64>();
                total = if dst_type.is_float() { (total as f32).into() } else { total };
            }
            let result = Tracked { bits: encoded(total, dst_type), undefined: if undefined { !0 } else { 0 } };
            results.push((self.dst.start + (row * columns + column) * size, result));
        }
        results.into_iter().for_each(|(at, result)| registers.set_element(at, size, result));
    }
}

/// Element `index` of those that are packed from `start`, and whether any of its bits is undefined.
fn element(registers: &Registers, start: usize, index: usize, ty: Type) -> (f64, bool) {
    let (bits, first) = (ty.bits(), index * ty.bits() as usize);
    let field = registers.element(start + first / 8, ty.bytes() as usize).map(|it| (it >> (first % 8)) << (64 - bits));
    let raw = (field.bits >> (64 - bits)) as u32;
    let value = match ty {
        Type::HF => f16::from_bits(raw as u16).to_f64(),
        Type::BF => bf16::from_bits(raw as u16).to_f64(),
        Type::F => f32::from_bits(raw).into(),
        Type::TF32 => f32::from_bits(raw & !0x1fff).into(),
        _ if ty.is_signed() => (field.bits as i64 >> (64 - bits)) as f64,
        _ => raw.into(),
    };
    (value, field.undefined != 0)
}

fn encoded(value: f64, ty: Type) -> u64 {
    match ty {
        Type::HF => f16::from_f32(value as f32).to_bits().into(),
        Type::BF => bf16::from_f32(value as f32).to_bits().into(),
        Type::F => (value as f32).to_bits().into(),
        _ => value as i64 as u64,
    }
}
