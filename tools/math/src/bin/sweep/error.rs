//! The error of one result, in units in the last place of the true value, as OpenCL defines it.

use gen_compiler::ir::Type;
use gen_math_tools::Real;

use crate::catalogue::{Function, Kind};

pub struct Limits {
    /// Significant bits.
    pub precision: i32,
    /// 2 to this is the first power that overflows.
    pub overflow_exponent: i32,
    pub least_normal: f64,
}

impl Limits {
    pub fn of(ty: Type) -> Self {
        let (precision, overflow_exponent) = match ty {
            Type::F16 => (11, 16),
            Type::F32 => (24, 128),
            _ => (53, 1024),
        };
        Self { precision, overflow_exponent, least_normal: libm::scalbn(1.0, 2 - overflow_exponent) }
    }
}

/// Infinite for a wrong special value or a zero of the wrong sign. A denormal float may count as zero, going in or out.
pub fn measure(function: &Function, ty: Type, [x, y]: [f64; 2], got: f64) -> f64 {
    let error = against(function, ty, [x, y], got);
    if ty != Type::F32 || error <= 0.5 {
        return error;
    }
    let flushed = |x: f64| if (x as f32).is_subnormal() { 0f64.copysign(x) } else { x };
    let readings = [[flushed(x), y], [x, flushed(y)], [flushed(x), flushed(y)]];
    readings.into_iter().map(|operands| against(function, ty, operands, got)).fold(error, f64::min)
}

fn against(function: &Function, ty: Type, [x, y]: [f64; 2], got: f64) -> f64 {
    let wanted = (function.double)(x, y);
    let is_special = wanted == 0.0 && got == 0.0 || !wanted.is_finite() || got.is_nan();
    if is_special || function.measured() == Kind::Int {
        let is_same = got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let is_ordinary = [x, y, wanted].iter().all(|each| each.is_finite() && *each != 0.0);
    let exact = match function.real {
        Some(real) if ty == Type::F64 && is_ordinary => real(x.into(), y.into()),
        _ => wanted.into(),
    };

    let Limits { precision, overflow_exponent, least_normal } = Limits::of(ty);
    let overflow = Real::ONE.scale(overflow_exponent);
    let exact = if exact.abs() > overflow { overflow.copysign(exact) } else { exact };
    let got = match got {
        _ if got.is_infinite() => overflow.copysign(got.signum().into()),
        0.0 if ty == Type::F32 && wanted.abs() < least_normal => return 0.0,
        0.0 if ty == Type::F32 => least_normal.copysign(wanted).into(),
        _ => Real::from(got),
    };
    // Beside its zeros below -2, `lgamma` is held to the absolute error of a result of 1.
    let least_exponent = if function.name == "lgamma" && x < -2.0 { 0 } else { 2 - overflow_exponent };
    let unit = exact.exponent().clamp(least_exponent, overflow_exponent - 1) + 1 - precision;
    (got - exact).abs().scale(-unit).to_f64()
}
