//! Which bits of a result are undefined, given those of the sources.
//!
//! Moves, logic and shifts are followed bit by bit, and sums and products from their lowest undefined bit up, as in
//! Seward and Nethercote, "Using Valgrind to detect undefined value errors with bit-precision". For all else, one
//! undefined bit spoils the lane.

use gen_isa::{CondMod, Opcode};

use super::Alu;
use super::plan::{Class, Plan};
use crate::operand::type_mask;
use crate::registers::{RESULT, Registers, SIDE, Tracked, lanes_of};

/// Sets the shadow of the results in `lanes`. An undefined flag decides whether those of `lanes.undefined` are written.
pub(super) fn propagate(alu: &Alu, registers: &mut Registers, lanes: Tracked<u32>) {
    let plan = &*alu.plan;
    for lane in lanes_of(lanes.bits) {
        let [a, b, c] = [0, 1, 2].map(|n| {
            let Tracked { bits, undefined } = alu.source(registers, n, lane);
            Tracked { bits, undefined: modified(plan, n, undefined) }
        });
        let result = match () {
            _ if lanes.undefined >> lane & 1 != 0 => !0,
            _ if a.undefined | b.undefined | c.undefined == 0 => continue,
            _ if plan.selects_by_predicate() => {
                let chosen = if c.bits != 0 { a.undefined } else { b.undefined };
                everything(c.undefined) | if plan.class == Class::Copy { chosen } else { everything(chosen) }
            }
            _ => of_result(plan, a, b, c),
        };
        alu.set_shadow(registers, RESULT, lane, result);
        alu.set_shadow(registers, SIDE, lane, everything(result));
    }
}

fn everything(undefined: u64) -> u64 {
    if undefined == 0 { 0 } else { !0 }
}

/// The lowest undefined bit, and all that a carry from it can reach.
fn upwards(undefined: u64) -> u64 {
    undefined | undefined.wrapping_neg()
}

fn modified(plan: &Plan, source: usize, undefined: u64) -> u64 {
    match plan.instruction.src[source] {
        operand if !operand.has_modifier() || plan.inverts() => undefined,
        operand if operand.is_abs() => everything(undefined),
        _ => upwards(undefined),
    }
}

fn of_result(plan: &Plan, a: Tracked<u64>, b: Tracked<u64>, c: Tracked<u64>) -> u64 {
    use Opcode::*;
    let (Tracked { bits: a, undefined: in_a }, Tracked { bits: b, undefined: in_b }) = (a, b);
    let (instruction, any) = (&plan.instruction, in_a | in_b | c.undefined);
    if plan.class == Class::Copy {
        return in_a;
    }
    if plan.class != Class::Integer || instruction.state.saturate || plan.dst.ty().is_float() && !plan.compares() {
        return everything(any);
    }
    let count = u64::from(plan.count_mask());
    let is_equality = matches!(instruction.cond_mod, Some(CondMod::Eq | CondMod::Ne));
    match instruction.opcode {
        // Idioms for a constant.
        Xor | Cmp if instruction.src[0] == instruction.src[1] => 0,
        Cmp if is_equality && (a ^ b) & !any != 0 => 0,
        Not | Xor | Mov => any,
        And => in_a & in_b | in_a & b | in_b & a,
        Or => in_a & in_b | in_a & !b | in_b & !a,
        Shl | Shr | Asr if in_b & count != 0 => !0,
        Shl => in_a << (b & count),
        Shr if !plan.sources[0].operand.is_accumulator() => (in_a & type_mask(plan.sources[0].ty())) >> (b & count),
        Shr | Asr => (in_a as i64 >> (b & count)) as u64,
        Add | Add3 | Mul | Mad | Mac | Macl => upwards(any),
        Bfn => {
            // A bit is undefined if the entries that its sources may pick differ.
            let may_be = |bits: u64, undefined: u64, set: u8| undefined | if set & 1 != 0 { bits } else { !bits };
            let picks = |index: u8| {
                may_be(a, in_a, index) & may_be(b, in_b, index >> 1) & may_be(c.bits, c.undefined, index >> 2)
            };
            let may_give = |bit| {
                (0..8).filter(|index| instruction.control() >> index & 1 == bit).fold(0, |any, it| any | picks(it))
            };
            may_give(0) & may_give(1)
        }
        _ => everything(any),
    }
}
