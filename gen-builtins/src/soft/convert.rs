//! Conversions, and rounding to whole numbers.

use gen_ir::{Op, Type};

use super::parts::{BIAS, FRACTION, INFINITE, SIGN, TOP, exponent, is_nan, round, sign, size, with_high};
use crate::convert::Sign;
use crate::expr::Val;
use crate::float::Format;

/// The high dword of a half.
const HALF: u32 = 0x3fe0_0000;

pub(super) fn to_whole(op: Op, x: Val<'_>) -> Val<'_> {
    let power = exponent(x) - BIAS;
    let fraction = x.like(FRACTION) >> power.min_unsigned(52);
    // What to add before the fraction is cut off, and whether a number below one becomes one.
    let (step, becomes_one) = match op {
        Op::RoundZero => (x.like(0), x.emitter.constant(Type::Bool, 0)),
        Op::RoundEven => ((fraction >> 1) + ((x & (fraction + 1)).min_unsigned(1) & fraction), size(x).gt(HALF)),
        _ => {
            let grows = if op == Op::Floor { x.high().lt(0) } else { x.high().ge(0) };
            (grows.select(fraction, 0), grows & size(x).ne(0))
        }
    };
    power.lt(0).select(x & SIGN | becomes_one.select(x.like(1f64.to_bits()), 0), (x + step) & !fraction)
}

/// A double from the bits of an `f32`.
pub(super) fn widen(bits: Val<'_>) -> Val<'_> {
    let size = bits & !TOP;
    let shift = (size.leading_zeros() - 8).max(0);
    let (normal, rebias) = (size << shift, -shift + (BIAS - Format::of(Type::F32).bias()));
    let high = ((normal >> 3) + (rebias << 20)).except(size.eq(0), 0);
    (normal << 29).pack(high.except(size.ge(0x7f80_0000), high | INFINITE) | bits & TOP, Type::I64)
}

/// The bits of the nearest `f32` or half.
pub(super) fn narrow(x: Val<'_>, to: Type) -> Val<'_> {
    let (fraction_bits, bias) = (Format::of(to).fraction_bits, Format::of(to).bias());
    // The highest bit is 30. A double that is zero or denormal is far too small for that to matter.
    let significand = ((x & FRACTION) >> 22).low() | 1 << 30 | (x.low() << 10).min_unsigned(1);
    let exponent = exponent(x) + (bias - BIAS - 1);
    let (shift, extra) = ((-exponent).clamp(0, 31), 30 - fraction_bits);
    let significand = significand >> shift | (significand << 1 << !shift).min_unsigned(1);
    let rounded = (significand + (significand >> extra & 1) + ((1 << (extra - 1)) - 1)) >> extra;
    let infinity = (2 * bias as u32 + 1) << fraction_bits;
    let size = (rounded + (exponent.clamp(0, 2 * bias) << fraction_bits)).min_unsigned(infinity);
    (size.except(is_nan(x), infinity | 1 << (fraction_bits - 1)) | sign(x) >> (32 - to.bits())).unsigned_to(to.to_int())
}

pub(super) fn from_integer(x: Val<'_>, sign: Sign) -> Val<'_> {
    let x = if x.ty() == Type::I64 { x } else { sign.resize(x, Type::I32) };
    let size = if sign == Sign::Signed { x.abs() } else { x };
    let shift = size.leading_zeros().unsigned_to(Type::I32);
    let (normal, exponent) = (size << shift, (-shift + (BIAS - 2 + x.ty().bits() as i32)).except(x.eq(0), 0));
    let result = match x.ty() {
        Type::I64 => round(exponent, normal >> 1 | normal & 1),
        _ => (normal << 21).pack((normal >> 11) + (exponent << 20), Type::I64),
    };
    if sign == Sign::Signed { with_high(result, x.bit_field(x.ty().bits() - 32, Type::I32) & TOP) } else { result }
}

/// Toward zero, saturating, and 0 for a NaN.
pub(super) fn to_integer(x: Val<'_>, to: Type, sign: Sign) -> Val<'_> {
    let (power, normal, is_signed) = (exponent(x) - BIAS, x << 11 | SIGN, sign == Sign::Signed);
    let normal = if to == Type::I64 { normal } else { normal.high() };
    // The count is taken modulo the width.
    let (size, negative) = ((normal >> !power).unsigned_to(to), x.high().shr_signed(31).to(to));
    let is_beyond = power.ge(to.bits() - u32::from(is_signed));
    let result = match is_signed {
        true => ((size ^ negative) - negative).except(is_beyond, negative ^ to.mask() >> 1),
        false => size.except(is_beyond, to.mask()) & !negative,
    };
    result.except(power.lt(0) | is_nan(x), 0)
}
