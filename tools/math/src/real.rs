//! Floating point with 128 bits of precision and no overflow, infinity or NaN.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// `±mantissa × 2^(exponent - 127)`. Operations truncate, and are within a few units of the last place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Real {
    negative: bool,
    exponent: i32,
    /// Its highest bit is set, unless it is 0.
    mantissa: u128,
}

impl Real {
    /// 0.
    pub const ZERO: Self = Self { negative: false, exponent: i32::MIN / 4, mantissa: 0 };
    /// 1.
    pub const ONE: Self = Self { negative: false, exponent: 0, mantissa: 1 << 127 };

    /// `±integer × 2^scale`.
    pub fn new(negative: bool, integer: u128, scale: i32) -> Self {
        let zeros = integer.leading_zeros();
        integer.checked_shl(zeros).map_or(Self::ZERO, |mantissa| Self {
            negative,
            exponent: scale + 127 - zeros as i32,
            mantissa,
        })
    }

    /// The nearest double, apart from a second rounding among the denormals.
    pub fn to_f64(self) -> f64 {
        let size = libm::scalbn(self.mantissa as f64, self.exponent - 127);
        if self.negative { -size } else { size }
    }

    /// The binary logarithm of its magnitude, rounded down; hugely negative for 0.
    pub fn exponent(self) -> i32 {
        self.exponent
    }

    /// Its magnitude as `integer × 2^scale`.
    pub fn parts(self) -> (u128, i32) {
        (self.mantissa, self.exponent - 127)
    }

    /// Itself times `2^power`.
    pub fn scale(self, power: i32) -> Self {
        Self::new(self.negative, self.mantissa, self.exponent - 127 + power)
    }

    /// Cut toward zero to this many significant bits.
    pub fn truncate(self, bits: u32) -> Self {
        Self { mantissa: self.mantissa & !(u128::MAX >> bits), ..self }
    }

    /// Its magnitude.
    pub fn abs(self) -> Self {
        Self { negative: false, ..self }
    }

    /// Whether it is below 0.
    pub fn is_negative(self) -> bool {
        self.negative
    }

    /// Its magnitude with the sign of `other`.
    pub fn copysign(self, other: Self) -> Self {
        if other.negative { -self.abs() } else { self.abs() }
    }

    /// `1 / self`, by Newton's method.
    pub fn recip(self) -> Self {
        let guess = Self::from(1.0 / self.scale(-self.exponent).to_f64()).scale(-self.exponent);
        (0..2).fold(guess, |y, _| y + y * (Self::ONE - self * y))
    }

    /// The square root, by Newton's method on its reciprocal.
    pub fn sqrt(self) -> Self {
        if self == Self::ZERO {
            return self;
        }
        let half = self.exponent >> 1;
        let guess = Self::from(self.scale(-2 * half).to_f64().sqrt().recip()).scale(-half);
        self * (0..2).fold(guess, |y, _| y + y * (Self::ONE - self * y * y).scale(-1))
    }
}

/// The double must be finite.
impl From<f64> for Real {
    fn from(number: f64) -> Self {
        let (fraction, exponent) = libm::frexp(number.abs());
        Self::new(number < 0.0, u128::from((fraction * 2f64.powi(53)) as u64), exponent - 53)
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self { negative: !self.negative && self.mantissa != 0, ..self }
    }
}

impl<T: Into<Self>> Add<T> for Real {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let is_larger = (self.exponent, self.mantissa) >= (other.exponent, other.mantissa);
        let (large, small) = if is_larger { (self, other) } else { (other, self) };
        let first = large.mantissa >> 1;
        let second = (small.mantissa >> 1).checked_shr(large.exponent.abs_diff(small.exponent)).unwrap_or(0);
        let total = if large.negative == small.negative { first + second } else { first - second };
        Self::new(large.negative, total, large.exponent - 126)
    }
}

impl<T: Into<Self>> Sub<T> for Real {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}

impl<T: Into<Self>> Mul<T> for Real {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let [(a, b), (c, d)] = [self, other].map(|each| (each.mantissa >> 64, each.mantissa & u128::from(u64::MAX)));
        let high = a * c + ((a * d) >> 64) + ((b * c) >> 64);
        Self::new(self.negative != other.negative, high, self.exponent + other.exponent - 126)
    }
}

impl<T: Into<Self>> Div<T> for Real {
    type Output = Self;

    fn div(self, other: T) -> Self {
        self.mul(other.into().recip())
    }
}

impl Sum for Real {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let difference = *self - *other;
        Some(if difference.negative { Ordering::Less } else { difference.mantissa.cmp(&0) })
    }
}
