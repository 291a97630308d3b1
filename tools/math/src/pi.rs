//! π to many bits, and the exact reduction of angles.

use std::sync::LazyLock;

use num_bigint::BigUint;

use crate::Real;

/// Enough for the largest double, with room to spare.
const BITS: u32 = 1536;

/// `π × 2^BITS` by Machin's formula, wrong in its last few bits.
static SCALED: LazyLock<BigUint> =
    LazyLock::new(|| inverse_tangent_of_reciprocal(5) * 16u32 - inverse_tangent_of_reciprocal(239) * 4u32);
static SCALED_RECIPROCAL: LazyLock<BigUint> = LazyLock::new(|| (BigUint::from(1u32) << (2 * BITS)) / &*SCALED);

/// π.
pub static PI: LazyLock<Real> = LazyLock::new(|| real(&SCALED, -(BITS as i32)));

fn inverse_tangent_of_reciprocal(n: u32) -> BigUint {
    let (mut power, mut sums) = ((BigUint::from(1u32) << BITS) / n, [BigUint::ZERO, BigUint::ZERO]);
    for k in 0..BITS {
        sums[k as usize % 2] += &power / (2 * k + 1);
        power /= n * n;
    }
    &sums[0] - &sums[1]
}

fn real(integer: &BigUint, scale: i32) -> Real {
    let dropped = integer.bits().saturating_sub(128);
    Real::new(false, u128::try_from(integer >> dropped).expect("128 bits are left"), scale + dropped as i32)
}

/// The fraction of `1/π` in words of 32 bits, the most significant first.
pub fn reciprocal_words() -> impl Iterator<Item = u32> {
    SCALED_RECIPROCAL.iter_u32_digits().rev()
}

/// `π/2^halvings` as a sum of `N` positive numbers of `bits` significant bits.
pub fn split<const N: usize>(halvings: i32, bits: u64) -> [f64; N] {
    let mut rest = SCALED.clone();
    [(); N].map(|()| {
        let dropped = rest.bits() - bits;
        let part = &rest >> dropped << dropped;
        rest -= &part;
        real(&part, -(BITS as i32) - halvings).to_f64()
    })
}

/// `|x|` as `n π/2 + r` with `|r| ≤ π/4`: gives `n mod 4` and `r`.
pub fn reduce(x: Real) -> (u32, Real) {
    if x.exponent() < -1 {
        return (0, x.abs());
    }
    let (integer, scale) = x.parts();
    let point = (BITS as i32 - scale - 1) as u32;
    let quarters = &*SCALED_RECIPROCAL * integer;
    let nearest = ((&quarters >> (point - 1)) + 1u32) >> 1u32;
    let whole = &nearest << point;
    let rest = if quarters < whole { -real(&(whole - quarters), 0) } else { real(&(quarters - whole), 0) };
    (nearest.iter_u32_digits().next().unwrap_or(0) % 4, rest.scale(-(point as i32) - 1) * *PI)
}
