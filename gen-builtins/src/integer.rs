//! Integer functions.

use gen_ir::{Intrinsic, Op, Type};

use crate::convert::{self, Sign};
use crate::expr::Val;

/// The remainder with the divisor's sign.
pub(crate) fn modulo([x, y]: [Val<'_>; 2]) -> Val<'_> {
    let rest = x.binary(Op::RemS, y);
    rest.except(rest.ne(0) & (rest ^ y).lt(0), rest + y)
}

pub(crate) fn add_with_carry([x, y]: [Val<'_>; 2]) -> [Val<'_>; 2] {
    let sum = x + y;
    [sum, sum.lt_unsigned(x).unsigned_to(x.ty())]
}

pub(crate) fn sub_with_borrow([x, y]: [Val<'_>; 2]) -> [Val<'_>; 2] {
    [x - y, x.lt_unsigned(y).unsigned_to(x.ty())]
}

/// `|x - y|`, with no overflow. The difference of bytes fits a word.
pub(crate) fn abs_diff([x, y]: [Val<'_>; 2], sign: Sign) -> Val<'_> {
    if x.ty() != Type::I8 {
        return sign.max(x, y) - sign.min(x, y);
    }
    sign.resize((sign.resize(x, Type::I16) - sign.resize(y, Type::I16)).unary(Op::Abs), Type::I8)
}

/// `x * y + z`, saturated once.
pub(crate) fn saturating_mad([x, y, z]: [Val<'_>; 3], sign: Sign) -> Val<'_> {
    let ty = x.ty();
    if ty.bits() <= 16 {
        let [x, y, z] = [x, y, z].map(|each| sign.resize(each, Type::I32));
        return convert::saturate(x * y + z, sign, ty, sign);
    }
    let [low, carry] = add_with_carry([x * y, z]);
    let high = sign.mul_high(x, y) + carry;
    match sign {
        Sign::Unsigned => low.except(high.ne(0), ty.mask()),
        Sign::Signed => {
            let high = high + z.shr_signed(-1);
            low.except(high.ne(low.shr_signed(-1)), high.shr_signed(-1) ^ ty.mask() >> 1)
        }
    }
}

/// The index of the highest bit that is set, or in a negative number clear; or -1.
pub(crate) fn highest_bit(x: Val<'_>, sign: Sign) -> Val<'_> {
    let x = if sign == Sign::Signed { x ^ x.shr_signed(-1) } else { x };
    x.like(x.ty().bits().wrapping_sub(1)) - x.leading_zeros()
}

/// `count` may be the whole width, or 0.
pub(crate) fn insert_bits([base, field, offset, count]: [Val<'_>; 4]) -> Val<'_> {
    if base.ty() == Type::I32 {
        let [offset, count] = [offset, count].map(|each| each.unsigned_to(Type::I32));
        let [inserted] = base.emitter.intrinsic(Intrinsic::BitInsert, &[base, field, offset, count]);
        return inserted.except(count.eq(32), field);
    }
    let mask = (base.like(-1) >> -count).except(count.eq(0), 0) << offset;
    base & !mask | field << offset & mask
}

/// `count` may be the whole width, or 0.
pub(crate) fn extract_bits([base, offset, count]: [Val<'_>; 3], sign: Sign) -> Val<'_> {
    let [offset, count] = [offset, count].map(|each| each.unsigned_to(Type::I32));
    sign.shr(base << -(offset + count), -count).except(count.eq(0), 0)
}

/// The dot product of two vectors, or of two words that hold four bytes each.
pub(crate) fn dot<'e>(factors: [&[Val<'e>]; 2], signs: [Sign; 2], to: Type) -> Val<'e> {
    if let [&[x], &[y]] = factors {
        let (which, args) = match signs {
            [Sign::Signed, Sign::Signed] => (Intrinsic::Dot4S, [x, y]),
            [Sign::Unsigned, Sign::Unsigned] => (Intrinsic::Dot4U, [x, y]),
            [Sign::Signed, Sign::Unsigned] => (Intrinsic::Dot4SU, [x, y]),
            [Sign::Unsigned, Sign::Signed] => (Intrinsic::Dot4SU, [y, x]),
        };
        // No sum of four such products overflows a dword.
        let [sum] = x.emitter.intrinsic(which, &[args[0], args[1], x.like(0)]);
        return sum.to(to);
    }
    let product = |lane: usize| {
        let [x, y] = [0, 1].map(|side| signs[side].resize(factors[side][lane], to));
        x * y
    };
    (1..factors[0].len()).fold(product(0), |sum, lane| sum + product(lane))
}
