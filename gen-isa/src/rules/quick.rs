//! Checks ordinary arithmetic quickly.
//!
//! No rule is stated here. These functions find out which of a few forms an instruction has, and then inline the rules
//! with the target's row, the form and the operands' shapes as constants, so that the compiler settles most of them in
//! advance. Whatever has no such form, or breaks a rule that is no limit on width, is left to the thorough check.

use core::hint::cold_path;

use super::facts::{BFLOAT, COMMON, DOUBLE, Facts, Form, INTEGERS, PLAIN, Regions, SINGLE, Span, is};
use super::findings::{Checked, Findings, Passing, Unusual, Usual};
use super::signatures::{Overload, are_mixed, signature};
use super::{Rules, check_operation, check_source, check_thoroughly, general};
use crate::{Format, Instruction, Opcode, Operand, Options, Region, Target, Type};

type Check = fn(&Target, &Instruction) -> Rules;

const ROWS_OF_8: Region = Region::new(8, 8, 1);

#[inline(always)]
pub(super) fn objections(target: &Target, instruction: &Instruction) -> Rules {
    macro_rules! by_row {
        ($($row:literal)*) => { [$(Row::<$row>::objections),*] };
    }
    static CHECKS: [Check; Target::ROWS] = by_row!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    CHECKS[target.row_index()](target, instruction)
}

/// The types of some set that an opcode takes, a bit each.
#[derive(Clone, Copy)]
struct Types {
    /// Those that the sources may have together if they are integers, and if they are floats.
    sources: [u16; 2],
    results: [u16; 2],
}

impl Types {
    /// `math` and `smov` get none, as their regions obey other rules, and so does what the target does not run.
    const fn of(target: Target, opcode: Opcode, set: u32) -> Self {
        let (mut types, mut kind) = (Self { sources: [0; 2], results: [0; 2] }, 0);
        while kind < 2 && general::runs(target, opcode) && !matches!(opcode, Opcode::Math | Opcode::Smov) {
            let (is_float, sources) = (kind == 1, set & [INTEGERS, SINGLE][kind]);
            assert!(!are_mixed(sources) && set & (BFLOAT | DOUBLE) == 0 && set <= u16::MAX as u32);
            let overload = Overload {
                function: None,
                has_bfloat: false,
                has_double: false,
                has_integer_source: !is_float,
                starts_with_single: is_float,
            };
            let allowed = signature(target, opcode, overload);
            types.sources[kind] = (allowed.sources & sources) as u16;
            types.results[kind] = (allowed.results & set) as u16;
            kind += 1;
        }
        types
    }

    const fn by_opcode(target: Target, set: u32) -> [Self; Opcode::ALL.len()] {
        let (mut types, mut at) = ([Self::of(target, Opcode::Illegal, set); Opcode::ALL.len()], 0);
        while at < types.len() {
            types[at] = Self::of(target, Opcode::ALL[at], set);
            at += 1;
        }
        types
    }

    #[inline(always)]
    fn admit(&self, instruction: &Instruction, sources: usize) -> bool {
        let kind = usize::from(instruction.src[0].ty() == Type::F);
        let admits = |index: usize| index >= sources || is(&instruction.src[index], self.sources[kind].into());
        admits(0) && admits(1) && admits(2) && is(&instruction.dst, self.results[kind].into())
    }
}

/// The checks for the targets of one row.
struct Row<const ROW: usize>;

impl<const ROW: usize> Row<ROW> {
    const TARGET: Target = Target::of_row(ROW);
    /// The dwords of one register.
    const LANES: u8 = Self::TARGET.native_width();

    fn objections(target: &Target, instruction: &Instruction) -> Rules {
        let lanes = instruction.state.width;
        match instruction.opcode.format() {
            Format::Binary if lanes == 2 * Self::LANES => Self::full::<2, 2>(target, instruction),
            Format::Binary if lanes == 1 => Self::scalar::<2>(target, instruction),
            Format::Binary => Self::full::<2, 1>(target, instruction),
            Format::Unary if lanes == 2 * Self::LANES => Self::full::<1, 2>(target, instruction),
            Format::Unary if lanes == 1 => Self::scalar::<1>(target, instruction),
            Format::Unary => Self::full::<1, 1>(target, instruction),
            Format::Ternary if lanes == 2 * Self::LANES => Self::full::<3, 2>(target, instruction),
            Format::Ternary => Self::full::<3, 1>(target, instruction),
            _ => check_thoroughly(target, instruction),
        }
    }

    /// One lane.
    #[inline(never)]
    fn scalar<const SOURCES: usize>(target: &Target, instruction: &Instruction) -> Rules {
        let (known, dst) = (target.in_row::<ROW>(), &instruction.dst);
        let span = Span::even(dst, 1, Region::PACKED, 1, size_of(dst, COMMON), dst.byte_in_register(known));
        if has_region(dst, Region::PACKED)
            && Self::check::<COMMON>(known, instruction, SOURCES, 1, span, &mut Passing).is_ok()
        {
            return Rules::default();
        }
        Self::strided(target, instruction)
    }

    /// A result of dwords or singles that fills its registers. With two, the caller has seen to the width.
    #[inline(never)]
    fn full<const SOURCES: usize, const REGISTERS: u8>(target: &Target, instruction: &Instruction) -> Rules {
        let (lanes, dst) = (REGISTERS * Self::LANES, &instruction.dst);
        let has_lanes = REGISTERS == 2 || instruction.state.width == lanes;
        let span = Span::even(dst, lanes, Region::PACKED, 1, 4, 0);
        if usually(has_lanes).is_ok()
            && fills(dst, Region::PACKED).is_ok()
            && Self::check::<COMMON>(target.in_row::<ROW>(), instruction, SOURCES, lanes, span, &mut Passing).is_ok()
        {
            return Rules::default();
        }
        if SOURCES < 3 { Self::strided(target, instruction) } else { check_thoroughly(target, instruction) }
    }

    /// Any other result of one or two sources whose lanes are evenly spaced. It may be too wide, and have any integer
    /// types.
    #[inline(never)]
    fn strided(target: &Target, instruction: &Instruction) -> Rules {
        let (known, lanes, mut found) = (target.in_row::<ROW>(), instruction.state.width, Usual::default());
        let sources = if instruction.opcode.format() == Format::Binary { 2 } else { 1 };
        if let Ok(span) = even_span(known, &instruction.dst, lanes, PLAIN)
            && Self::check::<PLAIN>(known, instruction, sources, lanes, span, &mut found).is_ok()
        {
            return found.0;
        }
        check_thoroughly(target, instruction)
    }

    /// All rules, for an instruction whose types must be among `TYPES`.
    #[inline(always)]
    fn check<const TYPES: u32>(
        target: Target,
        instruction: &Instruction,
        sources: usize,
        lanes: u8,
        dst: Span<'_>,
        found: &mut impl Findings,
    ) -> Checked {
        let by_opcode = const { &Types::by_opcode(Self::TARGET, TYPES) };
        usually(by_opcode[instruction.opcode as usize].admit(instruction, sources))?;
        usually(!instruction.options.has(Options::ALIGN16))?;
        general::check_state(target, instruction, lanes, found)?;
        let regions = if sources == 3 { Regions::Ternary } else { Regions::Align1 };
        let form = Form { sources, lanes, regions, is_math: false, types: TYPES };
        let f = &Facts::in_form(form, target, instruction, dst);
        check_operation(f, found)?;
        // Not a loop, as the compiler would not unroll one that is this large.
        check_source_at::<TYPES>(f, 0, found)?;
        check_source_at::<TYPES>(f, 1, found)?;
        check_source_at::<TYPES>(f, 2, found)
    }
}

/// Requires dwords or singles with this region from the start of a register.
#[inline(always)]
fn fills(operand: &Operand, region: Region) -> Checked {
    usually(has_region(operand, region))?;
    usually(operand.byte_offset() == 0)?;
    usually(size_of(operand, COMMON) == 4)
}

#[inline(always)]
fn usually(holds: bool) -> Checked {
    if !holds {
        cold_path();
        return Err(Unusual);
    }
    Ok(())
}

/// The size of an element of one of `types`. For the common ones, the compiler is shown how few sizes there are.
#[inline(always)]
fn size_of(operand: &Operand, types: u32) -> u32 {
    match operand.ty() {
        ty if types != COMMON => ty.bytes(),
        ty if ty <= Type::W => 2,
        _ => 4,
    }
}

#[inline(always)]
fn has_region(operand: &Operand, region: Region) -> bool {
    operand.region().index() == region.index()
}

#[inline(always)]
fn even_span(target: Target, operand: &Operand, lanes: u8, types: u32) -> Checked<Span<'_>> {
    let stride = operand.region().even_stride().ok_or(Unusual)?;
    Ok(Span::even(operand, lanes, operand.region(), stride, size_of(operand, types), operand.byte_in_register(target)))
}

/// All arms check the same rules, all but the last with a constant region.
#[inline(always)]
fn check_source_at<const TYPES: u32>(f: &Facts<'_>, index: usize, found: &mut impl Findings) -> Checked {
    let Some(source) = f.source_operands.get(index) else { return Ok(()) };
    if !source.is_grf() {
        usually(source.is_imm() && has_region(source, Region::SCALAR))?;
        return check_source(f, &Span::even(source, f.lanes, Region::SCALAR, 0, size_of(source, TYPES), 0), found);
    }
    let usual = if f.target.has_aligned_regions() || f.is_ternary { Region::PACKED } else { ROWS_OF_8 };
    if TYPES == COMMON && f.lanes > 1 && has_region(source, usual) && fills(source, usual).is_ok() {
        return check_source(f, &Span::even(source, f.lanes, usual, 1, 4, 0), found);
    }
    if has_region(source, Region::SCALAR) {
        return check_source(
            f,
            &Span::even(source, f.lanes, Region::SCALAR, 0, size_of(source, TYPES), source.byte_in_register(f.target)),
            found,
        );
    }
    if TYPES == COMMON {
        cold_path();
        usually(f.lanes > 1)?;
    }
    check_source(f, &even_span(f.target, source, f.lanes, TYPES)?, found)
}
