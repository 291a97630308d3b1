//! The operands of `dpas`, which multiplies matrices.
//!
//! Source: IGC's `documentation/visa/instructions/DPAS.md`.

use crate::{ExecState, Format, Instruction, Opcode, Operand, Type};

/// The steps of the systolic array. Each takes a dword of the wider factor.
const DEPTH: u32 = 8;

/// The sizes in `dst = src0 + src2 * src1`.
///
/// `dst` and `src0` have `rows` rows of `columns` elements, and `src2` has `rows` rows of `inner`, each row after the
/// last. `src1` has a register for each dword of a column: a lane holds its column's elements in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatrixShape {
    /// The repeat count, 1 to 8.
    pub rows: u32,
    /// The lanes.
    pub columns: u32,
    /// The products in each sum.
    pub inner: u32,
}

impl MatrixShape {
    /// The products in each sum of factors with these types.
    pub fn inner_of(a: Type, b: Type) -> u32 {
        DEPTH * (32 / a.bits().max(b.bits())).min(8)
    }
}

impl Instruction {
    /// `dst = sum + a * b` for `rows` rows, as [`MatrixShape`] lays them out. A null `sum` is zero.
    pub const fn dpas(rows: u8, state: ExecState, dst: Operand, sum: Operand, b: Operand, a: Operand) -> Self {
        Self::ternary(Opcode::Dpas, state, dst, sum.with_stride(1), b.with_stride(1), a.with_stride(1))
            .with_control(rows)
    }

    /// The sizes of the matrices, if this is `dpas` or `dpasw`.
    pub fn matrix_shape(&self) -> Option<MatrixShape> {
        (self.opcode.format() == Format::Matrix).then(|| MatrixShape {
            rows: self.control().into(),
            columns: self.state.width.into(),
            inner: MatrixShape::inner_of(self.src[2].ty(), self.src[1].ty()),
        })
    }

    /// The size of the destination, for `None`, or of a source, if this multiplies matrices.
    pub(crate) fn matrix_bytes(&self, source: Option<usize>) -> Option<u32> {
        let MatrixShape { rows, columns, inner } = self.matrix_shape()?;
        let elements = match source {
            None | Some(0) => rows * columns,
            Some(1) => inner * columns,
            // Two fused threads hold half of the rows each.
            Some(_) if self.opcode == Opcode::Dpasw => rows.div_ceil(2) * inner,
            Some(_) => rows * inner,
        };
        Some(elements * source.map_or(&self.dst, |index| &self.src[index]).ty().bits() / 8)
    }
}
