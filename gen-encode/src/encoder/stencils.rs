//! Remembers what became of instructions, to repeat it for others that differ only in their registers' numbers.
//!
//! Most of a long kernel is such repeats. They need no fitting, checking, splitting or search of the compaction tables:
//! their numbers are added to the bits that the first one got. Which instructions count as repeats is up to the rules.

use alloc::vec::Vec;

use gen_isa::rules::Precedent;
use gen_isa::{Instruction, Swsb};

use super::numbers::lowest_bits;
use super::{Encoder, multiply};
use crate::Encoded;
use crate::binary::swsb::{Annotations, Class};
use crate::swsb::Waits;

const SLOT_BITS: u32 = 10;
/// With more pieces than this, all are forgotten.
const MOST_PIECES: usize = 1024;

/// The latest instruction with some hash.
#[derive(Clone, Copy, Debug)]
struct Slot {
    /// More bits of that hash.
    tag: u16,
    /// It has none before it is seen again, as many instructions never are.
    stencil: u16,
}

impl Slot {
    const NO_STENCIL: u16 = u16::MAX;
    const EMPTY: Self = Self { tag: 0, stencil: Self::NO_STENCIL };
}

/// Where an instruction's slot is, and its tag there.
#[derive(Clone, Copy)]
pub(super) struct Key(u64);

impl Key {
    #[inline(always)]
    fn slot(self) -> usize {
        (self.0 >> (u64::BITS - SLOT_BITS)) as usize
    }

    #[inline(always)]
    fn tag(self) -> u16 {
        (self.0 >> (u64::BITS - SLOT_BITS - u16::BITS)) as u16
    }
}

#[derive(Clone, Debug)]
struct Stencil {
    precedent: Precedent,
    first_piece: usize,
    may_use_accumulator: bool,
}

/// A machine instruction whose operands lie at fixed distances from the registers that the stated one names.
#[derive(Clone, Debug)]
struct Piece {
    /// For the scoreboard.
    instruction: Instruction,
    annotations: &'static Annotations,
    class: Class,
    /// The halves of its encoding if all those registers are r0. It has no annotation if that is to be filled in.
    bits: [u64; 2],
    /// By operand: what the next register adds to them.
    steps: [[u64; 2]; 4],
    is_last: bool,
}

impl Piece {
    #[inline(always)]
    fn bits_for(&self, stated: &Instruction) -> u128 {
        let [mut low, mut high] = self.bits;
        for (operand, [low_step, high_step]) in stated.operands().into_iter().zip(&self.steps) {
            let number = u64::from(operand.number());
            (low, high) = (low + number * low_step, high + number * high_step);
        }
        u128::from(low) | u128::from(high) << 64
    }

    /// With the annotation of its `instruction`, if that has a code.
    #[inline(always)]
    fn annotated(&self, stated: &Instruction) -> Option<Encoded> {
        let annotation = match self.instruction.swsb {
            Swsb::NONE => 0,
            swsb => self.annotations.placed(self.class, swsb)?,
        };
        Some(Encoded::new(self.bits_for(stated) | u128::from(annotation)))
    }
}

/// They hold for one target and one set of the encoder's options.
#[derive(Clone, Debug, Default)]
pub(super) struct Stencils {
    /// Empty until the first instruction.
    slots: Vec<Slot>,
    stencils: Vec<Stencil>,
    pieces: Vec<Piece>,
}

impl Stencils {
    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.stencils.clear();
        self.pieces.clear();
    }

    /// Notes an instruction that was no repeat. Gives its key back if one like it came before, and left no stencil.
    #[inline(always)]
    fn note(&mut self, key: Key) -> Option<Key> {
        if self.slots.is_empty() || self.pieces.len() > MOST_PIECES {
            self.clear();
            self.slots.resize(1 << SLOT_BITS, Slot::EMPTY);
        }
        let slot = &mut self.slots[key.slot()];
        if slot.tag != key.tag() {
            *slot = Slot { tag: key.tag(), ..Slot::EMPTY };
            return None;
        }
        (slot.stencil == Slot::NO_STENCIL).then_some(key)
    }
}

impl Encoder {
    /// Emits an instruction, from its stencil if it has one.
    pub(super) fn put_from(&mut self, stated: &Instruction) {
        let (key, Stencils { slots, stencils, .. }) = (Key(Precedent::hash(stated)), &self.stencils);
        if let Some(slot) = slots.get(key.slot())
            && let Some(stencil) = stencils.get(usize::from(slot.stencil))
            && stencil.precedent.covers(stated)
        {
            let first_piece = stencil.first_piece;
            if stencil.may_use_accumulator {
                self.admit_again(stated);
            }
            return self.stamp(first_piece, stated);
        }
        self.put_unmatched(stated, key);
    }

    #[inline(never)]
    fn admit_again(&mut self, stated: &Instruction) {
        self.admit(stated);
    }

    #[inline(never)]
    fn put_unmatched(&mut self, stated: &Instruction, key: Key) {
        let key = self.stencils.note(key);
        self.put_anew(stated, key);
    }

    /// Emits the legal `pieces` of `stated`. With a `key`, it keeps them for the repeats.
    #[inline(always)]
    pub(super) fn place_pieces(&mut self, stated: &Instruction, pieces: &mut [Instruction], key: Option<Key>) {
        match key.and_then(|key| self.cut_stencil(stated, pieces, key)) {
            Some(first_piece) => self.stamp(first_piece, stated),
            None => pieces.iter_mut().for_each(|piece| self.place(piece)),
        }
    }

    /// Gives the index of its first piece.
    #[inline(never)]
    fn cut_stencil(&mut self, stated: &Instruction, pieces: &[Instruction], key: Key) -> Option<usize> {
        let precedent = Precedent::new(self.target, stated, pieces.len())?;
        let (first_piece, may_use_accumulator) = (self.stencils.pieces.len(), multiply::may_use_accumulator(stated));
        for (index, piece) in pieces.iter().enumerate() {
            self.cut_piece(stated, piece, index + 1 == pieces.len())?;
        }
        self.stencils.slots[key.slot()].stencil = self.stencils.stencils.len() as u16;
        self.stencils.stencils.push(Stencil { precedent, first_piece, may_use_accumulator });
        Some(first_piece)
    }

    fn cut_piece(&mut self, stated: &Instruction, instruction: &Instruction, is_last: bool) -> Option<()> {
        let (target, opcode, bits) = (self.target, instruction.opcode, self.bits_of(instruction).ok()?);
        let lowest = lowest_bits(target, opcode, Encoded::new(bits).len() == 8);
        let piece = self.stencils.pieces.push_mut(Piece {
            instruction: *instruction,
            annotations: Annotations::of(target),
            class: Class::of(target, opcode),
            bits: [bits as u64, (bits >> 64) as u64],
            steps: [[0; 2]; 4],
            is_last,
        });
        for (index, operand) in piece.instruction.operands_mut().into_iter().enumerate() {
            if let Some(address) = operand.grf_address(target).filter(|_| index <= stated.source_count()) {
                let (number, half) = (stated.operands()[index].number(), usize::from(lowest[index] >= 64));
                *operand = operand.moved_to(address - number * target.register_bytes());
                piece.steps[index][half] = 1 << (lowest[index] % 64);
                piece.bits[half] -= piece.steps[index][half] * u64::from(number);
            }
        }
        Some(())
    }

    /// Emits a stencil's pieces.
    #[inline(always)]
    fn stamp(&mut self, first_piece: usize, stated: &Instruction) {
        if self.has_scoreboard() {
            self.stamp_annotated(first_piece, stated)
        } else {
            self.stamp_plain(first_piece, stated)
        }
    }

    #[inline(never)]
    fn stamp_plain(&mut self, first_piece: usize, stated: &Instruction) {
        for index in first_piece.. {
            let piece @ &Piece { is_last, .. } = &self.stencils.pieces[index];
            self.append(Encoded::new(piece.bits_for(stated)));
            if is_last {
                break;
            }
        }
    }

    #[inline(never)]
    fn stamp_annotated(&mut self, index: usize, stated: &Instruction) {
        let piece = &mut self.stencils.pieces[index];
        for (operand, stated) in piece.instruction.operands_mut().into_iter().zip(stated.operands()) {
            if operand.is_grf() {
                *operand = operand.in_register(stated.number() as u16);
            }
        }
        match (&self.filler.annotate(&self.target, &mut piece.instruction, &[None; 2]), piece.is_last) {
            (None, true) if let Some(encoded) = piece.annotated(stated) => self.append(encoded),
            (waits, _) => self.stamp_rest(index, stated, waits),
        }
    }

    /// Goes on from where the piece at `index` has got its annotation.
    #[inline(never)]
    fn stamp_rest(&mut self, index: usize, stated: &Instruction, waits: &Option<Waits>) {
        if let Some(waits) = waits {
            self.write_waits(waits);
        }
        let piece @ &Piece { is_last, .. } = &self.stencils.pieces[index];
        match piece.annotated(stated) {
            Some(encoded) => self.append(encoded),
            None => self.write(&{ piece.instruction }),
        }
        if !is_last {
            self.stamp_annotated(index + 1, stated);
        }
    }
}

#[cfg(test)]
mod tests {
    use gen_isa::{ExecState, Operand, Target, Type};

    use super::*;

    #[test]
    fn one_stencil_serves_all_repeats() {
        let (mut encoder, floats) = (Encoder::new(Target::TGL), |number| Operand::grf(number, Type::F));
        for number in (0..60).step_by(4) {
            encoder.emit(Instruction::mov(ExecState::new(32), floats(number), floats(number + 64)));
        }
        assert_eq!((encoder.stencils.stencils.len(), encoder.stencils.pieces.len()), (1, 2));
        assert_eq!(encoder.instruction_count(), 30);
    }
}
