//! Sums, products, quotients and roots. The bounds count in `u = 2⁻²⁴`, the relative error of one rounding to `f32`.

use gen_ir::{IntCond, Op, Type};

use super::parts::{
    BIAS, INFINITE, QUIET, SIGN, TOP, ZERO_EXPONENT, is_infinite, is_nan, pack, round, shift_sticky, sign, size,
    sticky, unpack, with_high,
};
use crate::division::approximate;
use crate::expr::Val;
use crate::float::Format;

/// Takes `16u` from a reciprocal, so that no estimate of a digit is too large. None is too small by more than `26u`.
const SHRINK: f64 = 1.0 - Format::power(-20);

fn is_zero(x: Val<'_>) -> Val<'_> {
    size(x).eq(0)
}

fn at_most<'e>(a: Val<'e>, b: Val<'e>) -> Val<'e> {
    a.binary(Op::ICmp(IntCond::LeU), b)
}

/// All ones if the signs differ, else 0.
fn opposes<'e>(a: Val<'e>, b: Val<'e>) -> Val<'e> {
    (a ^ b).shr_signed(31).to(Type::I64)
}

pub(super) fn add<'e>(a: Val<'e>, b: Val<'e>) -> Val<'e> {
    let is_second = (a & !SIGN).lt_unsigned(b & !SIGN);
    let [x, y] = [is_second.select(b, a), is_second.select(a, b)];
    // The exponent less one, in its field, and the significand below bit 62. A denormal needs no other way.
    let [(larger, first), (smaller, second)] = [x, y].map(|each| {
        let scale = (each.high() & INFINITE).binary(Op::MaxU, 1 << 20) - (1 << 20);
        (scale, each.low().pack((each.high() & !TOP) - scale, Type::I64) << 9)
    });
    let (second, flip) =
        (shift_sticky(second, ((larger - smaller) >> 20).min_unsigned(63)), opposes(a.high(), b.high()));
    // `!(!x + y)` is `x - y`.
    let (sum, exponent) = (((first ^ flip) + second) ^ flip, (larger >> 20) + 1);
    let shift = (sum.leading_zeros().low() - 1).min_unsigned(exponent);
    let result = round(exponent - shift, sum << shift);
    let is_usual = exponent.lt(0x7fe) & (sum.low() | sum.high()).ne(0);
    let unusual = || {
        let infinity = x.like(u64::from(INFINITE) << 32);
        let finite = with_high(result.min_unsigned(infinity), sign(x)).except(sum.eq(0), a & b & SIGN);
        exponent.lt(0x7ff).select(finite, x.except(is_nan(x) | sum.eq(0), u64::from(QUIET) << 32))
    };
    let usual = with_high(result, sign(x));
    is_usual.choose(|| usual, unusual)
}

/// Whether a product is of zero and infinity.
fn has_no_product<'e>(a: Val<'e>, b: Val<'e>) -> Val<'e> {
    is_zero(a) & is_infinite(b) | is_infinite(a) & is_zero(b)
}

/// The low and the high half of the product of two numbers below 2⁶³, whose middle terms cannot carry.
fn full_product<'e>(a: Val<'e>, b: Val<'e>) -> Wide<'e> {
    let [a, b] = [a, b].map(|x| [x.low(), x.high()].map(|dword| dword.unsigned_to(Type::I64)));
    let lowest = a[0] * b[0];
    let middle = a[0] * b[1] + a[1] * b[0] + (lowest >> 32);
    [lowest.low().pack(middle.low(), Type::I64), a[1] * b[1] + (middle >> 32)]
}

pub(super) fn multiply<'e>(a: Val<'e>, b: Val<'e>) -> Val<'e> {
    let ([x, y], nan) = unpack([a, b], || has_no_product(a, b));
    let [low, high] = full_product(x.significand << 10, y.significand << 10);
    // The highest bit is 60 or 61. What a shift would bring in from below only matters as a sticky bit.
    let shift = (-(high.high() >> 29) + 2) & 3;
    pack(sign(a ^ b) | nan, x.exponent + y.exponent - shift + (1 - BIAS), high << shift | sticky(low))
}

/// 128 bits: the low half, and the high.
type Wide<'e> = [Val<'e>; 2];

fn wide_sum<'e>(a: Wide<'e>, b: Wide<'e>) -> Wide<'e> {
    let low = a[0] + b[0];
    [low, a[1] + b[1] + low.lt_unsigned(a[0]).unsigned_to(Type::I64)]
}

/// As [`shift_sticky`], by up to 127.
fn wide_shift_sticky<'e>([low, high]: Wide<'e>, count: Val<'e>) -> Wide<'e> {
    let is_near = count.lt(64);
    let (first, second) = (is_near.select(low, high | sticky(low)), is_near.select(high, 0));
    [shift_sticky(first, count & 63) | second << 1 << !count, second >> count]
}

pub(super) fn fused<'e>([a, b, c]: [Val<'e>; 3]) -> Val<'e> {
    let (product_sign, addend_sign) = (sign(a ^ b), sign(c));
    let cancels = || (is_infinite(a) | is_infinite(b)) & is_infinite(c) & product_sign.ne(addend_sign);
    let ([x, y, z], nan) = unpack([a, b, c], || has_no_product(a, b) | cancels());
    // In both, bit 125 stands for the exponent. Each ends in 20 zeros, so what can cancel is aligned exactly.
    let (product, addend) = (full_product(x.significand << 10, y.significand << 10), [a.like(0), z.significand << 9]);
    let product_exponent = x.exponent + y.exponent + (1 - BIAS);
    let is_addend = product_exponent.lt(z.exponent);
    let pick = |then: Wide<'e>, otherwise: Wide<'e>| [0, 1].map(|half| is_addend.select(then[half], otherwise[half]));
    let second = wide_shift_sticky(pick(product, addend), (product_exponent - z.exponent).abs().min(127));
    let flip = opposes(product_sign, addend_sign);
    let sum = wide_sum(pick(addend, product).map(|half| half ^ flip), second).map(|half| half ^ flip);

    let borrow = sum[1].shr_signed(63);
    let [low, high] = wide_sum(sum, [borrow; 2]).map(|half| half ^ borrow);
    let top = is_addend.select(addend_sign, product_sign) ^ borrow.high() & TOP;
    let exponent = product_exponent.max(z.exponent);
    // If the high half has cancelled, all but one bit of the low half take its place.
    let cancelled = || {
        let is_zero = low.eq(0);
        [
            top.except(is_zero, product_sign & addend_sign),
            (exponent - 63).except(is_zero, ZERO_EXPONENT),
            low << 63,
            low >> 1,
        ]
    };
    let [top, exponent, low, high] = high.ne(0).branch(|| [top, exponent, low, high], cancelled);
    let shift = high.leading_zeros().low() - 1;
    pack(top | nan, exponent - shift, high << shift | low >> 1 >> !shift | sticky(low << shift))
}

/// Long division, in digits of 18 bits. A digit is below 2¹⁹, so its estimate is short by less than 2, and the remainder
/// stays below twice the divisor.
pub(super) fn divide<'e>(a: Val<'e>, b: Val<'e>) -> Val<'e> {
    const DIGIT_BITS: i32 = 18;
    let ([x, y], nan) = unpack([a, b], || is_zero(a) & is_zero(b) | is_infinite(a) & is_infinite(b));
    let (divisor, is_less) = (y.significand, x.significand.lt_unsigned(y.significand));
    let reciprocal = approximate(divisor).unary(Op::Rcp) * (SHRINK * Format::power(DIGIT_BITS));
    let (mut quotient, mut rest) = (a.like(0), x.significand.except(is_less, x.significand << 1));
    for _ in 0..3 {
        let digit = (approximate(rest) * reciprocal).convert(Op::FToU, Type::I32).unsigned_to(Type::I64);
        (quotient, rest) = ((quotient << DIGIT_BITS) + digit, (rest << DIGIT_BITS) - digit * divisor);
    }
    let exponent = x.exponent - y.exponent - is_less.unsigned_to(Type::I32) + (BIAS - 1);
    pack(sign(a ^ b) | nan, exponent, corrected(quotient, rest, divisor) & !SIGN)
}

/// A significand to round, from 55 bits that are one too low if `rest` is as much as `step`.
fn corrected<'e>(bits: Val<'e>, rest: Val<'e>, step: Val<'e>) -> Val<'e> {
    let is_short = at_most(step, rest);
    (bits + is_short.unsigned_to(Type::I64)) << 8 | sticky(rest - is_short.select(step, 0))
}

/// The root of the significand is estimated to 27 bits, short by less than 225. Two steps add 10 and 18 bits: each digit
/// is the remainder over twice the root, and leaves that short by less than 2.
pub(super) fn square_root(a: Val<'_>) -> Val<'_> {
    let ([x], nan) = unpack([a], || a.emitter.constant(Type::Bool, 0));
    let square = x.significand << (!x.exponent & 1);
    let reciprocal = approximate(square).unary(Op::Rsqrt) * SHRINK;
    let estimate = |of, scale: i32| {
        (approximate(of) * reciprocal * Format::power(scale)).convert(Op::FToU, Type::I32).unsigned_to(Type::I64)
    };
    let mut root = estimate(square, 0);
    let mut rest = square - root * root;
    for (gained, bits) in [(0, 10), (10, 18)] {
        let digit = estimate(rest, bits - gained - 1);
        rest = (rest << (2 * bits)) - digit * ((root << (bits + 1)) + digit);
        root = (root << bits) + digit;
    }
    let result = round((x.exponent + (BIAS - 2)).shr_signed(1), corrected(root, rest, root << 1 | 1));
    let is_own_root = is_zero(a) | a.high().eq(INFINITE);
    with_high(result.except(is_own_root, a), nan.except(a.high().lt(0) & !is_own_root, QUIET))
}
