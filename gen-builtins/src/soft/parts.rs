//! Taking a double's bits apart, and rounding a result into them.

use gen_ir::Type;

use crate::expr::Val;

pub(super) const SIGN: u64 = 1 << 63;
pub(super) const FRACTION: u64 = (1 << 52) - 1;
/// Of the high dword: the sign, the exponent of the infinities and NaNs, and what makes any bits a quiet NaN.
pub(super) const TOP: u32 = 1 << 31;
pub(super) const INFINITE: u32 = 0x7ff0_0000;
pub(super) const QUIET: u32 = 0x7ff8_0000;
pub(super) const BIAS: i32 = 1023;
/// The exponents that stand for zero and for infinity: so far out that any product or quotient of them underflows or
/// overflows as it should.
pub(super) const ZERO_EXPONENT: i32 = -4096;
const INFINITE_EXPONENT: i32 = 8192;

/// The biased exponent.
pub(super) fn exponent(x: Val<'_>) -> Val<'_> {
    x.high() >> 20 & 0x7ff
}

pub(super) fn sign(x: Val<'_>) -> Val<'_> {
    x.high() & TOP
}

/// The high dword without its sign, and odd if the low one has any bit set. It compares with the dword of a power of
/// two as the whole number would.
pub(super) fn size(x: Val<'_>) -> Val<'_> {
    x.high() & !TOP | x.low().min_unsigned(1)
}

pub(super) fn is_nan(x: Val<'_>) -> Val<'_> {
    size(x).gt(INFINITE)
}

pub(super) fn is_infinite(x: Val<'_>) -> Val<'_> {
    size(x).eq(INFINITE)
}

/// With these bits set in the high dword.
pub(super) fn with_high<'e>(x: Val<'e>, bits: Val<'e>) -> Val<'e> {
    x.low().pack(x.high() | bits, Type::I64)
}

/// 1 if an `i64` has any bit set, else 0.
pub(super) fn sticky(x: Val<'_>) -> Val<'_> {
    (x.low() | x.high()).min_unsigned(1).unsigned_to(Type::I64)
}

/// Shifts an `i64` right by up to 63, and sets the lowest bit if any that are set fall out.
pub(super) fn shift_sticky<'e>(x: Val<'e>, count: Val<'e>) -> Val<'e> {
    let ([low, high], is_near) = ([x.low(), x.high()], count.lt(32));
    let (first, second) = (is_near.select(low, high | low.min_unsigned(1)), is_near.select(high, 0));
    // Each count is taken modulo 32.
    let [lost, entering] = [first, second].map(|dword| dword << 1 << !count);
    (first >> count | entering | lost.min_unsigned(1)).pack(second >> count, Type::I64)
}

/// A number as `significand × 2^(exponent - 1075)`, where the significand is 0 or has bit 52 as its highest.
#[derive(Clone, Copy)]
pub(super) struct Parts<'e> {
    pub(super) exponent: Val<'e>,
    pub(super) significand: Val<'e>,
}

impl<'e> Parts<'e> {
    fn of_normal(x: Val<'e>) -> Self {
        Self { exponent: exponent(x), significand: x & FRACTION | (FRACTION + 1) }
    }

    fn of_any(x: Val<'e>) -> Self {
        let (Self { exponent, significand }, fraction) = (Self::of_normal(x), x & FRACTION);
        let (is_small, shift) = (exponent.eq(0), fraction.leading_zeros().low() - 11);
        let small_exponent = (-shift + 1).except(size(x).eq(0), ZERO_EXPONENT);
        Self {
            exponent: is_small.select(small_exponent, exponent.except(exponent.eq(0x7ff), INFINITE_EXPONENT)),
            significand: is_small.select(fraction << shift, significand),
        }
    }
}

/// The parts of some operands, and [`QUIET`] if one is a NaN or they are `invalid`, else 0.
pub(super) fn unpack<'e, const N: usize>(
    operands: [Val<'e>; N],
    invalid: impl FnOnce() -> Val<'e>,
) -> ([Parts<'e>; N], Val<'e>) {
    let zero = operands[0].emitter.constant(Type::I32, 0);
    let are_normal = operands.map(|x| (exponent(x) - 1).lt_unsigned(0x7fe)).into_iter().reduce(|a, b| a & b);
    // A branch has a fixed number of results: enough for three operands, and the mark.
    let results = |parts: [Parts<'e>; N], mark: Val<'e>| {
        let field = |n: usize| parts.get(n / 2).map(|it| [it.exponent, it.significand][n % 2]);
        core::array::from_fn::<_, 7, _>(|n| field(n).unwrap_or(mark))
    };
    let unusual = || {
        let gives_nan = operands.into_iter().fold(invalid(), |any, x| any | is_nan(x));
        results(operands.map(Parts::of_any), gives_nan.select(zero.like(QUIET), 0))
    };
    let usual = results(operands.map(Parts::of_normal), zero);
    let all = are_normal.map_or(usual, |are_normal| are_normal.branch(|| usual, unusual));
    (core::array::from_fn(|n| Parts { exponent: all[2 * n], significand: all[2 * n + 1] }), all[6])
}

/// Rounds away the low ten bits of `significand`, and adds `exponent` to the field of the exponent. Bit 62 adds one
/// more there, as does a carry.
pub(super) fn round<'e>(exponent: Val<'e>, significand: Val<'e>) -> Val<'e> {
    let half = (significand.low() >> 10 & 1) + 0x1ff;
    let rounded = (significand + half.unsigned_to(Type::I64)) >> 10;
    rounded.low().pack(rounded.high() + (exponent << 20), Type::I64)
}

/// As [`round`], for any exponent and a significand that is 0 or has bit 62 as its highest. The bits of `top` are set in
/// the high dword.
pub(super) fn pack<'e>(top: Val<'e>, exponent: Val<'e>, significand: Val<'e>) -> Val<'e> {
    let outside = || {
        let (is_tiny, denormal) = (exponent.lt(0), shift_sticky(significand, (-exponent).min_unsigned(63)));
        [is_tiny.select(exponent.like(0), 0x7ff), is_tiny.select(denormal, 0)]
    };
    let [exponent, significand] = exponent.lt_unsigned(0x7fe).branch(|| [exponent, significand], outside);
    with_high(round(exponent, significand), top)
}
