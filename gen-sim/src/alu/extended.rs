//! The steps of correctly rounded division and square root: `math.invm`, `math.rsqtm` and `madm`.
//!
//! No bit-exact definition is published. Here an operand with an `mme` register has its type's precision and an
//! unbounded exponent, and a first approximation has 23 good bits, so a sequence that skips a step comes out wrong.

use gen_isa::MathFn;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;

use super::float::{Values, load};
use super::rounding::{Format, Modes, fused_to_odd, quad};
use super::{Alu, Workspace};
use crate::registers::{Registers, lanes_of};

/// `value` times two to the `exponent`.
#[derive(Clone, Copy)]
struct Scaled {
    value: f64,
    exponent: i32,
}

impl Scaled {
    fn exact(self) -> Quad {
        quad(self.value).scalbn(self.exponent)
    }
}

/// Computes the enabled lanes, and returns those that are finished early.
pub(super) fn compute(alu: &Alu, format: Format, modes: Modes, registers: &mut Registers, work: &mut Workspace) -> u32 {
    let mut values: [Values; 3] = [[0.0; 32]; 3];
    for ((source, lanes), out) in alu.sources.iter().zip(&work.sources).zip(&mut values) {
        load(source, lanes, Some(modes), &mut out[..alu.width()]);
    }
    let (mut early, kept) = (0, alu.dst.operand.mme());
    for lane in lanes_of(alu.lanes(registers).bits) {
        let channel = (lane + usize::from(alu.instruction.state.offset)) % 32;
        let [a, b, c] = [0, 1, 2].map(|n| {
            let exponent =
                alu.instruction.src[n].mme().map_or(0, |mme| registers.exponents[usize::from(mme & 7)][channel]);
            Scaled { value: values[n][lane], exponent }
        });
        let result = match alu.instruction.math_function() {
            Some(function) => first_step(function, a.value, b.value).unwrap_or_else(|value| {
                early |= 1 << lane;
                Scaled { value, exponent: 0 }
            }),
            None => multiply_add([a, b, c], format, modes, kept.is_some()),
        };
        let bits = format.round(result.value, modes);
        let flushes = modes.flushes(format);
        work.result.bits[lane] = if flushes { format.round(format.flush(format.value(bits)), modes) } else { bits };
        if let Some(mme) = kept {
            registers.exponents[usize::from(mme & 7)][channel] = result.exponent;
        }
    }
    early
}

/// An approximation of `1 / b` or `1 / sqrt(a)`, or as an error the final result if an argument is special.
fn first_step(function: MathFn, a: f64, b: f64) -> Result<Scaled, f64> {
    let is_ordinary = |x: f64| x != 0.0 && x.is_finite();
    // Rounded away from zero: from below, the steps would stall one place short for a divisor that is all ones.
    let approximate = |x: f64| f64::from_bits(x.to_bits().next_multiple_of(1 << 29));
    if function == MathFn::Invm {
        let (fraction, exponent) = libm::frexp(b);
        let inverse = Scaled { value: approximate(1.0 / fraction), exponent: -exponent };
        if is_ordinary(a) && is_ordinary(b) { Ok(inverse) } else { Err(a / b) }
    } else if is_ordinary(a) && a > 0.0 {
        Ok(Scaled { value: approximate(1.0 / a.sqrt()), exponent: 0 })
    } else {
        Err(a.sqrt())
    }
}

/// `a + b * c`, rounded once: with any exponent if `is_extended`, else into the format's own range.
fn multiply_add([a, b, c]: [Scaled; 3], format: Format, modes: Modes, is_extended: bool) -> Scaled {
    if format == Format::Double && modes.is_nearest() {
        let plain = |x: Scaled| Some(libm::scalbn(x.value, x.exponent)).filter(|y| y.is_normal() || x.value == 0.0);
        let sum = plain(a).zip(plain(b)).zip(plain(c)).map(|((a, b), c)| b.mul_add(c, a));
        if let Some(value) = sum.filter(|sum| sum.is_finite() && sum.abs() > f64::MIN_POSITIVE) {
            return Scaled { value, exponent: 0 };
        }
    }
    let sum = fused_to_odd(b.exact(), c.exact(), a.exact(), modes);
    let exponent = if is_extended && sum.is_finite_non_zero() { sum.ilogb() } else { 0 };
    Scaled { value: format.value(format.round_from(sum.scalbn(-exponent), modes)), exponent }
}
