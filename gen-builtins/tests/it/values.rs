use gen_builtins::LibFunc::*;
use gen_builtins::Sign::{Signed, Unsigned};
use gen_builtins::{Accuracy, LibFunc, Library, Rounding, VectorFunc};
use gen_ir::Type::{F16, F32, F64, I8, I16, I32, I64};
use gen_ir::{Builder, Kernel};

use crate::support::{Scalar, call, call_vector, float, int, run};

#[track_caller]
fn check<const N: usize>(function: LibFunc, args: &[Scalar], expected: [Scalar; N]) {
    assert_eq!(call(Library::new(), function, args), expected, "{function:?}");
}

#[test]
fn math_agrees_with_the_host_at_every_type_and_accuracy() {
    let (x, y) = (0.625_f64, 2.5);
    let cases: [(_, &[f64], _); _] = [
        (Sin, &[x], x.sin()),
        (Cos, &[x], x.cos()),
        (Tan, &[x], x.tan()),
        (Asin, &[x], x.asin()),
        (Atan2, &[x, y], x.atan2(y)),
        (Tanh, &[x], x.tanh()),
        (Exp, &[x], x.exp()),
        (Exp2, &[x], x.exp2()),
        (Exp10, &[x], 10_f64.powf(x)),
        (Log, &[y], y.ln()),
        (Log2, &[y], y.log2()),
        (Log10, &[y], y.log10()),
        (Pow, &[-y, 3.0], -y * y * y),
        (Powr, &[y, x], y.powf(x)),
        (Recip, &[y], y.recip()),
        (Rsqrt, &[y], y.sqrt().recip()),
        (Hypot, &[x, y], x.hypot(y)),
        (CorrectlyRoundedDiv, &[y, 3.0], y / 3.0),
        (CorrectlyRoundedSqrt, &[y], y.sqrt()),
        (Tgamma, &[5.0], 24.0),
        (FlooredMod, &[-x, y], y - x),
        (Mix, &[x, y, 0.25], x + (y - x) / 4.0),
    ];
    for (ty, tolerance) in [(F16, 1e-3), (F32, 1e-6), (F64, 1e-15)] {
        for accuracy in [Accuracy::Full, Accuracy::Relaxed, Accuracy::Native] {
            for (function, args, expected) in cases {
                let args: Vec<_> = args.iter().map(|&arg| float(ty, arg)).collect();
                let [(result_type, bits)] = call(Library::new().accuracy(accuracy), function, &args);
                let error = (ty.decode_float(bits) / expected - 1.0).abs();
                assert!(result_type == ty && error < tolerance, "{function:?} of {ty}, {accuracy:?}: {error}");
            }
        }
    }
}

#[test]
fn second_results() {
    for ty in [F16, F32, F64] {
        check(SinCos, &[float(ty, 0.0)], [float(ty, 0.0), float(ty, 1.0)]);
        check(Frexp, &[float(ty, 12.0)], [float(ty, 0.75), int(I32, 4)]);
        check(Fract, &[float(ty, -1.25)], [float(ty, 0.75), float(ty, -2.0)]);
        check(Remquo, &[float(ty, 11.0), float(ty, -3.0)], [float(ty, -1.0), int(I32, -4)]);
    }
    check(AddCarry, &[int(I8, 200), int(I8, 100)], [int(I8, 44), int(I8, 1)]);
}

#[test]
fn integers() {
    check(AbsDiff(Signed), &[int(I8, -128), int(I8, 127)], [int(I8, 255)]);
    check(RoundedHalfAdd(Unsigned), &[int(I64, -1), int(I64, -2)], [int(I64, -1)]);
    check(MadSat(Signed), &[int(I32, 1 << 30), int(I32, -4), int(I32, 7)], [int(I32, i32::MIN.into())]);
    check(DivRem64(Signed), &[int(I64, -(7 << 40) - 3), int(I64, 7)], [int(I64, -(1 << 40)), int(I64, -3)]);
    check(DivRem64(Unsigned), &[int(I64, -1), int(I64, 1 << 32)], [int(I64, 0xffff_ffff); 2]);
    check(Modulo, &[int(I16, -7), int(I16, 3)], [int(I16, 2)]);
    check(HighestBit(Signed), &[int(I32, -9)], [int(I32, 3)]);
    check(ExtractBits(Signed), &[int(I64, 0xe00), int(I8, 8), int(I32, 4)], [int(I64, -2)]);
    let dot = VectorFunc::IntDot(Signed, Unsigned, I32);
    let bytes = [int(I32, 0x01_00_02_ff), int(I32, 0x05_09_03_ff)];
    let sum = run(&bytes, |b, args| Library::new().call_vector(b, dot, &[&args[..1], &args[1..]]).unwrap());
    assert_eq!(sum, [int(I32, 5 + 6 - 255)]);
}

#[test]
fn conversions() {
    check(Saturate(Signed, I8, Unsigned), &[int(I32, 300)], [int(I8, 255)]);
    check(IntToFloat(Unsigned, F32, Rounding::Up), &[int(I32, (1 << 24) + 1)], [float(F32, 16_777_218.0)]);
    check(FloatToInt(I16, Signed, Rounding::Down), &[float(F64, -0.5)], [int(I16, -1)]);
    check(FloatToFloat(F16, Rounding::TowardZero), &[float(F32, 1e9)], [float(F16, 65504.0)]);
    check(ToNormalized(I8, Signed), &[float(F32, -3.0)], [int(I8, -127)]);
    check(IsNormal, &[float(F16, 1e-6)], [int(I8, 0)]);
}

#[test]
fn vectors() {
    assert_eq!(call_vector(VectorFunc::Dot, &[&[1.0, 2.0], &[3.0, 4.0]]), [11.0]);
    assert_eq!(call_vector(VectorFunc::Cross, &[&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0]]), [-3.0, 6.0, -3.0]);
    assert_eq!(call_vector(VectorFunc::Distance, &[&[4.0, 5.0], &[1.0, 1.0]]), [5.0]);
    assert_eq!(call_vector(VectorFunc::Normalize, &[&[0.0, -8.0]]), [0.0, -1.0]);
    assert_eq!(call_vector(VectorFunc::Inverse, &[&[1.0, 3.0, 2.0, 4.0]]), [-2.0, 1.5, 1.0, -0.5]);
}

#[test]
fn a_kernel_that_flushes_denormals_gets_shorter_code() {
    let length = |flush_denormals| {
        let mut kernel = Kernel::default();
        kernel.flush_denormals = flush_denormals;
        let mut b = Builder::kernel("k", kernel);
        let x = b.undef(F32);
        Library::new().call::<1>(&mut b, Log, &[x]).unwrap();
        b.ret(&[]);
        b.finish().unwrap().ids().count()
    };
    assert!(length(true) < length(false));
}

/// OpenCL prescribes these exactly.
#[test]
fn atan2pi_is_exact_on_the_axes_and_at_infinity() {
    let far = f64::INFINITY;
    let cases =
        [(1.0, 0.0, 0.5), (1.0, -0.0, 0.5), (far, -1.0, 0.5), (0.0, -0.0, 1.0), (0.0, -1.0, 1.0), (0.0, 0.0, 0.0)];
    for (y, x, turns) in
        cases.into_iter().chain([(1.0, -far, 1.0), (1.0, far, 0.0), (far, far, 0.25), (far, -far, 0.75)])
    {
        for (ty, sign) in [F16, F32, F64].into_iter().flat_map(|ty| [(ty, 1.0), (ty, -1.0)]) {
            check(Atan2Pi, &[float(ty, sign * y), float(ty, x)], [float(ty, sign * turns)]);
        }
    }
}
