//! The short forms for fast math and shaders, where the hardware's own function is not enough.
//!
//! Both ask for sines within 2⁻¹¹ from -π to π, and the math unit promises only 0.0008.

use core::f64::consts::FRAC_1_PI;

use super::native;
use super::trigonometric::sine_of_half_turns;
use crate::emit::Val;

/// The angle in half turns, from -1 to 1.
fn half_turns(x: Val<'_>) -> Val<'_> {
    let all = x * FRAC_1_PI;
    (all * 0.5).rint().fma(-2.0, all)
}

pub(crate) fn sin(x: Val<'_>) -> Val<'_> {
    if x.is_double() {
        return super::sin(x);
    }
    let angle = half_turns(x);
    sine_of_half_turns(angle.min(1.0 - angle).max(-1.0 - angle))
}

pub(crate) fn cos(x: Val<'_>) -> Val<'_> {
    if x.is_double() { super::cos(x) } else { sine_of_half_turns(0.5 - half_turns(x).abs()) }
}

pub(crate) fn tan(x: Val<'_>) -> Val<'_> {
    if x.is_double() { super::tan(x) } else { sin(x) * native::recip(cos(x)) }
}

/// A negative base needs an integer exponent.
pub(crate) fn pow<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
    let size = native::powr(x.abs(), y);
    size.except(y.is_odd(), size.times_sign(x)).except(y.eq(0.0), 1.0)
}
