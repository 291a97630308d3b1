//! Which bits of a result are undefined, given those of the sources.
//!
//! Moves, logic and shifts are followed bit by bit, and sums and products from their lowest undefined bit up, as in
//! Seward and Nethercote, "Using Valgrind to detect undefined value errors with bit-precision". For all else, one
//! undefined bit spoils the lane.

use gen_isa::{CondMod, Opcode};

use super::{Alu, Class, Workspace, integer};
use crate::operand::type_mask;

/// Sets the shadow of the results. In the lanes of `unsure`, an undefined flag decides whether they are written.
pub(super) fn propagate(alu: &Alu, work: &mut Workspace, unsure: u32) {
    let count = alu.sources.len();
    work.sources[..count].iter_mut().for_each(|source| source.taint());
    work.side.tainted = true;
    for lane in 0..alu.width() {
        let bits = work.sources.each_ref().map(|source| source.bits[lane]);
        let undefined =
            [0, 1, 2].map(|n| if n < count { modified(alu, n, work.sources[n].undefined[lane]) } else { 0 });
        let result = match (alu.instruction.opcode, alu.instruction.cond_mod) {
            _ if unsure >> lane & 1 != 0 => !0,
            (Opcode::Sel, None) => {
                let chosen = undefined[usize::from(work.chosen.bits >> lane & 1 == 0)];
                let moved = if alu.class == Class::Copy { chosen } else { everything(chosen) };
                moved | everything((work.chosen.undefined >> lane & 1).into())
            }
            _ => of_result(alu, bits, undefined),
        };
        (work.result.undefined[lane], work.side.undefined[lane]) = (result, everything(result));
    }
}

fn everything(undefined: u64) -> u64 {
    if undefined == 0 { 0 } else { !0 }
}

/// The lowest undefined bit, and all that a carry from it can reach.
fn upwards(undefined: u64) -> u64 {
    undefined | undefined.wrapping_neg()
}

fn modified(alu: &Alu, source: usize, undefined: u64) -> u64 {
    match alu.sources[source].operand {
        operand if !operand.has_modifier() || integer::inverts(alu) => undefined,
        operand if operand.is_abs() => everything(undefined),
        _ => upwards(undefined),
    }
}

fn of_result(alu: &Alu, [a, b, _]: [u64; 3], [in_a, in_b, in_c]: [u64; 3]) -> u64 {
    use Opcode::*;
    let (instruction, any) = (&alu.instruction, in_a | in_b | in_c);
    let compares = matches!(instruction.opcode, Cmp | Cmpn);
    if alu.class == Class::Copy {
        return in_a;
    }
    if alu.class != Class::Integer || instruction.state.saturate || alu.dst.ty().is_float() && !compares {
        return everything(any);
    }
    let count = u64::from(integer::shift_mask(alu));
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
        Shr if !alu.sources[0].operand.is_accumulator() => (in_a & type_mask(alu.sources[0].ty())) >> (b & count),
        Shr | Asr => (in_a as i64 >> (b & count)) as u64,
        Add | Mul | Mad | Mac => upwards(any),
        _ => everything(any),
    }
}
