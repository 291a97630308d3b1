//! The product of two dwords, on targets whose multiplier takes 32 by 16 bits.
//!
//! The sequence is that of the Ivy Bridge PRM vol. 4 part 3, "mach". It needs no general register for a temporary.

use alloc::vec::Vec;

use gen_isa::rules::{Rule, Rules};
use gen_isa::{Arf, ExecState, Instruction, Opcode, Operand, Region, Type, Workaround};

use super::{Encoder, ErrorKind};
use crate::SplitError;
use crate::errata::remedy;
use crate::split::{is_separable, narrow, order};

fn is_dword(operand: &Operand) -> bool {
    matches!(operand.ty(), Type::D | Type::UD)
}

/// Whether the instruction is a multiply of two dwords that the target lacks, in general or with these regions.
#[inline]
pub(super) fn is_lacking(instruction: &Instruction, objections: Rules) -> bool {
    let is_refused =
        [Rule::MultiplyLowWord, Rule::MultiplyDwords, Rule::LowPowerPitch].map(|it| objections.contains(it));
    instruction.opcode == Opcode::Mul && instruction.sources().iter().all(is_dword) && is_refused.contains(&true)
}

/// A quick test that most arithmetic fails.
#[inline(always)]
pub(super) fn may_use_accumulator(instruction @ Instruction { dst, src: [a, b, c], .. }: &Instruction) -> bool {
    let names_it = dst.is_accumulator() || a.is_accumulator() || b.is_accumulator() || c.is_accumulator();
    names_it || instruction.explicit_sources().is_none()
}

/// The word with the value of a dword immediate, if there is one.
fn as_word(factor: &Operand) -> Option<Operand> {
    let bits = factor.imm_bits().filter(|_| !factor.has_modifier())?;
    let value = if factor.ty().is_signed() { i64::from(bits as i32) } else { bits as i64 };
    u16::try_from(value).map(Operand::from).or(i16::try_from(value).map(Operand::from)).ok()
}

/// The low words of a source of dwords.
fn low_words(source: &Operand) -> Option<Operand> {
    if let Some(bits) = source.imm_bits() {
        return Some((bits as u16).into());
    }
    let region = source.region();
    let region = Region::new(region.vertical()?.checked_mul(2)?, region.width(), region.horizontal().checked_mul(2)?);
    Some(source.with_type(Type::UW).with_region(region))
}

impl Encoder {
    pub(super) fn emit_multiply(&mut self, whole: &Instruction) {
        if let Some(word) = as_word(&whole.src[1]) {
            let mut narrowed = *whole;
            narrowed.src[1] = word;
            return self.emit_split(&narrowed);
        }
        match self.multiply_steps(whole) {
            Ok(steps) => steps.iter().for_each(|step| self.emit_split(step)),
            Err(kind) => self.fail(Some(whole), kind),
        }
        self.borrows_accumulator = true;
    }

    fn multiply_steps(&self, whole: &Instruction) -> Result<Vec<Instruction>, ErrorKind> {
        let (dst, state) = (&whole.dst, whole.state);
        let is_packed = dst.is_grf() && dst.byte_in_register(self.target) == 0 && dst.region() == Region::linear(1);
        let is_plain = |source: &Operand| (source.is_grf() || source.is_imm()) && !source.has_modifier();
        let has_controls = state.saturate || whole.cond_mod.is_some();
        if self.uses_accumulator {
            return Err(ErrorKind::AccumulatorInUse);
        } else if !is_packed || !is_dword(dst) || has_controls || !whole.sources().iter().all(is_plain) {
            return Err(ErrorKind::Multiply);
        }
        // The accumulator holds one register of dwords.
        let lanes = state.width.min(self.target.native_width());
        let parts = (0..state.width).step_by(lanes.into()).map(|first| {
            let mut part = Some(*whole).filter(is_separable)?;
            narrow(self.target, &mut part, first, lanes).map(|()| part)
        });
        let mut parts = parts.collect::<Option<Vec<_>>>().ok_or(ErrorKind::Multiply)?;
        if !order(self.target, whole, &mut parts) {
            return Err(SplitError::Clobbers(gen_isa::rules::objections(self.target, whole).width_limits()).into());
        }
        let (accumulator, all) = (Operand::arf(Arf::ACC0, Type::UD), ExecState::new(lanes).unmasked());
        let mut steps = Vec::new();
        for part in parts {
            // The low half of a product is the same whatever the factors' signs.
            let [a, b] = [0, 1].map(|index| part.src[index].with_type(Type::UD));
            let low =
                if self.target.multiplies_by_low_word() { b } else { low_words(&b).ok_or(ErrorKind::Multiply)? };
            steps.push(Instruction::binary(Opcode::Mul, all, accumulator, a, low));
            // A channel offset within a register would move `macl` along the accumulator.
            if Opcode::Macl.exists_on(self.target) && part.state.offset % self.target.native_width() == 0 {
                steps.push(Instruction::binary(Opcode::Macl, part.state, part.dst.with_type(Type::UD), a, b));
                continue;
            }
            let keeping = if self.target.has_accumulator_write_control() { all.writing_accumulator() } else { all };
            steps.extend([
                Instruction::binary(Opcode::Mach, keeping, Operand::null(Type::UD), a, b),
                Instruction::mov(part.state, part.dst.with_type(Type::UD), accumulator),
            ]);
        }
        Ok(steps)
    }

    /// Keeps the program's use of the accumulator apart from that of expanded multiplies, and clears up after those.
    #[inline(never)]
    pub(super) fn share_accumulator(&mut self, instruction: &Instruction) {
        let names_it = instruction.dst.is_accumulator() || instruction.src.iter().any(Operand::is_accumulator);
        if names_it || instruction.reads_accumulator_implicitly() || instruction.writes_accumulator_implicitly() {
            self.uses_accumulator = true;
            if self.borrows_accumulator {
                self.fail(Some(instruction), ErrorKind::AccumulatorInUse);
            }
        } else if self.borrows_accumulator
            && instruction.ends_thread()
            && self.target.needs(Workaround::ClearAccumulatorAtEnd)
        {
            self.emit_split(&remedy::clear_accumulator());
        }
    }
}
