//! The extended math unit's float functions.
//!
//! The error bounds are those of the Ivy Bridge PRM, vol. 4 part 3, "math". No later ones are published.

use gen_isa::MathFn;

use crate::error::{Outcome, fault};

/// How exact the results of `math` are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MathAccuracy {
    /// The true value, rounded: better than any chip.
    #[default]
    Exact,
    /// As far from the true value as the manual allows, above or below it by a hash of the argument.
    WorstCase,
    /// As far above the true value as the manual allows.
    High,
    /// As far below the true value as the manual allows.
    Low,
}

const LOG_ERROR: f64 = 1.0 / (1 << 21) as f64;
const SINE_ERROR: f64 = 0.0008;

pub(super) struct Function {
    function: MathFn,
    accuracy: MathAccuracy,
}

impl Function {
    pub fn new(function: Option<MathFn>, accuracy: MathAccuracy) -> Outcome<Self> {
        match function {
            Some(function) if !function.is_integer() => Ok(Self { function, accuracy }),
            _ => fault!(Illegal, "integer division takes no floats"),
        }
    }

    pub fn evaluate(&self, a: f64, b: f64) -> f64 {
        match self.function {
            MathFn::Inv => self.inverse(a),
            MathFn::Log => self.log(a),
            MathFn::Exp => self.exp(a),
            MathFn::Sqrt => self.within_ulps(a, a.sqrt(), 1.0),
            MathFn::Rsqrt => self.within_ulps(a, 1.0 / a.sqrt(), 3.0),
            MathFn::Sin => self.sine(a, libm::sin(a)),
            MathFn::Cos => self.sine(a, libm::cos(a)),
            MathFn::Fdiv if self.accuracy == MathAccuracy::Exact => a / b,
            // The manual gives these two no bound of their own. It divides by way of the inverse, and its special
            // cases for powers are those of this formula, on the magnitude of the base.
            MathFn::Fdiv => a * self.inverse(b),
            _ => self.exp(b * self.log(a.abs())),
        }
    }

    fn inverse(&self, x: f64) -> f64 {
        self.within_ulps(x, 1.0 / x, 1.0)
    }

    fn exp(&self, x: f64) -> f64 {
        self.within_ulps(x, libm::exp2(x), 3.0)
    }

    fn log(&self, x: f64) -> f64 {
        let exact = libm::log2(x);
        self.within(x, exact, if (0.5..=2.0).contains(&x) { LOG_ERROR } else { LOG_ERROR * exact.abs() })
    }

    /// Past the documented range, the error grows with the argument, as that of a period held in a single does.
    fn sine(&self, x: f64, exact: f64) -> f64 {
        let error = SINE_ERROR * (x.abs() / (100.0 * std::f64::consts::PI)).max(1.0);
        self.within(x, exact, error.min(2.0)).clamp(-1.0, 1.0)
    }

    fn within_ulps(&self, x: f64, exact: f64, ulps: f64) -> f64 {
        let magnitude = (exact as f32).abs();
        let below = if f64::from(magnitude) > exact.abs() { magnitude.next_down() } else { magnitude };
        let ulp = f64::from(below.next_up() - below);
        if magnitude.is_normal() && magnitude < f32::MAX { self.within(x, exact, ulps * ulp) } else { exact }
    }

    /// The single that is farthest from `exact` and no farther than `error`. Special arguments give exact results.
    fn within(&self, x: f64, exact: f64, error: f64) -> f64 {
        let is_high = match self.accuracy {
            _ if x == 0.0 || !x.is_finite() || !exact.is_finite() => return exact,
            MathAccuracy::Exact => return exact,
            MathAccuracy::WorstCase => (x.to_bits() >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 63 == 0,
            MathAccuracy::High => true,
            MathAccuracy::Low => false,
        };
        let bound = if is_high { exact + error } else { exact - error };
        let rounded = bound as f32;
        f64::from(match f64::from(rounded) {
            value if is_high && value > bound => rounded.next_down(),
            value if !is_high && value < bound => rounded.next_up(),
            _ => rounded,
        })
    }
}
