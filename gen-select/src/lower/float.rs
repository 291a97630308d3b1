//! Floating-point operations and conversions that the hardware has no one instruction for.

use gen_ir::backend::Writer;
use gen_ir::{FloatCond, Id, IntCond, Op, Type};
use gen_isa::{MathFn, Target};

use super::wide;

fn with(out: &mut Writer, op: Op, a: Id, number: f64) -> Id {
    out.op_with(op, a, out.ty(a).encode_float(number))
}

fn float(out: &mut Writer, ty: Type, number: f64) -> Id {
    out.constant(ty, ty.encode_float(number))
}

/// An operation whose operands are floats of one type.
pub(super) fn arithmetic(out: &mut Writer, target: Target, op: Op, ty: Type, args: &[Id]) -> Id {
    let rounds = matches!(op, Op::Floor | Op::Ceil | Op::RoundZero | Op::RoundEven);
    match (out.ty(args[0]), op) {
        (Type::F16, Op::FNeg | Op::FAbs) if !target.has_fp16() => {
            let bits = out.convert(Op::Bitcast, Type::I16, args[0]);
            let bits =
                if op == Op::FNeg { out.op_with(Op::Xor, bits, 0x8000) } else { out.op_with(Op::And, bits, 0x7FFF) };
            out.convert(Op::Bitcast, ty, bits)
        }
        (Type::F16, Op::Fma) if !target.has_fp16() => fused_halves(out, args),
        (Type::F16, _) if rounds || matches!(op, Op::FDiv | Op::Sqrt) || !target.has_fp16() => {
            let mut wide = [args[0]; 3];
            args.iter().zip(&mut wide).for_each(|(&arg, wide)| *wide = out.convert(Op::FConvert, Type::F32, arg));
            let result = arithmetic(out, target, op, if ty == Type::F16 { Type::F32 } else { ty }, &wide[..args.len()]);
            out.convert(Op::FConvert, ty, result)
        }
        (Type::F32, Op::FDiv) => divide(out, target, args[0], args[1]),
        (Type::F64, _) if rounds => round_double(out, op, args[0]),
        _ => out.inst(op, ty, args),
    }
}

/// The product of halves is exact as an `f32`. The sum is rounded to odd, so that a second rounding gives what one would.
fn fused_halves(out: &mut Writer, args: &[Id]) -> Id {
    let [a, b, c] = [0, 1, 2].map(|n| out.convert(Op::FConvert, Type::F32, args[n]));
    let product = out.op(Op::FMul, [a, b]);
    let sum = out.op(Op::FAdd, [product, c]);
    // Knuth's two-sum gives what the rounding has lost, or a NaN if the sum is not finite.
    let second = out.op(Op::FSub, [sum, product]);
    let first = out.op(Op::FSub, [sum, second]);
    let errors = [out.op(Op::FSub, [product, first]), out.op(Op::FSub, [c, second])];
    let error = out.op(Op::FAdd, errors);
    let size = out.op(Op::FAbs, [error]);
    let is_inexact = with(out, Op::FCmp(FloatCond::Gt), size, 0.0);
    let [bits, error] = [sum, error].map(|float| out.convert(Op::Bitcast, Type::I32, float));
    let signs = out.op(Op::Xor, [bits, error]);
    let step = out.op_with(Op::ShrS, signs, 31);
    let toward_zero = out.op(Op::Add, [bits, step]);
    let odd = out.op_with(Op::Or, toward_zero, 1);
    let bits = out.op(Op::Select, [is_inexact, odd, bits]);
    let sum = out.convert(Op::Bitcast, Type::F32, bits);
    out.convert(Op::FConvert, Type::F16, sum)
}

fn divide(out: &mut Writer, target: Target, a: Id, b: Id) -> Id {
    const FAR: f64 = (1u128 << 96) as f64;
    const SCALE: f64 = (1u64 << 32) as f64;
    let known = out.function().constant(b).map(|bits| Type::F32.decode_float(bits));
    if let Some(by) = known.filter(|by| (1.0 / FAR..FAR).contains(&by.abs())) {
        return with(out, Op::FMul, a, 1.0 / by);
    }
    if out.function().constant(a) == Some(Type::F32.encode_float(1.0)) {
        return out.op(Op::Rcp, [b]);
    }
    if MathFn::Fdiv.exists_on(target) {
        return out.op(Op::FDiv, [a, b]);
    }
    // The reciprocal of a very large or very small divisor would leave the range of normal numbers.
    let size = out.op(Op::FAbs, [b]);
    let (large, small) =
        (with(out, Op::FCmp(FloatCond::Gt), size, FAR), with(out, Op::FCmp(FloatCond::Lt), size, 1.0 / FAR));
    let [down, same, up] = [1.0 / SCALE, 1.0, SCALE].map(|number| float(out, Type::F32, number));
    let scale = out.op(Op::Select, [small, up, same]);
    let scale = out.op(Op::Select, [large, down, scale]);
    let scaled = out.op(Op::FMul, [b, scale]);
    let reciprocal = out.op(Op::Rcp, [scaled]);
    let quotient = out.op(Op::FMul, [a, reciprocal]);
    out.op(Op::FMul, [quotient, scale])
}

/// Adding 2^52 and taking it away again rounds to the nearest integer; the other directions step from there.
fn round_double(out: &mut Writer, op: Op, x: Id) -> Id {
    const WHOLE: f64 = (1u64 << 52) as f64;
    let size = out.op(Op::FAbs, [x]);
    let lifted = with(out, Op::FAdd, size, WHOLE);
    let mut rounded = with(out, Op::FAdd, lifted, -WHOLE);
    if op != Op::RoundEven {
        let (from, to) = if op == Op::RoundZero { (size, rounded) } else { (x, copy_sign(out, rounded, x)) };
        let (cond, step) = if op == Op::Ceil { (FloatCond::Lt, 1.0) } else { (FloatCond::Gt, -1.0) };
        let (overshot, stepped) = (out.op(Op::FCmp(cond), [to, from]), with(out, Op::FAdd, to, step));
        rounded = out.op(Op::Select, [overshot, stepped, to]);
    }
    let (fractional, signed) = (with(out, Op::FCmp(FloatCond::Lt), size, WHOLE), copy_sign(out, rounded, x));
    out.op(Op::Select, [fractional, signed, x])
}

fn copy_sign(out: &mut Writer, size: Id, from: Id) -> Id {
    let ([low, high], [_, sign]) = (wide::halves(out, size), wide::halves(out, from));
    let parts = [out.op_with(Op::And, high, 0x7FFF_FFFF), out.op_with(Op::And, sign, 0x8000_0000)];
    let high = out.op(Op::Or, parts);
    out.inst(Op::Pack, Type::F64, &[low, high])
}

/// A conversion to or from a float. One with no direct form goes through `f32` or `i32`, and still rounds once.
pub(super) fn convert(out: &mut Writer, target: Target, op: Op, to: Type, a: Id) -> Id {
    use Type::{F16, F32, F64, I8, I16, I32, I64};
    let signed = matches!(op, Op::SToF | Op::FToS);
    match (out.ty(a), to) {
        (F64, F16) => {
            let odd = to_odd_float(out, a);
            out.inst(op, to, &[odd])
        }
        (F16, F32 | F64) | (F32, F16) => out.inst(op, to, &[a]),
        (F16, _) => {
            let wide = out.inst(Op::FConvert, F32, &[a]);
            convert(out, target, op, to, wide)
        }
        // Whatever `f32` rounds is past the largest half.
        (_, F16) => {
            let wide = convert(out, target, op, F32, a);
            out.inst(Op::FConvert, to, &[wide])
        }
        (F64, I8 | I16) => {
            let mut whole = out.inst(op, I32, &[a]);
            if signed {
                whole = out.op_with(Op::MaxS, whole, to.signed(to.sign_bit()) as u64);
            }
            let whole = out.op_with(if signed { Op::MinS } else { Op::MinU }, whole, to.mask() >> u32::from(signed));
            out.convert(Op::Trunc, to, whole)
        }
        (I64, _) => {
            let [low, high] = wide::halves(out, a);
            if out.function().constant(high) == Some(0) {
                out.inst(Op::UToF, to, &[low])
            } else if target.has_int64() {
                out.inst(op, to, &[a])
            } else {
                wide::to_float(out, [low, high], signed)
            }
        }
        (_, I64) if !target.has_int64() => {
            let halves = wide::from_float(out, a, signed);
            out.inst(Op::Pack, I64, &halves)
        }
        _ => out.inst(op, to, &[a]),
    }
}

/// A double as `f32`, rounded to odd: a second rounding to fewer bits then gives what one would.
fn to_odd_float(out: &mut Writer, x: Id) -> Id {
    let [low, high] = wide::halves(out, x);
    let dropped = out.op_with(Op::And, low, (1 << 29) - 1);
    let inexact = out.op_with(Op::ICmp(IntCond::Ne), dropped, 0);
    let kept = out.op(Op::Xor, [low, dropped]);
    let odd = out.op_with(Op::Or, kept, 1 << 29);
    let low = out.op(Op::Select, [inexact, odd, kept]);
    let exact = out.inst(Op::Pack, Type::F64, &[low, high]);
    out.inst(Op::FConvert, Type::F32, &[exact])
}
