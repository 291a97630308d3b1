//! A shortcut for most of a compiler's output. It states no rule: it only recognises operands so plain that no rule
//! about places, regions or conversions can object. A test compares it with the rules themselves.

use super::facts::{DWORDS, Facts, is, types};
use crate::{Opcode, Operand, Region, Type};

const FLOAT: u32 = types(&[Type::F]);
const INTEGERS: u32 = DWORDS | types(&[Type::UW, Type::W]);

/// Whether the result is packed dwords or singles, and each source a scalar, an immediate or a packed vector.
#[inline(always)]
pub(super) fn has_plain_operands(f: &Facts<'_>) -> bool {
    let dst = &f.instruction.dst;
    let is_one_kind = f.source_types == FLOAT || f.source_types & !INTEGERS == 0;
    let has_rules_of_its_own = f.is_align16
        || !f.target.has_simd32()
        || f.instruction.is_macro()
        || f.opcode == Opcode::Mul && f.target.has_strict_64bit_regions();
    if !is_one_kind || has_rules_of_its_own || !f.dst_is(DWORDS | FLOAT) || dst.region() != Region::linear(1) {
        return false;
    }
    let alignment = match f.lanes {
        1 => 4 << (2 * u32::from(f.is_ternary)),
        8 | 16 => f.register,
        _ => return false,
    };
    let written = match start(f, dst, alignment) {
        Some(address) => address,
        None if dst.is_null() && !f.is_ternary && dst.byte_in_register(f.target) == 0 => u32::MAX,
        None => return false,
    };
    // Only what has two halves can have the first overwrite the second's source.
    let first_half = if f.lanes == 16 { written >> f.register.trailing_zeros() } else { u32::MAX };
    match f.instruction.sources() {
        [a] => is_plain_source(f, a, first_half) || a.is_imm(),
        [a, b] => is_plain_source(f, a, first_half) && (b.is_imm() || is_plain_source(f, b, first_half)),
        all => f.source_types == FLOAT && all.iter().all(|source| is_plain_source(f, source, first_half)),
    }
}

/// The address of an aligned operand that lies well within the general registers.
#[inline(always)]
fn start(f: &Facts<'_>, operand: &Operand, alignment: u32) -> Option<u32> {
    let last = (f.target.register_count() - 2) * f.register;
    operand.grf_address(f.target).filter(|&address| address & (alignment - 1) == 0 && address <= last)
}

#[inline(always)]
fn is_plain_source(f: &Facts<'_>, source: &Operand, first_half: u32) -> bool {
    let (region, is_dword) = (source.region(), is(source, DWORDS | FLOAT));
    let (alignment, second_half) = if region == Region::SCALAR {
        (2 << u32::from(is_dword), 0)
    } else if f.is_ternary && region == Region::linear(1) || region == Region::new(8, 8, 1) {
        (f.register, u32::from(is_dword))
    } else {
        return region == Region::new(16, 16, 1)
            && f.lanes == 16
            && !is_dword
            && clears(f, source, f.register, 0, first_half);
    };
    (f.lanes > 1 || region == Region::SCALAR) && clears(f, source, alignment, second_half, first_half)
}

/// Whether the source is aligned, and its second half, so many registers on, is not where the first half writes.
#[inline(always)]
fn clears(f: &Facts<'_>, source: &Operand, alignment: u32, second_half: u32, first_half: u32) -> bool {
    start(f, source, alignment)
        .is_some_and(|address| (address >> f.register.trailing_zeros()) + second_half != first_half)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::{Rules, check_layout};
    use crate::{ExecState, Instruction, Target};

    #[test]
    fn no_rule_objects_to_plain_operands() {
        let mut seed = 1u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        let regions =
            [Region::SCALAR, Region::linear(1), Region::new(8, 8, 1), Region::new(16, 16, 1), Region::linear(2)];
        let mut plain = 0;
        for _ in 0..1_000_000 {
            let usual = [Type::F, Type::D][below(2)];
            let [dst, a, b, c] = [(); 4].map(|()| {
                let ty = if below(4) == 0 {
                    [Type::W, Type::UD, Type::F, Type::B, Type::HF, Type::Q][below(6)]
                } else {
                    usual
                };
                let register =
                    Operand::grf([2, 3, 4, 126, 127][below(5)], ty).offset([0, 0, 0, 0, 0, 2, 4, 16][below(8)]);
                [register, register, register, register, Operand::null(ty), Operand::imm(1, ty)][below(6)]
                    .with_region(regions[below(5)])
            });
            let (target, opcode) =
                (Target::ALL[below(8)], [Opcode::Mov, Opcode::Add, Opcode::Mul, Opcode::Mad][below(4)]);
            let instruction =
                Instruction::ternary(opcode, ExecState::new([1, 4, 8, 16, 16, 32][below(6)]), dst, a, b, c);
            let (facts, mut broken) = (Facts::new(target, &instruction), Rules::default());
            if has_plain_operands(&facts) {
                check_layout(target, &instruction, &mut broken);
                assert!(broken.is_empty(), "{target}: {instruction:?} breaks {broken:?}");
                plain += 1;
            }
        }
        assert!(plain > 10_000, "{plain}");
    }
}
