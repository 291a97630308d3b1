//! What makes an instruction legal. Each [`Rule`] is stated once, here, for the validator, the splitter and compilers.
//!
//! ```
//! use gen_isa::rules::{self, Rule};
//! use gen_isa::{ExecState, Instruction, Operand, Target, Type};
//!
//! // Sixteen doubles span four registers.
//! let doubles = |number| Operand::grf(number, Type::DF);
//! let wide = Instruction::mov(ExecState::new(16), doubles(10), doubles(20));
//! assert!(rules::violations(Target::SKL, &wide).contains(Rule::TwoRegisters));
//! assert!(rules::is_legal(Target::SKL, &Instruction::mov(ExecState::new(8), doubles(10), doubles(20))));
//! ```

mod alignment;
mod catalogue;
mod conversions;
mod facts;
mod general;
mod matrices;
mod opcodes;
mod regions;
mod sends;

use core::fmt;
use core::ops::BitOr;

pub use self::catalogue::Rule;
use self::facts::{Facts, Form, Span};
use crate::{Format, Instruction, Region, Target};

/// A set of rules.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Rules(u128);

/// The set of the rules for which a method of [`Rule`] is true.
macro_rules! rules_where {
    ($test:ident) => {{
        let (mut set, mut at) = (0, 0);
        while at < Rule::ALL.len() {
            set |= (Rule::ALL[at].$test() as u128) << at;
            at += 1;
        }
        set
    }};
}

impl Rules {
    const ERRATA: u128 = rules_where!(is_erratum);
    const WIDTH_LIMITS: u128 = rules_where!(limits_width);

    /// Whether there is none.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `rule` is one.
    #[inline]
    pub const fn contains(self, rule: Rule) -> bool {
        self.0 >> rule as u32 & 1 != 0
    }

    /// Those that fewer lanes can satisfy.
    #[inline]
    #[must_use]
    pub const fn width_limits(self) -> Self {
        Self(self.0 & Self::WIDTH_LIMITS)
    }

    /// Those that make an instruction illegal.
    #[inline]
    #[must_use]
    pub const fn without_errata(self) -> Self {
        Self(self.0 & !Self::ERRATA)
    }

    /// The rules, in the order of [`Rule::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Rule> {
        let count = 128 - self.0.leading_zeros() as usize;
        Rule::ALL[..count].iter().copied().filter(move |&rule| self.contains(rule))
    }

    /// Notes `rule` as broken if `broken`.
    #[inline(always)]
    fn flag(&mut self, rule: Rule, broken: bool) {
        if broken {
            self.add(rule);
        }
    }

    #[cold]
    #[inline(never)]
    fn add(&mut self, rule: Rule) {
        self.0 |= 1 << rule as u32;
    }
}

impl BitOr for Rules {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]", self.statement(), self.name())
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(index, rule)| write!(f, "{}{rule}", if index == 0 { "" } else { " " }))
    }
}

/// Every rule that the instruction breaks as it stands, errata included.
#[inline]
pub fn objections(target: Target, instruction: &Instruction) -> Rules {
    let check = match (instruction.opcode.format(), instruction.state.width) {
        (Format::Unary, 1) => check_common::<1, 1>,
        (Format::Unary, 8) => check_common::<1, 8>,
        (Format::Unary, 16) => check_common::<1, 16>,
        (Format::Unary, 32) => check_common::<1, 32>,
        (Format::Binary, 1) => check_common::<2, 1>,
        (Format::Binary, 8) => check_common::<2, 8>,
        (Format::Binary, 16) => check_common::<2, 16>,
        (Format::Binary, 32) => check_common::<2, 32>,
        (Format::Ternary, 8) => check_common::<3, 8>,
        (Format::Ternary, 16) => check_common::<3, 16>,
        (Format::Ternary, 32) => check_common::<3, 32>,
        _ => check_any,
    };
    check(target, instruction)
}

#[inline(never)]
fn check_any(target: Target, instruction: &Instruction) -> Rules {
    let mut broken = Rules::default();
    general::check_state(target, instruction, instruction.state.width, &mut broken);
    if broken.contains(Rule::ExecutionWidth) {
        return broken;
    }
    if let Some(info) = instruction.send_info() {
        sends::check(target, instruction, info, &mut broken);
    } else if instruction.opcode.is_alu() {
        check_arithmetic(&Facts::new(target, instruction), &mut broken);
    } else if let Some(shape) = instruction.matrix_shape() {
        matrices::check(target, instruction, shape, &mut broken);
    } else {
        general::check_branch(target, instruction, &mut broken);
    }
    broken
}

/// [`check_any`] for arithmetic of one format and width. The rules are the same, but they are inlined with a constant
/// [`Form`], so that the compiler works most of them out in advance.
#[inline(never)]
fn check_common<const SOURCES: usize, const LANES: u8>(target: Target, instruction: &Instruction) -> Rules {
    let Some(form) = Form::common(instruction, SOURCES, LANES) else { return check_any(target, instruction) };
    let mut broken = Rules::default();
    general::check_state(target, instruction, LANES, &mut broken);
    check_arithmetic(&Facts::in_form(form, target, instruction), &mut broken);
    broken
}

#[inline(always)]
fn check_arithmetic(f: &Facts<'_>, broken: &mut Rules) {
    general::check_operands(f, broken);
    regions::check(f, broken);
    conversions::check(f, broken);
    opcodes::check(f, broken);
    alignment::check(f, broken);
    // Not a loop, as the compiler would not unroll one that is this large.
    check_source_at(f, 0, broken);
    check_source_at(f, 1, broken);
    check_source_at(f, 2, broken);
}

/// All arms check the same rules, the first ones with a constant file and region.
#[inline(always)]
fn check_source_at(f: &Facts<'_>, index: usize, broken: &mut Rules) {
    const ROWS_OF_8: Region = Region::new(8, 8, 1);
    const PACKED: Region = Region::linear(1);
    let Some(source) = f.source_operands.get(index) else { return };
    match source.region() {
        ROWS_OF_8 if source.is_grf() => check_source(f, &f.span_in(ROWS_OF_8, source), broken),
        PACKED if source.is_grf() => check_source(f, &f.span_in(PACKED, source), broken),
        Region::SCALAR if source.is_grf() => check_source(f, &f.span_in(Region::SCALAR, source), broken),
        Region::SCALAR if source.is_imm() => check_source(f, &f.span_in(Region::SCALAR, source), broken),
        _ => check_source(f, &f.span(source), broken),
    }
}

#[inline(always)]
fn check_source(f: &Facts<'_>, source: &Span<'_>, broken: &mut Rules) {
    general::check_source(f, source, broken);
    regions::check_source(f, source, broken);
    if f.target.has_aligned_regions() {
        alignment::check_source(f, source, broken);
    }
}

/// Every rule that makes the instruction illegal as it stands.
#[inline]
pub fn violations(target: Target, instruction: &Instruction) -> Rules {
    objections(target, instruction).without_errata()
}

/// Whether the hardware can run the instruction as it stands. Whether its values fit their fields is the encoder's
/// question.
#[inline]
pub fn is_legal(target: Target, instruction: &Instruction) -> bool {
    violations(target, instruction).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ExecState, Opcode, Operand, Type};

    #[test]
    fn a_constant_form_changes_no_objection() {
        let mut seed = 1u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        let regions = [Region::linear(1), Region::linear(1), Region::SCALAR, Region::new(8, 8, 1), Region::linear(2)];
        for _ in 0..200_000 {
            let [dst, a, b, c] = [(); 4].map(|()| {
                let ty = [Type::F, Type::D, Type::UW, Type::ALL[below(Type::ALL.len())]][below(4)];
                let register = Operand::grf([2, 3, 4, 127][below(4)], ty).offset([0, 0, 2, 16][below(4)]);
                [register, register, Operand::null(ty), Operand::imm(1, ty)][below(4)].with_region(regions[below(5)])
            });
            let (target, opcode) = (Target::ALL[below(Target::ALL.len())], Opcode::ALL[below(Opcode::ALL.len())]);
            let instruction = Instruction::ternary(opcode, ExecState::new([1, 8, 16, 32][below(4)]), dst, a, b, c);
            assert_eq!(objections(target, &instruction), check_any(target, &instruction), "{target}: {instruction:?}");
        }
    }

    #[test]
    fn the_rules_follow_the_targets_register_file() {
        let floats = |number| Operand::grf(number, Type::F);
        let wide = Instruction::mov(ExecState::new(32), floats(254), floats(10));
        assert!(objections(Target::BMG.with_register_count(256), &wide).is_empty());
        assert!(
            [Rule::TwoRegisters, Rule::RegisterBounds].iter().all(|&it| objections(Target::TGL, &wide).contains(it))
        );
    }
}
