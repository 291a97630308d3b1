//! Float arithmetic and conversions.

use gen_isa::{CondMod, Opcode, Type};

use super::rounding::{Format, Modes, fused_to_odd, quad, sum_to_odd};
use super::{Alu, MathAccuracy, Workspace, integer, math};
use crate::error::{Outcome, fault};
use crate::operand::{Access, Lanes};

pub(super) type Values = [f64; 32];

pub(super) fn compute(
    alu: &Alu,
    format: Format,
    modes: Modes,
    accuracy: MathAccuracy,
    work: &mut Workspace,
) -> Outcome {
    use Opcode::*;
    let (opcode, width) = (alu.instruction.opcode, alu.width().min(32));
    // Choosing by a predicate is a move, and keeps denormals.
    let is_arithmetic = opcode != Sel || alu.instruction.cond_mod.is_some();
    let mut sources = [[0.0; 32]; 3];
    for ((source, lanes), out) in alu.sources.iter().zip(&work.sources).zip(&mut sources) {
        load(source, lanes, is_arithmetic.then_some(modes), &mut out[..width]);
    }
    let [a, b, c] = &sources;
    let mut result = [0.0; 32];
    let out = &mut result[..width];
    let is_double = format == Format::Double;
    let fused =
        |a: f64, b: f64, c: f64| if is_double { fused_double(a, b, c, modes) } else { sum_to_odd(a * b, c, modes) };
    match opcode {
        Cmp | Cmpn => {
            let holds = |n: usize| {
                if opcode == Cmpn { holds_despite_nan(alu, a[n], b[n]) } else { alu.holds(a[n].partial_cmp(&b[n])) }
            };
            fill(&mut work.result.bits[..width], |n| u64::from(holds(n)).wrapping_neg());
            return Ok(());
        }
        Mov | Smov => fill(out, |n| a[n]),
        Sel if !is_arithmetic => fill(out, |n| if work.chosen.bits >> n & 1 != 0 { a[n] } else { b[n] }),
        Sel => fill(out, |n| select(alu, a[n], b[n])),
        Csel => fill(out, |n| if alu.holds(c[n].partial_cmp(&0.0)) { a[n] } else { b[n] }),
        Add if modes.is_nearest() => fill(out, |n| a[n] + b[n]),
        Add => fill(out, |n| fused(a[n], 1.0, b[n])),
        Mul if modes.is_nearest() || !is_double => fill(out, |n| a[n] * b[n]),
        Mul => fill(out, |n| fused(a[n], b[n], 0f64.copysign(a[n] * b[n]))),
        Mad if modes.is_nearest() && !is_double => fill(out, |n| sum_to_odd(b[n] * c[n], a[n], modes.nearest())),
        Mad => fill(out, |n| fused(b[n], c[n], a[n])),
        Mac => fill(out, |n| fused(a[n], b[n], c[n])),
        Lrp => fill(out, |n| fused(a[n], b[n], (1.0 - a[n]) * c[n])),
        Frc => fill(out, |n| fraction(a[n], format)),
        Rndd => fill(out, |n| a[n].floor()),
        Rndu => fill(out, |n| a[n].ceil()),
        Rndz => fill(out, |n| a[n].trunc()),
        Rnde => fill(out, |n| a[n].round_ties_even()),
        Math => {
            let function = math::Function::new(alu.instruction.math_function(), accuracy)?;
            fill(out, |n| function.evaluate(a[n], b[n]));
        }
        _ => fault!(Illegal, "`{opcode}` takes no floats"),
    }
    let modes = if opcode == Math { modes.nearest() } else { modes };
    let flushes = is_arithmetic && modes.flushes(format);
    if Format::of(alu.dst.ty()) != Some(format) || flushes {
        match format {
            Format::Single if modes.is_nearest() => out.iter_mut().for_each(|value| *value = (*value as f32).into()),
            _ => out.iter_mut().for_each(|value| *value = format.value(format.round(*value, modes))),
        }
    }
    if flushes {
        out.iter_mut().for_each(|value| *value = format.flush(*value));
    }
    store(alu, modes, out, &mut work.result);
    Ok(())
}

/// A move between types. It never flushes a denormal.
pub(super) fn convert(alu: &Alu, modes: Modes, work: &mut Workspace) {
    let (source, width) = (&alu.sources[0], alu.width().min(32));
    if source.ty().is_integer() {
        // `mov` is an opcode that integers have.
        return integer::compute(alu, modes, work).unwrap_or(());
    }
    let mut values: Values = [0.0; 32];
    load(source, &work.sources[0], None, &mut values[..width]);
    let truncates = alu.is_gen7() && source.ty() == Type::DF;
    store(alu, if truncates { modes.toward_zero() } else { modes }, &mut values[..width], &mut work.result);
}

#[inline(always)]
fn fill<T>(out: &mut [T], value: impl Fn(usize) -> T) {
    out.iter_mut().enumerate().take(32).for_each(|(lane, out)| *out = value(lane));
}

/// A source's values with its modifiers, and with denormals flushed if `modes` are given and say so.
#[inline]
pub(super) fn load(source: &Access, lanes: &Lanes, modes: Option<Modes>, out: &mut [f64]) {
    let format = Format::of(source.ty());
    match format {
        Some(Format::Single) => fill(out, |lane| Format::Single.value(lanes.bits[lane])),
        Some(format) => fill(out, |lane| format.value(lanes.bits[lane])),
        None => fill(out, |lane| lanes.bits[lane] as i64 as f64),
    }
    if let Some(format) = format.filter(|&format| modes.is_some_and(|modes| modes.flushes(format))) {
        out.iter_mut().for_each(|value| *value = format.flush(*value));
    }
    if source.operand.is_abs() {
        out.iter_mut().for_each(|value| *value = value.abs());
    }
    if source.operand.is_negated() {
        out.iter_mut().for_each(|value| *value = -*value);
    }
}

/// Saturates if asked, and converts to the destination's type: to an integer by truncating and clamping.
#[inline]
fn store(alu: &Alu, modes: Modes, values: &mut [f64], out: &mut Lanes) {
    let (ty, out) = (alu.dst.ty(), &mut out.bits[..values.len()]);
    if alu.instruction.state.saturate && ty.is_float() {
        values.iter_mut().for_each(|value| *value = if *value > 0.0 { value.min(1.0) } else { 0.0 });
    }
    match Format::of(ty) {
        Some(Format::Single) if modes.is_nearest() => fill(out, |lane| (values[lane] as f32).to_bits().into()),
        Some(format) => fill(out, |lane| format.round(values[lane], modes)),
        None if ty == Type::UQ => fill(out, |lane| values[lane] as u64),
        None => fill(out, |lane| integer::saturate((values[lane] as i64).into(), ty) as u64),
    }
}

fn fused_double(a: f64, b: f64, c: f64, modes: Modes) -> f64 {
    if modes.is_nearest() {
        return a.mul_add(b, c);
    }
    f64::from_bits(Format::Double.round_from(fused_to_odd(quad(a), quad(b), quad(c), modes), modes))
}

/// The rule of `cmpn`: a NaN in the second source makes every condition but `ne` hold.
fn holds_despite_nan(alu: &Alu, a: f64, b: f64) -> bool {
    if b.is_nan() { alu.instruction.cond_mod != Some(CondMod::Ne) } else { alu.holds(a.partial_cmp(&b)) }
}

/// `sel` with `lt` or `ge` is a minimum or maximum, which prefers a number to a NaN and puts -0 below +0.
fn select(alu: &Alu, a: f64, b: f64) -> f64 {
    let takes_first = match alu.instruction.cond_mod {
        Some(CondMod::Lt | CondMod::Ge) if a == b => alu.holds(Some(a.total_cmp(&b))),
        Some(CondMod::Lt | CondMod::Ge) => holds_despite_nan(alu, a, b),
        _ => alu.holds(a.partial_cmp(&b)),
    };
    if takes_first { a } else { b }
}

/// What lies above the floor, which stays below 1 even for a tiny negative number.
fn fraction(value: f64, format: Format) -> f64 {
    let below_one = 1.0 - 1.0 / (1u64 << format.precision()) as f64;
    let fraction = value - value.floor();
    if fraction > below_one { below_one } else { fraction }
}
