//! Elementary and special functions of [`Real`]s, good to about 100 bits, from their textbook series.
//!
//! Arguments must lie inside each function's domain.

use std::sync::LazyLock;

use crate::Real;
use crate::pi::{self, PI};

/// The natural logarithm of 2.
pub static LN_2: LazyLock<Real> = LazyLock::new(|| odd_series(over(3), false).scale(1));
/// The natural logarithm of 10.
pub static LN_10: LazyLock<Real> = LazyLock::new(|| ln(10.0.into()));

/// `1/n`.
fn over(n: usize) -> Real {
    static TABLE: LazyLock<Vec<Real>> = LazyLock::new(|| (1..1024).map(|n| Real::from(f64::from(n)).recip()).collect());
    TABLE[n - 1]
}

/// Adds `term(1)`, `term(2)` and so on to `first`, until they no longer matter.
fn series(first: Real, mut term: impl FnMut(usize) -> Real) -> Real {
    let mut sum = first;
    for k in 1.. {
        let next = term(k);
        if next == Real::ZERO || next.exponent() < sum.exponent() - 120 {
            break;
        }
        sum = sum + next;
    }
    sum
}

/// [`series`] where each term is the one before times `ratio(k)`.
fn ratio_series(first: Real, ratio: impl Fn(usize) -> Real) -> Real {
    let mut term = first;
    series(first, |k| {
        term = term * ratio(k);
        term
    })
}

/// `x ± x³/3 + x⁵/5 ± …`: the inverse tangent if `alternates`, else the inverse hyperbolic tangent.
fn odd_series(x: Real, alternates: bool) -> Real {
    let (mut power, square) = (x, if alternates { -x * x } else { x * x });
    series(x, |k| {
        power = power * square;
        power * over(2 * k + 1)
    })
}

/// `e^x - 1`.
pub fn expm1(x: Real) -> Real {
    if x.exponent() < -1 { ratio_series(x, |k| x * over(k + 1)) } else { exp(x) - 1.0 }
}

/// `e^x`. Beyond ±10⁶ it stays at a value that is far outside the doubles.
pub fn exp(x: Real) -> Real {
    let n = (x.to_f64() * std::f64::consts::LOG2_E).round();
    if n.abs() > 1e6 {
        return Real::ONE.scale(1e6f64.copysign(n) as i32);
    }
    (expm1(x - *LN_2 * n) + 1.0).scale(n as i32)
}

/// `ln(1 + x)`.
pub fn ln1p(x: Real) -> Real {
    if x.exponent() < -1 { odd_series(x / (x + 2.0), false).scale(1) } else { ln(x + 1.0) }
}

/// The natural logarithm.
pub fn ln(x: Real) -> Real {
    let n = (x * std::f64::consts::SQRT_2).exponent();
    ln1p(x.scale(-n) - 1.0) + *LN_2 * f64::from(n)
}

/// The sine of `quadrant × π/2 + r`.
fn sine_in(quadrant: u32, r: Real) -> Real {
    let (square, is_cosine) = (-r * r, quadrant as usize % 2);
    let first = if is_cosine == 1 { Real::ONE } else { r };
    let size = ratio_series(first, |k| square * over(2 * k - is_cosine) * over(2 * k + 1 - is_cosine));
    if quadrant % 4 < 2 { size } else { -size }
}

/// The sine.
pub fn sin(x: Real) -> Real {
    let (quadrant, r) = pi::reduce(x);
    sine_in(quadrant + 2 * u32::from(x.is_negative()), r)
}

/// The cosine.
pub fn cos(x: Real) -> Real {
    let (quadrant, r) = pi::reduce(x);
    sine_in(quadrant + 1, r)
}

/// `sin(πx + quadrants × π/2)`, for an `x` that is a double.
fn sine_of_half_turns(x: Real, quadrants: u32) -> Real {
    let x = x.to_f64() % 2.0;
    let n = (2.0 * x).round();
    sine_in((n + 4.0) as u32 + quadrants, *PI * (x - n / 2.0))
}

/// `sin(πx)`, for an `x` that is a double.
pub fn sinpi(x: Real) -> Real {
    sine_of_half_turns(x, 0)
}

/// `cos(πx)`, for an `x` that is a double.
pub fn cospi(x: Real) -> Real {
    sine_of_half_turns(x, 1)
}

/// The angle of the point `(x, y)`.
pub fn atan2(y: Real, x: Real) -> Real {
    if x.is_negative() {
        return (*PI - atan2(y.abs(), -x)).copysign(y);
    }
    let halve = |x: Real, _| x + (x * x + y * y).sqrt();
    odd_series(y / (0..3).fold(x, halve), true).scale(3)
}

/// The inverse sine.
pub fn asin(x: Real) -> Real {
    atan2(x, (Real::ONE - x * x).sqrt())
}

/// The inverse cosine.
pub fn acos(x: Real) -> Real {
    atan2((Real::ONE - x * x).sqrt(), x)
}

/// The hyperbolic sine.
pub fn sinh(x: Real) -> Real {
    (expm1(x) - expm1(-x)).scale(-1)
}

/// The hyperbolic cosine.
pub fn cosh(x: Real) -> Real {
    (exp(x) + exp(-x)).scale(-1)
}

/// The error function.
pub fn erf(x: Real) -> Real {
    if x.exponent() >= 2 {
        return (Real::ONE - erfc(x.abs())).copysign(x);
    }
    let twice_square = (x * x).scale(1);
    ratio_series(x, |k| twice_square * over(2 * k + 1)) * exp(-x * x).scale(1) / PI.sqrt()
}

/// `1 - erf(x)`; from 4 up by Laplace's continued fraction.
pub fn erfc(x: Real) -> Real {
    if x.is_negative() || x.exponent() < 2 {
        return Real::ONE - erf(x);
    }
    let (numerator, denominator) =
        (1..80).rev().fold((x, Real::ONE), |(p, q), k| (x * p + q * (f64::from(k) / 2.0), p));
    exp(-x * x) * denominator / (numerator * PI.sqrt())
}

/// What `ln Γ(x)` has beyond `(x - ½) ln x - x + ½ ln 2π`, for `x ≥ 100`.
fn stirling_series(x: Real) -> Real {
    /// The Bernoulli numbers B₂ to B₁₄.
    const BERNOULLI: [(f64, usize); 7] = [(1., 6), (-1., 30), (1., 42), (-1., 30), (5., 66), (-691., 2730), (7., 6)];
    static TERMS: LazyLock<Vec<Real>> = LazyLock::new(|| {
        let term = |(k, (p, q)): (usize, (f64, usize))| Real::from(p) / (q * (2 * k + 2) * (2 * k + 1)) as f64;
        BERNOULLI.into_iter().enumerate().map(term).collect()
    });
    let inverse = x.recip();
    TERMS.iter().rev().fold(Real::ZERO, |sum, &term| sum * inverse * inverse + term) * inverse
}

/// `ln |Γ(x)|`. A negative `x` must be a double.
pub fn lgamma(mut x: Real) -> Real {
    if x.is_negative() {
        return ln(*PI / (x * sinpi(x)).abs()) - lgamma(-x);
    }
    let mut product = Real::ONE;
    while x.to_f64() < 100.0 {
        (product, x) = (product * x, x + 1.0);
    }
    (x - 0.5) * ln(x) - x + ln(PI.scale(1) / (product * product)).scale(-1) + stirling_series(x)
}

/// `Γ(x)`. A negative `x` must be a double.
pub fn gamma(x: Real) -> Real {
    exp(lgamma(x)).copysign(if x.is_negative() { sinpi(x) } else { x })
}

#[cfg(test)]
mod tests {
    use super::*;

    type Pair = (fn(Real) -> Real, fn(f64) -> f64);

    #[test]
    fn functions_agree_with_libm() {
        let everywhere: [Pair; 9] = [
            (exp, libm::exp),
            (expm1, libm::expm1),
            (sin, libm::sin),
            (cos, libm::cos),
            (sinh, libm::sinh),
            (erf, libm::erf),
            (erfc, libm::erfc),
            (gamma, libm::tgamma),
            (|x| atan2(x, Real::ONE), libm::atan),
        ];
        for (index, (ours, theirs)) in everywhere.into_iter().enumerate() {
            for x in [1e-9, 0.3, 0.9, 1.7, 3.9, 4.1, 20.25].into_iter().flat_map(|x| [x, -x]) {
                assert!((ours(x.into()).to_f64() / theirs(x) - 1.0).abs() < 2e-15, "function {index} of {x}");
            }
        }
        assert_eq!(sin(1e300.into()).to_f64(), libm::sin(1e300));
    }

    #[test]
    fn identities_hold_far_beyond_a_double() {
        let x = Real::from(3.7);
        let pairs = [
            (ln(exp(x)), x),
            (sin(x) * sin(x) + cos(x) * cos(x), Real::ONE),
            (asin(0.5.into()) * 6.0, *PI),
            (gamma(0.5.into()), PI.sqrt()),
            (gamma(6.0.into()), 120.0.into()),
            // The series and the continued fraction meet at 4.
            (erfc(Real::from(4.0) - 1e-35), erfc(4.0.into())),
        ];
        for (index, (left, right)) in pairs.into_iter().enumerate() {
            assert!(((left - right) / right).exponent() < -85, "identity {index}");
        }
    }
}
