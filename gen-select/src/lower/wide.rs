//! 64-bit integers as pairs of dwords.
//!
//! Every target gets this, also those with 64-bit instructions: those cost two instructions at SIMD16 anyway, loads
//! and stores move planes of dwords, and the simplifier drops the high halves that indices and addresses never need.
//! From Xe2, long computations [stay whole](super::qwords).

use gen_ir::backend::Writer;
use gen_ir::{FloatCond, Id, IntCond, Op, Type};

/// The low and the high dword.
pub(super) type Pair = [Id; 2];

pub(super) fn halves(out: &mut Writer, wide: Id) -> Pair {
    [Op::Low, Op::High].map(|half| out.op(half, [wide]))
}

pub(super) fn dword(out: &mut Writer, bits: u64) -> Id {
    out.constant(Type::I32, bits)
}

fn test(out: &mut Writer, cond: IntCond, a: Id, b: Id) -> Id {
    out.op(Op::ICmp(cond), [a, b])
}

fn is_zero(out: &mut Writer, a: Id) -> Id {
    out.op_with(Op::ICmp(IntCond::Eq), a, 0)
}

fn bit(out: &mut Writer, condition: Id) -> Id {
    out.convert(Op::ZExt, Type::I32, condition)
}

fn each(out: &mut Writer, op: Op, a: Pair, b: Pair) -> Pair {
    [0, 1].map(|half| out.op(op, [a[half], b[half]]))
}

pub(super) fn select(out: &mut Writer, condition: Id, a: Pair, b: Pair) -> Pair {
    [0, 1].map(|half| out.op(Op::Select, [condition, a[half], b[half]]))
}

fn sign(out: &mut Writer, a: Pair) -> Pair {
    [out.op_with(Op::ShrS, a[1], 31); 2]
}

/// Whether the sum `low` of `a` and `b` wrapped.
fn carry(out: &mut Writer, low: Id, a: Id, b: Id) -> Id {
    let largest = |id: Id| !out.function().known_zeros(id);
    if largest(a) + largest(b) <= u32::MAX.into() {
        return out.constant(Type::Bool, 0);
    }
    let other = if out.function().constant(a).is_some() { a } else { b };
    test(out, IntCond::LtU, low, other)
}

pub(super) fn add(out: &mut Writer, a: Pair, b: Pair) -> Pair {
    let [low, high] = each(out, Op::Add, a, b);
    let carry = carry(out, low, a[0], b[0]);
    let carry = bit(out, carry);
    [low, out.op(Op::Add, [high, carry])]
}

fn sub(out: &mut Writer, a: Pair, b: Pair) -> Pair {
    let [low, high] = each(out, Op::Sub, a, b);
    let borrow = test(out, IntCond::LtU, a[0], b[0]);
    let borrow = bit(out, borrow);
    [low, out.op(Op::Sub, [high, borrow])]
}

/// `a` if `sign` is zeros, `-a` if it is ones.
fn with_sign(out: &mut Writer, a: Pair, sign: Pair) -> Pair {
    let flipped = each(out, Op::Xor, a, sign);
    sub(out, flipped, sign)
}

fn abs(out: &mut Writer, a: Pair) -> Pair {
    let sign = sign(out, a);
    with_sign(out, a, sign)
}

fn full_product(out: &mut Writer, a: Id, b: Id) -> Pair {
    [Op::Mul, Op::MulHiU].map(|half| out.op(half, [a, b]))
}

fn mul(out: &mut Writer, a: Pair, b: Pair) -> Pair {
    if [a, b].into_iter().all(|factor| sign(out, [factor[0]; 2])[0] == factor[1]) {
        return [Op::Mul, Op::MulHiS].map(|half| out.op(half, [a[0], b[0]]));
    }
    let [low, high] = full_product(out, a[0], b[0]);
    let crossed = each(out, Op::Mul, a, [b[1], b[0]]);
    let crossed = out.op(Op::Add, crossed);
    [low, out.op(Op::Add, [high, crossed])]
}

fn mul_high(out: &mut Writer, a: Pair, b: Pair, signed: bool) -> Pair {
    let zero = dword(out, 0);
    let [lowest, first, second, highest] = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| full_product(out, a[i], b[j]));
    let first = add(out, first, [lowest[1], zero]);
    let second = add(out, second, [first[0], zero]);
    let mut high = add(out, highest, [first[1], zero]);
    high = add(out, high, [second[1], zero]);
    for (factor, other) in [(a, b), (b, a)].into_iter().filter(|_| signed) {
        let sign = sign(out, factor);
        let excess = each(out, Op::And, sign, other);
        high = sub(out, high, excess);
    }
    high
}

pub(super) fn compare(out: &mut Writer, cond: IntCond, a: Pair, b: Pair) -> Id {
    use IntCond::*;
    if [a, b].into_iter().all(|side| sign(out, [side[0]; 2])[0] == side[1]) {
        return test(out, cond, a[0], b[0]);
    }
    let low = test(out, cond.unsigned(), a[0], b[0]);
    let strict = match cond {
        Eq | Ne => {
            let high = test(out, cond, a[1], b[1]);
            return out.op(if cond == Eq { Op::And } else { Op::Or }, [low, high]);
        }
        LtS | LeS => LtS,
        GtS | GeS => GtS,
        LtU | LeU => LtU,
        GtU | GeU => GtU,
    };
    let (level, beyond) = (test(out, Eq, a[1], b[1]), test(out, strict, a[1], b[1]));
    let by_low = out.op(Op::And, [low, level]);
    out.op(Op::Or, [by_low, beyond])
}

/// The dword that stays when `a` and `b`, side by side with `a` on the side that `op` shifts toward, move by `count`.
fn funnel(out: &mut Writer, op: Op, a: Id, b: Id, count: Id) -> Id {
    let back = if op == Op::Shl { Op::ShrU } else { Op::Shl };
    let entering = match out.function().constant(count).map(|count| count % 32) {
        Some(0) => return a,
        Some(count) => out.op_with(back, b, 32 - count),
        None => {
            // In two steps, since a shift by 32 would be one by 0.
            let steps = [out.op_with(back, b, 1), out.op(Op::Not, [count])];
            out.op(back, steps)
        }
    };
    let staying = out.op(op, [a, count]);
    out.op(Op::Or, [staying, entering])
}

pub(super) fn shift(out: &mut Writer, op: Op, a: Pair, count: Id) -> Pair {
    let zero = dword(out, 0);
    let whole = out.op_with(Op::And, count, 32);
    let near = is_zero(out, whole);
    let (short, long) = match op {
        Op::Shl => {
            let low = out.op(op, [a[0], count]);
            ([low, funnel(out, op, a[1], a[0], count)], [zero, low])
        }
        Op::Rotl => {
            let short = [funnel(out, Op::Shl, a[0], a[1], count), funnel(out, Op::Shl, a[1], a[0], count)];
            (short, [short[1], short[0]])
        }
        _ => {
            let (high, fill) = (out.op(op, [a[1], count]), if op == Op::ShrS { sign(out, a)[0] } else { zero });
            ([funnel(out, Op::ShrU, a[0], a[1], count), high], [high, fill])
        }
    };
    select(out, near, short, long)
}

/// Leading or trailing zeros: those of the dword where counting starts, and if that is all zeros, the other's too.
fn count_zeros(out: &mut Writer, op: Op, [first, second]: Pair) -> Id {
    let [near, far] = [first, second].map(|half| super::narrow::integer(out, op, Type::I32, &[half]));
    let (empty, both) = (is_zero(out, first), out.op_with(Op::Add, far, 32));
    out.op(Op::Select, [empty, both, near])
}

fn saturating(out: &mut Writer, op: Op, a: Pair, b: Pair) -> Pair {
    let adds = matches!(op, Op::AddSatS | Op::AddSatU);
    let wrapped = if adds { add(out, a, b) } else { sub(out, a, b) };
    let (overflow, limit) = match op {
        Op::AddSatU => (compare(out, IntCond::LtU, wrapped, a), [dword(out, u64::MAX); 2]),
        Op::SubSatU => (compare(out, IntCond::LtU, a, b), [dword(out, 0); 2]),
        _ => {
            let changed = each(out, Op::Xor, [a[1], b[1]], [wrapped[1], if adds { wrapped[1] } else { a[1] }]);
            let both = out.op(Op::And, changed);
            let (sign, largest) = (sign(out, a), [dword(out, u64::MAX), dword(out, i32::MAX as u64)]);
            (out.op_with(Op::ICmp(IntCond::LtS), both, 0), each(out, Op::Xor, sign, largest))
        }
    };
    select(out, overflow, limit, wrapped)
}

/// An operation of one or two `i64`, other than a division.
pub(super) fn arithmetic(out: &mut Writer, op: Op, a: Pair, b: Pair) -> Pair {
    let zero = dword(out, 0);
    let pick = |out: &mut Writer, cond| {
        let first = compare(out, cond, a, b);
        select(out, first, a, b)
    };
    match op {
        Op::Add => add(out, a, b),
        Op::Sub => sub(out, a, b),
        Op::Mul => mul(out, a, b),
        Op::MulHiS | Op::MulHiU => mul_high(out, a, b, op == Op::MulHiS),
        Op::AddSatS | Op::AddSatU | Op::SubSatS | Op::SubSatU => saturating(out, op, a, b),
        Op::MinS => pick(out, IntCond::LtS),
        Op::MinU => pick(out, IntCond::LtU),
        Op::MaxS => pick(out, IntCond::GtS),
        Op::MaxU => pick(out, IntCond::GtU),
        Op::Abs => abs(out, a),
        Op::Not => a.map(|half| out.op(op, [half])),
        Op::BitReverse => [a[1], a[0]].map(|half| out.op(op, [half])),
        Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl => shift(out, op, a, b[0]),
        Op::Clz => [count_zeros(out, op, [a[1], a[0]]), zero],
        Op::Ctz => [count_zeros(out, op, a), zero],
        Op::Popcount => {
            let counts = a.map(|half| out.op(op, [half]));
            [out.op(Op::Add, counts), zero]
        }
        _ => each(out, op, a, b),
    }
}

/// An `i64` as `f32`, rounded once: the bits below the top 32 only leave a sticky one.
pub(super) fn to_float(out: &mut Writer, a: Pair, signed: bool) -> Id {
    let size = if signed { abs(out, a) } else { a };
    let (leading, width) = (out.op(Op::Clz, [size[1]]), dword(out, 32));
    let [rest, top] = shift(out, Op::Shl, size, leading);
    let sticky = out.op_with(Op::MinU, rest, 1);
    let top = out.op(Op::Or, [top, sticky]);
    let rounded = out.inst(Op::UToF, Type::F32, &[top]);
    let (bits, dropped) = (out.convert(Op::Bitcast, Type::I32, rounded), out.op(Op::Sub, [width, leading]));
    let scale = out.op_with(Op::Shl, dropped, 23);
    let (bits, sign) = (out.op(Op::Add, [bits, scale]), out.op_with(Op::And, a[1], u64::from(signed) << 31));
    let bits = out.op(Op::Or, [bits, sign]);
    out.convert(Op::Bitcast, Type::F32, bits)
}

/// An `f32` as `i64`, saturating.
pub(super) fn from_float(out: &mut Writer, x: Id, signed: bool) -> Pair {
    const TWO_32: f64 = 4_294_967_296.0;
    let float = |number: f64| Type::F32.encode_float(number);
    let size = if signed { out.op(Op::FAbs, [x]) } else { x };
    let scaled = out.op_with(Op::FMul, size, float(1.0 / TWO_32));
    let high = out.inst(Op::FToU, Type::I32, &[scaled]);
    let taken = out.inst(Op::UToF, Type::F32, &[high]);
    let taken = out.op_with(Op::FMul, taken, float(TWO_32));
    let rest = out.op(Op::FSub, [size, taken]);
    let mut whole = [out.inst(Op::FToU, Type::I32, &[rest]), high];
    let mut limit = [dword(out, u64::MAX); 2];
    if signed {
        let bits = out.convert(Op::Bitcast, Type::I32, x);
        let (sign, largest) = (sign(out, [bits; 2]), [limit[0], dword(out, i32::MAX as u64)]);
        (whole, limit) = (with_sign(out, whole, sign), each(out, Op::Xor, largest, sign));
    }
    let beyond = out.op_with(Op::FCmp(FloatCond::Ge), size, float(TWO_32 * TWO_32 / if signed { 2.0 } else { 1.0 }));
    select(out, beyond, limit, whole)
}
