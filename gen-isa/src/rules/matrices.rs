//! Rules about `dpas`.

use super::facts::{BYTES, DWORDS, is, types};
use super::{Rule, Rules};
use crate::{Generation, Instruction, MatrixShape, Operand, Target, Type};

pub(super) fn check(target: Target, instruction: &Instruction, shape: MatrixShape, broken: &mut Rules) {
    let Instruction { dst, src: [sum, b, a], state, .. } = instruction;
    let has_shape = (1..=8).contains(&shape.rows) && state.width == target.native_width();
    broken.flag(Rule::MatrixShape, !has_shape || state.is_predicated());
    broken.flag(Rule::Condition, instruction.cond_mod.is_some());

    let starts = |matrix: &Operand, row: u32| {
        matrix.is_grf() && !matrix.has_modifier() && matrix.byte_offset().is_multiple_of(row * matrix.ty().bits() / 8)
    };
    let are_placed = starts(dst, shape.columns)
        && (starts(sum, shape.columns) || sum.is_null())
        && starts(b, 8 * target.register_bytes() / b.ty().bits())
        && starts(a, shape.inner);
    broken.flag(Rule::MatrixOperands, !are_placed);
    let leaves = |matrix: &Operand, bytes| {
        matrix.grf_address(target).is_some_and(|at| at + bytes > target.register_file_bytes())
    };
    let source_leaves = (0..3).any(|index| leaves(&instruction.src[index], instruction.bytes_read(target, index)));
    broken.flag(Rule::RegisterBounds, source_leaves || leaves(dst, instruction.bytes_written(target)));

    const SMALL: u32 = BYTES | types(&[Type::U4, Type::S4, Type::U2, Type::S2]);
    let sums = match a.ty() {
        _ if is(a, SMALL) && is(b, SMALL) => DWORDS,
        ty if ty != b.ty() => 0,
        Type::HF | Type::BF if target.generation() >= Generation::Xe2 => types(&[Type::F, a.ty()]),
        Type::HF | Type::BF => types(&[Type::F]),
        Type::TF32 if target.generation() >= Generation::Xe2 => types(&[Type::F]),
        _ => 0,
    };
    broken.flag(Rule::MatrixTypes, !is(dst, sums) || !is(sum, sums));
}
