//! Division of integers of up to 32 bits, where the math unit has none.
//!
//! The product with a reciprocal that is a little too small never passes the quotient, and is within 2^-19 of it: the
//! reciprocal is taken 2^-20 short, and its own error of 2 ULP and four roundings come to 2^-21. So one product leaves
//! less than 2^13 + 1 of any quotient, a second at most 1, and a comparison finds that.

use gen_ir::backend::Writer;
use gen_ir::{Id, IntCond, Op, Type};

const SHORTFALL: f64 = 1.0 - 1.0 / (1 << 20) as f64;
/// One product is enough for a dividend with no more bits than this.
const ONE_STEP_BITS: u32 = 18;

/// `op` is a quotient or a remainder.
pub(super) fn through_floats(out: &mut Writer, op: Op, a: Id, b: Id) -> Id {
    let (ty, is_signed, is_quotient) =
        (out.ty(a), matches!(op, Op::DivS | Op::RemS), matches!(op, Op::DivS | Op::DivU));
    let [a, b] = [a, b].map(|each| out.convert(if is_signed { Op::SExt } else { Op::ZExt }, Type::I32, each));
    let may_be_negative =
        |out: &Writer, id: Id| is_signed && out.function().known_zeros(id) & Type::I32.sign_bit() == 0;
    let [dividend, divisor] =
        [a, b].map(|each| if may_be_negative(out, each) { out.op(Op::Abs, [each]) } else { each });
    let is_short = ty != Type::I32 || !out.function().known_zeros(dividend) >> ONE_STEP_BITS == 0;
    let mut result = unsigned(out, dividend, divisor, is_short)[usize::from(!is_quotient)];
    if may_be_negative(out, a) || is_quotient && may_be_negative(out, b) {
        let signs = if is_quotient { out.op(Op::Xor, [a, b]) } else { a };
        let sign = out.op_with(Op::ShrS, signs, 31);
        let lowered = out.op(Op::Add, [result, sign]);
        result = out.op(Op::Xor, [lowered, sign]);
    }
    out.convert(Op::Trunc, ty, result)
}

/// The quotient and the remainder.
fn unsigned(out: &mut Writer, dividend: Id, divisor: Id, is_short: bool) -> [Id; 2] {
    let float = out.inst(Op::UToF, Type::F32, &[divisor]);
    let reciprocal = out.op(Op::Rcp, [float]);
    let reciprocal = out.op_with(Op::FMul, reciprocal, Type::F32.encode_float(SHORTFALL));
    let (mut quotient, mut rest) = (out.constant(Type::I32, 0), dividend);
    for is_second in [false, true].into_iter().take(if is_short { 1 } else { 2 }) {
        let float = out.inst(Op::UToF, Type::F32, &[rest]);
        let product = out.op(Op::FMul, [float, reciprocal]);
        let mut part = out.inst(Op::FToU, Type::I32, &[product]);
        if is_second {
            // It takes no instruction, and lets the multiplication take one.
            part = out.op_with(Op::And, part, u16::MAX.into());
        }
        let taken = out.op(Op::Mul, [divisor, part]);
        (quotient, rest) = (out.op(Op::Add, [quotient, part]), out.op(Op::Sub, [rest, taken]));
    }
    let (is_low, less) = (out.op(Op::ICmp(IntCond::GeU), [rest, divisor]), out.op(Op::Sub, [rest, divisor]));
    let one = out.convert(Op::ZExt, Type::I32, is_low);
    [out.op(Op::Add, [quotient, one]), out.op(Op::MinU, [rest, less])]
}
