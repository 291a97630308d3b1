//! The float formats, and rounding into them.
//!
//! Halves and singles are computed as doubles. A sum that a double cannot hold is rounded to odd, after which a second
//! rounding gives what a single one would (Boldo and Melquiond, "Emulation of a FMA and correctly rounded sums").

use std::cmp::Ordering;

use gen_isa::{Generation, Target, Type};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::registers::{CONTROL, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Format {
    /// Bfloat.
    Brain,
    Half,
    Single,
    Double,
}

/// The float controls of `cr0.0`.
#[derive(Clone, Copy)]
pub(crate) struct Modes {
    control: u32,
}

const HALF_DENORMALS: u32 = 1 << 10;
const SINGLE_DENORMALS: u32 = 1 << 7;
const DOUBLE_DENORMALS: u32 = 1 << 6;
const ROUNDING_SHIFT: u32 = 4;

impl Modes {
    /// Gen7 always flushes single denormals.
    #[inline(always)]
    pub fn of(target: Target, registers: &Registers) -> Self {
        let control = registers.dword(CONTROL).bits;
        Self { control: if target.generation() < Generation::Gen8 { control & !SINGLE_DENORMALS } else { control } }
    }

    #[inline]
    pub(super) fn rounding(self) -> Round {
        [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero]
            [(self.control >> ROUNDING_SHIFT & 3) as usize]
    }

    #[inline]
    pub fn is_nearest(self) -> bool {
        self.control >> ROUNDING_SHIFT & 3 == 0
    }

    pub fn nearest(self) -> Self {
        Self { control: self.control & !(3 << ROUNDING_SHIFT) }
    }

    pub fn toward_zero(self) -> Self {
        Self { control: self.control | 3 << ROUNDING_SHIFT }
    }

    #[inline(always)]
    pub(super) fn flushes(self, format: Format) -> bool {
        self.control & [SINGLE_DENORMALS, HALF_DENORMALS, SINGLE_DENORMALS, DOUBLE_DENORMALS][format as usize] == 0
    }
}

impl Format {
    #[inline]
    pub fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::BF => Some(Self::Brain),
            Type::HF => Some(Self::Half),
            Type::F | Type::VF => Some(Self::Single),
            Type::DF => Some(Self::Double),
            _ => None,
        }
    }

    /// The bits of the significand.
    pub fn precision(self) -> u32 {
        [8, 11, 24, 53][self as usize]
    }

    /// The smallest positive number that is not denormal.
    #[inline]
    pub fn least_normal(self) -> f64 {
        [f32::MIN_POSITIVE.into(), 1.0 / 16384.0, f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE][self as usize]
    }

    /// What `bits` stand for.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Brain => half::bf16::from_bits(bits as u16).to_f64(),
            Self::Half => half::f16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// The bits of `value`, rounded.
    #[inline]
    pub fn round(self, value: f64, modes: Modes) -> u64 {
        match self {
            Self::Double => value.to_bits(),
            Self::Single => self.direct((value as f32).to_bits().into(), value, modes),
            Self::Brain => half::bf16::from_f32(single_to_odd(value)).to_bits().into(),
            Self::Half => self.direct(half::f16::from_f32(single_to_odd(value)).to_bits().into(), value, modes),
        }
    }

    /// Steps from the bits that are `nearest` to `value` to their neighbour, if `modes` round the other way.
    #[inline]
    fn direct(self, nearest: u64, value: f64, modes: Modes) -> u64 {
        let rounds_outward = match modes.rounding() {
            Round::TowardPositive => value > 0.0,
            Round::TowardNegative => value < 0.0,
            Round::TowardZero => false,
            _ => return nearest,
        };
        match self.value(nearest).abs().partial_cmp(&value.abs()) {
            Some(Ordering::Less) if rounds_outward => nearest + 1,
            Some(Ordering::Greater) if !rounds_outward => nearest - 1,
            _ => nearest,
        }
    }

    pub fn round_from<T>(self, value: T, modes: Modes) -> u64
    where
        T: FloatConvert<BFloat> + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double>,
    {
        fn bits<T: FloatConvert<U>, U: Float>(value: T, modes: Modes) -> u64 {
            value.convert_r(modes.rounding(), &mut false).value.to_bits() as u64
        }
        match self {
            Self::Brain => bits::<T, BFloat>(value, modes),
            Self::Half => bits::<T, Half>(value, modes),
            Self::Single => bits::<T, Single>(value, modes),
            Self::Double => bits::<T, Double>(value, modes),
        }
    }

    /// The bits of an integer, rounded.
    #[inline]
    pub fn of_integer(self, value: i128, modes: Modes) -> u64 {
        if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
            self.round(value as i64 as f64, modes)
        } else {
            self.round_from(Quad::from_i128(value).value, modes)
        }
    }

    /// `value`, or zero of its sign if it is denormal.
    #[inline]
    pub fn flush(self, value: f64) -> f64 {
        if value.abs() < self.least_normal() { 0f64.copysign(value) } else { value }
    }
}

/// `value` as a single, rounded to odd.
#[inline]
fn single_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let (magnitude, wanted) = (f64::from(nearest.abs()), value.abs());
    let is_inexact = magnitude != wanted && !value.is_nan();
    f32::from_bits((nearest.to_bits() - u32::from(magnitude > wanted)) | u32::from(is_inexact))
}

/// `a + b`, rounded to odd. An exact zero has the sign that `modes` gives it.
#[inline]
pub(super) fn sum_to_odd(a: f64, b: f64, modes: Modes) -> f64 {
    let sum = a + b;
    if sum == 0.0 && modes.rounding() == Round::TowardNegative {
        return -(-a - b);
    }
    // Knuth's two-sum: the error is exact, and NaN if the sum is not finite.
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    let is_inexact = error.abs() > 0.0;
    let overshot = is_inexact && (error < 0.0) != (sum < 0.0);
    f64::from_bits((sum.to_bits() - u64::from(overshot)) | u64::from(is_inexact))
}

pub(super) fn quad(value: f64) -> Quad {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

/// `a * b + c` in quadruple precision, rounded to odd.
pub(super) fn fused_to_odd(a: Quad, b: Quad, c: Quad, modes: Modes) -> Quad {
    let truncated = a.mul_add_r(b, c, Round::TowardZero);
    if truncated.status.contains(Status::INEXACT) {
        Quad::from_bits(truncated.value.to_bits() | 1)
    } else {
        a.mul_add_r(b, c, modes.rounding()).value
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(20_000))]

        #[test]
        fn a_double_is_rounded_once(bits: u64, exponent in -160..130i32, kept in 0..53u32, nudge in -1..2i64, mode in 0..4u32) {
            let modes = Modes { control: mode << ROUNDING_SHIFT };
            for (format, exponent) in [(Format::Single, exponent), (Format::Half, exponent / 6)] {
                let fraction = bits & (1 << 63 | ((1 << 52) - (1 << kept)));
                let value = (fraction | ((1023 + exponent) as u64) << 52).wrapping_add_signed(nudge);
                let expected = format.round_from(Double::from_bits(value.into()), modes);
                prop_assert_eq!(format.round(f64::from_bits(value), modes), expected);
            }
        }

        #[test]
        fn a_fused_single_is_rounded_once(bits: [u32; 3], near: bool, mode in 0..4u32) {
            let [a, b, c] = bits.map(f32::from_bits);
            let c = if near { f32::from_bits((-a * b).to_bits() ^ (bits[2] & 0x0300_0003)) } else { c };
            let modes = Modes { control: mode << ROUNDING_SHIFT };
            let soft = |value: f32| Single::from_bits(value.to_bits().into());
            let expected = soft(a).mul_add_r(soft(b), soft(c), modes.rounding()).value;
            let got = Format::Single.round(sum_to_odd(f64::from(a) * f64::from(b), c.into(), modes), modes);
            prop_assert!(got == expected.to_bits() as u64 || expected.is_nan() && f32::from_bits(got as u32).is_nan());
        }
    }
}
