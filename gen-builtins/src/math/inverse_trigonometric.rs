//! Angles from sines, cosines and tangents.

use super::coefficients::{ASIN, ATAN, ONE_OVER_PI, PI};
use super::roots::close_sqrt;
use super::wide::quotient;
use crate::expr::Val;
use crate::float::Format;

/// `half_turns × π + factor × angle`, where the product is exact.
fn from_multiple_of_pi<'e>(half_turns: Val<'e>, factor: Val<'e>, angle: Val<'e>) -> Val<'e> {
    half_turns.fma(PI.get(angle, 0), angle.fma(factor, half_turns * PI.get(angle, 1)))
}

/// Whether `|x| > ½`, and the inverse sine of `|x|` if not, or else of `√((1 - |x|) / 2)`, which is half of `acos |x|`.
fn folded_asin(x: Val<'_>) -> [Val<'_>; 2] {
    let size = x.abs();
    let is_far = size.gt(0.5);
    let square = is_far.select(size.fma(-0.5, 0.5), size * size);
    let sine = is_far.select(close_sqrt(square), size);
    [is_far, (sine * square).fma(ASIN.at(square), sine)]
}

pub(crate) fn asin(x: Val<'_>) -> Val<'_> {
    let [is_far, angle] = folded_asin(x);
    angle.except(is_far, from_multiple_of_pi(x.like(0.5), x.like(-2.0), angle)).copysign(x)
}

pub(crate) fn acos(x: Val<'_>) -> Val<'_> {
    let [is_far, angle] = folded_asin(x);
    let half_turns = x.like(0.5).except(is_far, x.lt(0.0).select(x.like(1.0), 0.0));
    from_multiple_of_pi(half_turns, is_far.select(x.like(2.0), -1.0), angle.times_sign(x))
}

pub(crate) fn atan(x: Val<'_>) -> Val<'_> {
    let size = x.abs();
    let is_steep = size.gt(1.0);
    let inverse = quotient(x.like(1.0), size.min(Format::power(100)));
    let angle = ATAN.odd(size.except(is_steep, inverse));
    angle.except(is_steep, from_multiple_of_pi(x.like(0.5), x.like(-1.0), angle)).copysign(x)
}

pub(crate) fn atan2<'e>(y: Val<'e>, x: Val<'e>) -> Val<'e> {
    let (across, up) = (x.abs(), y.abs());
    let (small, large) = (across.min(up), across.max(up));
    let ratio = if x.is_double() {
        small / large
    } else {
        let toward_one = large.gt(Format::power(64)).select(x.like(Format::power(-32)), Format::power(32));
        quotient(small * toward_one, large * toward_one).except(large.eq(f64::INFINITY), 0.0)
    };
    let ratio = ratio.except(across.eq(up), 1.0).except(large.eq(0.0), 0.0);
    // The angle is measured from the nearest axis in one step, so that a point on an axis gets its angle exactly.
    let is_steep = up.gt(across);
    let half_turns = x.sign_bit().select(x.like(1.0), 0.0).except(is_steep, 0.5);
    let angle = from_multiple_of_pi(half_turns, is_steep.select(x.like(-1.0), 1.0).times_sign(x), ATAN.odd(ratio));
    angle.copysign(y).except(x.is_nan() | y.is_nan(), f64::NAN)
}

fn in_half_turns(angle: Val<'_>) -> Val<'_> {
    ONE_OVER_PI.times(angle).copysign(angle)
}

pub(crate) fn asinpi(x: Val<'_>) -> Val<'_> {
    in_half_turns(asin(x))
}

pub(crate) fn acospi(x: Val<'_>) -> Val<'_> {
    in_half_turns(acos(x))
}

pub(crate) fn atanpi(x: Val<'_>) -> Val<'_> {
    in_half_turns(atan(x))
}

pub(crate) fn atan2pi<'e>(y: Val<'e>, x: Val<'e>) -> Val<'e> {
    in_half_turns(atan2(y, x))
}
