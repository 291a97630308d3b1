//! The types that each opcode takes.

use super::facts::{BFLOAT, BYTES, DOUBLE, DWORDS, Facts, HALF, INTEGERS, QWORDS, SINGLE, WORDS, is};
use super::{Rule, Rules};
use crate::Opcode::{self, *};
use crate::{Generation, MathFn, Target};

/// The types that the sources may have, and those that the result may.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub sources: u32,
    pub results: u32,
}

/// All that chooses among an opcode's signatures.
#[derive(Clone, Copy)]
pub(super) struct Overload {
    pub function: Option<MathFn>,
    pub has_bfloat: bool,
    pub has_double: bool,
    pub has_integer_source: bool,
    pub starts_with_single: bool,
}

#[inline(always)]
pub(super) fn check(f: &Facts<'_>, broken: &mut Rules) {
    broken.flag(Rule::IntegerFloatMix, are_mixed(f.source_types) && f.opcode != Smov);
    let overload = Overload {
        function: f.instruction.math_function(),
        has_bfloat: f.all_types & BFLOAT != 0,
        has_double: f.all_types & DOUBLE != 0,
        has_integer_source: f.source_types & INTEGERS != 0,
        starts_with_single: is(f.src(0), SINGLE),
    };
    let Signature { sources, results } = signature(f.target, f.opcode, overload);
    broken.flag(Rule::OperandTypes, f.source_types & !sources != 0 || !f.dst_is(results));
}

/// Whether some of these types cannot be sources together.
#[inline(always)]
pub(super) const fn are_mixed(types: u32) -> bool {
    let floats = types & !INTEGERS;
    floats != 0 && floats != types || floats & DOUBLE != 0 && floats & (SINGLE | HALF) != 0
}

#[inline(always)]
pub(super) const fn signature(target: Target, opcode: Opcode, overload: Overload) -> Signature {
    const ANY: u32 = u32::MAX;
    const NARROW: u32 = BYTES | WORDS | DWORDS;
    const fn both(set: u32) -> (u32, u32) {
        (set, set)
    }
    const fn since(first: Generation, target: Target, set: u32) -> u32 {
        if target.generation() as u8 >= first as u8 { set } else { 0 }
    }
    let logical = if target.has_int64_logic() { ANY } else { !QWORDS };
    let halves = if target.has_half_math() { HALF } else { 0 };
    let (sources, results) = match opcode {
        Mov | Mul | Mad | Add if overload.has_bfloat => both(BFLOAT | SINGLE),
        _ if overload.has_bfloat => both(0),
        Not | And | Or | Xor => both(INTEGERS & logical),
        Sel | Cmp | Cmpn => (logical, ANY),
        Shl | Shr | Asr => both(INTEGERS),
        Rol | Ror => both(WORDS | DWORDS | since(Generation::Xe2, target, QWORDS)),
        Add3 | Bfn => both(WORDS | DWORDS),
        Srnd if overload.starts_with_single => (SINGLE | WORDS | DWORDS, HALF),
        Srnd => both(0),
        Avg | Lzd | Cbit | Sad2 | Sada2 => both(NARROW),
        Mach => (NARROW, DWORDS),
        Addc | Subb => (DWORDS | WORDS, DWORDS),
        Bfe | Bfi2 | Dp4a | Macl => both(DWORDS),
        // The manual has dwords only, but IGC gives `fbl` words.
        Bfrev | Fbh | Fbl => (NARROW, DWORDS),
        Bfi1 => (DWORDS | WORDS, DWORDS),
        Frc | Rndu | Rndd | Rnde | Rndz => (SINGLE, SINGLE | NARROW),
        Dp2 | Dp3 | Dp4 | Dph | Line | Pln | Lrp => both(SINGLE),
        F32to16 => (SINGLE, WORDS | DWORDS),
        F16to32 => (WORDS | DWORDS, SINGLE),
        Mul => (!QWORDS, ANY),
        Mad if overload.has_integer_source => both(since(Generation::Gen11, target, NARROW)),
        Mad | Madm if overload.has_double => both(DOUBLE),
        Mad | Madm => both(SINGLE | HALF),
        Csel => both(SINGLE | halves | since(Generation::Gen11, target, WORDS | DWORDS)),
        Math => both(match overload.function {
            Some(function) if function.is_integer() => DWORDS,
            Some(function) if function.is_macro() => SINGLE | DOUBLE,
            _ => SINGLE | halves,
        }),
        _ => both(ANY),
    };
    Signature { sources, results }
}
