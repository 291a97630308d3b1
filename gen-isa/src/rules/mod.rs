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
mod findings;
mod general;
mod matrices;
mod opcodes;
mod precedent;
mod quick;
mod regions;
mod sends;
mod signatures;

use core::fmt;
use core::ops::BitOr;

pub use self::catalogue::Rule;
use self::facts::{Facts, Span};
use self::findings::{Checked, Findings, Unusual};
pub use self::precedent::Precedent;
use crate::{Instruction, Target};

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
    quick::objections(&target, instruction)
}

#[inline(never)]
fn check_thoroughly(target: &Target, instruction: &Instruction) -> Rules {
    let mut broken = Rules::default();
    // Only a quick check ends early.
    let (Ok(()) | Err(Unusual)) = check_any(*target, instruction, &mut broken);
    broken
}

#[inline(always)]
fn check_any(target: Target, instruction: &Instruction, broken: &mut Rules) -> Checked {
    general::check_opcode(target, instruction, broken);
    general::check_state(target, instruction, instruction.state.width, broken)?;
    if broken.contains(Rule::ExecutionWidth) {
        return Ok(());
    }
    if let Some(info) = instruction.send_info() {
        sends::check(target, instruction, info, broken);
    } else if instruction.opcode.is_alu() {
        check_arithmetic(target, instruction, broken)?;
    } else if let Some(shape) = instruction.matrix_shape() {
        matrices::check(target, instruction, shape, broken);
    } else {
        general::check_branch(target, instruction, broken);
    }
    Ok(())
}

#[inline(never)]
fn check_arithmetic(target: Target, instruction: &Instruction, broken: &mut Rules) -> Checked {
    let f = &Facts::new(target, instruction);
    signatures::check(f, broken);
    check_operation(f, broken)?;
    f.source_operands.iter().try_for_each(|source| check_source(f, &f.span(source), broken))
}

/// The rules about arithmetic as a whole, and about its destination.
#[inline(always)]
fn check_operation(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    general::check_operands(f, found)?;
    regions::check(f, found)?;
    conversions::check(f, found)?;
    opcodes::check(f, found)?;
    alignment::check(f, found)
}

/// The rules about one source of arithmetic.
#[inline(always)]
fn check_source(f: &Facts<'_>, source: &Span<'_>, found: &mut impl Findings) -> Checked {
    general::check_source(f, source, found)?;
    regions::check_source(f, source, found)?;
    if f.target.has_aligned_regions() { alignment::check_source(f, source, found) } else { Ok(()) }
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
    use crate::{ExecState, Opcode, Operand, Region, Type};

    #[test]
    fn the_quick_check_hides_no_objection() {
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
            assert_eq!(
                objections(target, &instruction),
                check_thoroughly(&target, &instruction),
                "{target}: {instruction:?}"
            );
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
