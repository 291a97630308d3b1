//! Integer arithmetic. The hardware computes at more than the operands' precision, then truncates or saturates.

use gen_isa::{Generation, MathFn, Opcode, Type};

use super::rounding::{Format, Modes};
use super::{Alu, Workspace};
use crate::error::{Outcome, fault};
use crate::operand::{Lanes, type_mask};

pub(super) fn compute(alu: &Alu, modes: Modes, work: &mut Workspace) -> Outcome {
    use Opcode::*;
    apply_modifiers(alu, work);
    let Workspace { sources, result, side, chosen } = work;
    let out = Mapper { alu, modes, sources };
    let (count, first) = (shift_mask(alu), alu.sources[0].ty());
    let bits = 8 * first.bytes();
    // A logical shift fills with zeros from the top of the execution type.
    let unsigned = i128::from(type_mask(first) | type_mask(alu.sources.get(1).map_or(first, |source| source.ty())));
    let rotate = |a: i128, by: i128| {
        let (a, by) = (a & i128::from(type_mask(first)), by as u32 % bits);
        a << by | a >> (bits - by)
    };
    match alu.instruction.opcode {
        Mov | Smov => out.map(result, |a, _, _| a),
        Sel if alu.instruction.cond_mod.is_none() => {
            out.map_lanes(result, |lane, a, b, _| if chosen.bits >> lane & 1 != 0 { a } else { b });
        }
        Sel => out.map(result, |a, b, _| if alu.holds(Some(a.cmp(&b))) { a } else { b }),
        Csel => out.map(result, |a, b, c| if alu.holds(Some(c.cmp(&0))) { a } else { b }),
        Cmp | Cmpn => out.map_raw(result, |_, a, b, _| -i128::from(alu.holds(Some(a.cmp(&b))))),
        Not => out.map(result, |a, _, _| !a),
        And => out.map(result, |a, b, _| a & b),
        Or => out.map(result, |a, b, _| a | b),
        Xor => out.map(result, |a, b, _| a ^ b),
        Shl => out.map(result, |a, b, _| a << (b as u32 & count)),
        Shr => out.map(result, |a, b, _| (if a < 0 { a & unsigned } else { a }) >> (b as u32 & count)),
        Asr => out.map(result, |a, b, _| a >> (b as u32 & count)),
        Rol => out.map(result, |a, b, _| rotate(a, b)),
        Ror => out.map(result, |a, b, _| rotate(a, -b)),
        Add => out.map(result, |a, b, _| a + b),
        Avg => out.map(result, |a, b, _| (a + b + 1) >> 1),
        Mul if has_narrow_multiplier(alu) => out.map(result, |a, b, _| a * (b & 0xffff)),
        Mul => out.map(result, |a, b, _| a.wrapping_mul(b)),
        Mac => out.map(result, |a, b, sum| a.wrapping_mul(b).wrapping_add(sum)),
        Mad => out.map(result, |a, b, c| a.wrapping_add(b.wrapping_mul(c))),
        Mach => {
            // From Gen11, a `mach` that leaves the accumulator alone gives the low half.
            let is_low = !alu.instruction.state.acc_write && alu.target.generation() >= Generation::Gen11;
            out.map_raw(side, |_, a, b, sum| a.wrapping_mul(b & !0xffff).wrapping_add(sum));
            out.map_lanes(result, |lane, _, _, _| i128::from(side.bits[lane] as i64) >> if is_low { 0 } else { 32 });
        }
        Addc => {
            out.map_raw(side, |_, a, b, _| i128::from((a as u32).overflowing_add(b as u32).1));
            out.map(result, |a, b, _| (a as u32).wrapping_add(b as u32).into());
        }
        Subb => {
            out.map_raw(side, |_, a, b, _| i128::from((a as u32) < b as u32));
            out.map(result, |a, b, _| i128::from(a as u32) - i128::from(b as u32));
        }
        Lzd => out.map(result, |a, _, _| (a as u32).leading_zeros().into()),
        Cbit => out.map(result, |a, _, _| (a as u32).count_ones().into()),
        Bfrev => out.map(result, |a, _, _| (a as u32).reverse_bits().into()),
        Fbl => out.map(result, |a, _, _| position((a as u32).trailing_zeros())),
        Fbh => out.map(result, |a, _, _| position((if a < 0 { !a } else { a } as u32).leading_zeros())),
        Bfe => {
            out.map(result, |width, offset, c| extract(c, width as u32 & 31, offset as u32 & 31, alu.sources[2].ty()))
        }
        Bfi1 => out.map(result, |width, offset, _| ((1 << (width & 31)) - 1) << (offset & 31)),
        Bfi2 => out.map(result, |mask, b, c| b << ((mask as u32).trailing_zeros() & 31) & mask | c & !mask),
        Dp4a => out.map(result, |a, b, c| a + dot_bytes(b, alu.sources[1].ty(), c, alu.sources[2].ty())),
        Math => divide(&out, result, side)?,
        opcode => fault!(Illegal, "`{opcode}` takes no integers"),
    }
    Ok(())
}

/// The bits of a shift's count that matter.
pub(super) fn shift_mask(alu: &Alu) -> u32 {
    if alu.sources[0].ty().bytes() == 8 || alu.dst.ty().bytes() == 8 { 63 } else { 31 }
}

/// Whether a negated source is inverted bitwise.
pub(super) fn inverts(alu: &Alu) -> bool {
    alu.instruction.opcode.is_logic() && alu.target.has_logic_not_modifier()
}

/// Gen7 and Gen12 multiply 32 by 16 bits, and so see only the low word of a dword in the second source.
fn has_narrow_multiplier(alu: &Alu) -> bool {
    alu.sources[1].ty().bytes() == 4 && (alu.is_gen7() || alu.target.generation() >= Generation::Gen12)
}

fn apply_modifiers(alu: &Alu, work: &mut Workspace) {
    for (source, value) in alu.sources.iter().zip(&mut work.sources).filter(|(source, _)| source.operand.has_modifier())
    {
        let (operand, inverts) = (source.operand, inverts(alu));
        for bits in &mut value.bits[..alu.width()] {
            if operand.is_abs() && operand.ty().is_signed() && !inverts {
                *bits = (*bits as i64).unsigned_abs();
            }
            if operand.is_negated() {
                *bits = if inverts { !*bits } else { bits.wrapping_neg() };
            }
        }
    }
}

/// Applies a function of the sources' exact values to every lane.
struct Mapper<'a> {
    alu: &'a Alu,
    modes: Modes,
    sources: &'a [Lanes; 3],
}

impl Mapper<'_> {
    /// Keeps the low 64 bits, so the high ones are computed only where they reach those.
    #[inline(always)]
    fn map_raw(&self, out: &mut Lanes, function: impl Fn(usize, i128, i128, i128) -> i128) {
        let is_uq = |n: usize| self.alu.sources.get(n).is_some_and(|source| source.ty() == Type::UQ);
        let unsigned = [is_uq(0), is_uq(1), is_uq(2)];
        for lane in 0..self.alu.width().min(32) {
            let value = |n: usize| {
                let bits = self.sources[n].bits[lane];
                if unsigned[n] { i128::from(bits) } else { i128::from(bits as i64) }
            };
            out.bits[lane] = function(lane, value(0), value(1), value(2)) as u64;
        }
    }

    /// Converts to the destination's type.
    #[inline(always)]
    fn map_lanes(&self, out: &mut Lanes, function: impl Fn(usize, i128, i128, i128) -> i128) {
        if self.alu.instruction.state.saturate || self.alu.dst.ty().is_float() {
            self.map_converting(out, &function);
        } else {
            self.map_raw(out, function);
        }
    }

    fn map_converting(&self, out: &mut Lanes, function: &dyn Fn(usize, i128, i128, i128) -> i128) {
        let (ty, saturates) = (self.alu.dst.ty(), self.alu.instruction.state.saturate);
        self.map_raw(out, |lane, a, b, c| match (Format::of(ty), function(lane, a, b, c)) {
            (None, value) => saturate(value, ty),
            (Some(format), value) => {
                format.of_integer(if saturates { value.clamp(0, 1) } else { value }, self.modes).into()
            }
        });
    }

    #[inline(always)]
    fn map(&self, out: &mut Lanes, function: impl Fn(i128, i128, i128) -> i128) {
        self.map_lanes(out, |_, a, b, c| function(a, b, c));
    }
}

/// The value nearest to `value` that the integer type `ty` holds.
pub(super) fn saturate(value: i128, ty: Type) -> i128 {
    let all = i128::from(type_mask(ty));
    if ty.is_signed() { value.clamp(!(all >> 1), all >> 1) } else { value.clamp(0, all) }
}

/// A bit's position, or all ones if the search found none.
fn position(count: u32) -> i128 {
    if count == 32 { u32::MAX } else { count }.into()
}

fn extract(value: i128, width: u32, offset: u32, ty: Type) -> i128 {
    let field = value >> offset & ((1 << width) - 1);
    if ty.is_signed() && width > 0 { field << (128 - width) >> (128 - width) } else { field }
}

fn dot_bytes(a: i128, a_type: Type, b: i128, b_type: Type) -> i128 {
    let byte = |value: i128, ty: Type, n: u32| match (value >> (8 * n)) as u8 {
        byte if ty.is_signed() => i128::from(byte as i8),
        byte => i128::from(byte),
    };
    (0..4).map(|n| byte(a, a_type, n) * byte(b, b_type, n)).sum()
}

/// Division by zero does not trap: it gives the extreme value of the dividend's sign.
fn divide(out: &Mapper<'_>, result: &mut Lanes, side: &mut Lanes) -> Outcome {
    let extreme = |a: i128| saturate(if a < 0 { i128::MIN } else { i128::MAX }, out.alu.sources[0].ty());
    let quotient = |a: i128, b: i128| (a as i64).checked_div(b as i64).map_or(extreme(a), i128::from);
    let remainder = |a: i128, b: i128| (a as i64).checked_rem(b as i64).map_or(extreme(a), i128::from);
    match out.alu.instruction.math_function() {
        Some(MathFn::IntQuotient) => out.map(result, |a, b, _| quotient(a, b)),
        Some(MathFn::IntRemainder) => out.map(result, |a, b, _| remainder(a, b)),
        Some(MathFn::IntDivRem) => {
            out.map(result, |a, b, _| quotient(a, b));
            out.map(side, |a, b, _| remainder(a, b));
        }
        _ => fault!(Illegal, "this `math` function takes no integers"),
    }
    Ok(())
}
