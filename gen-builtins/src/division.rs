//! Division of 64-bit integers, with no branch: floats estimate the quotient from below, and exact remainders correct it.

use gen_ir::{IntCond, Op, Type};

use crate::convert::Sign;
use crate::expr::Val;
use crate::float::Format;

/// The quotient, toward zero, and the remainder, of an `i64` and an `i64` or `i32`.
pub(crate) fn div_rem([x, y]: [Val<'_>; 2], sign: Sign) -> [Val<'_>; 2] {
    if sign == Sign::Unsigned {
        return unsigned(x, y.unsigned_to(Type::I64));
    }
    let [quotient, remainder] = unsigned(x.abs(), y.abs());
    [times_sign(quotient, x ^ y.to(Type::I64)), times_sign(remainder, x)]
}

/// `size`, negated if `of` is negative.
fn times_sign<'e>(size: Val<'e>, of: Val<'e>) -> Val<'e> {
    let ones = of.shr_signed(63);
    (size ^ ones) - ones
}

/// An unsigned integer as a float, within two roundings.
pub(crate) fn approximate(x: Val<'_>) -> Val<'_> {
    if x.ty() == Type::I32 {
        return x.convert(Op::UToF, Type::F32);
    }
    let [low, high] = [x.low(), x.high()].map(|half| half.convert(Op::UToF, Type::F32));
    high.fma(Format::power(32), low)
}

/// `divisor` is an `i64`, or an `i32` of at most 2³¹, so that its type holds the last remainder, which is below twice it.
///
/// With `u = 2⁻²⁴`, an estimate is off by at most `9u` of itself: `2u` for each operand, `3u` for the math unit's
/// reciprocal, and `u` for each of two products. The reciprocal is shrunk by `16u`, so an estimate is never too large,
/// and too small by less than `25u`. Of a quotient below 2³², the first leaves less than 2¹³, and the second at most 1.
fn unsigned<'e>(x: Val<'e>, divisor: Val<'e>) -> [Val<'e>; 2] {
    let y = divisor.unsigned_to(Type::I64);
    // Only a divisor of one dword gives the quotient a high dword. The selects keep zero out of the hardware's division.
    let is_small = y.high().eq(0);
    let high = is_small.select(x.high().binary(Op::DivU, is_small.select(y.low(), y.high())), 0);
    let rest = x.low().pack(x.high() - high * y.low(), Type::I64);

    let reciprocal = approximate(divisor).unary(Op::Rcp) * (1.0 - Format::power(-20));
    let estimate = |rest| (approximate(rest) * reciprocal).convert(Op::FToU, Type::I32);
    let first = estimate(rest);
    let rest = rest - first.unsigned_to(Type::I64) * y;
    // The mask changes no value, but lets the products take a word.
    let second = estimate(rest) & 0xffff;
    let rest = rest.unsigned_to(divisor.ty()) - second.unsigned_to(divisor.ty()) * divisor;

    let is_short = divisor.binary(Op::ICmp(IntCond::LeU), rest);
    let low = first + second + is_short.unsigned_to(Type::I32);
    [low.pack(high, Type::I64), (rest - is_short.select(divisor, 0)).unsigned_to(Type::I64)]
}
