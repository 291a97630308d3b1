//! Remembers what has been read. Apart from register numbers, a long listing has few different words.
//!
//! This knows no grammar. It only notes what the parser made of a word, and gives that again for the same word.

use alloc::vec;
use alloc::vec::Vec;

use gen_isa::{Format, Instruction, Opcode, Operand};

use super::cursor::{Cursor, Parsed};
use super::names::may_have_function;

/// A text that is shorter than this does not repay the tables.
const LEAST_BYTES: usize = 32 << 10;
const SLOT_BITS: u32 = 12;

/// What else decides the meaning of an operand's text.
#[derive(Clone, Copy)]
pub(super) struct Role(u8);

impl Role {
    pub(super) const DESTINATION: Self = Self(8);
    /// The operands of a send, which need no type.
    pub(super) const RESPONSE: Self = Self(9);
    pub(super) const PAYLOAD: Self = Self(10);

    /// That of the sources of some arithmetic. Without a region, a source of one lane is a scalar.
    #[inline(always)]
    pub(super) fn source(of: &Instruction) -> Self {
        Self(
            u8::from(of.opcode.format() == Format::Ternary)
                | u8::from(of.state.width == 1) << 1
                | u8::from(of.is_macro()) << 2,
        )
    }
}

/// A mnemonic, with the width and the offset of its lanes.
#[derive(Clone, Copy)]
struct Head {
    opcode: Opcode,
    width: u8,
    offset: u8,
    /// Which of [`Memo::functions`] it is, if the mnemonic can have a function.
    function: Option<u8>,
}

impl Head {
    /// `None` if `functions` is full.
    #[inline(never)]
    fn noted(instruction: &Instruction, functions: &mut Vec<Instruction>) -> Option<Self> {
        let (opcode, state, mut function) = (instruction.opcode, instruction.state, None);
        if may_have_function(opcode) {
            function = Some(u8::try_from(functions.len()).ok()?);
            functions.push(*instruction);
        }
        Some(Self { opcode, width: state.width, offset: state.offset, function })
    }
}

/// Some text of up to 15 bytes, then zeros, and in the last byte what else decides its meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(u64, u64);

impl Key {
    /// No text has this.
    const NONE: Self = Self(u64::MAX, u64::MAX);

    /// The text before the first byte for which `byte ^ flipped < limit`, and its length.
    #[inline(always)]
    fn new(text: &[u8; 16], flipped: u8, limit: u8, context: u8) -> Option<(Self, usize)> {
        let each = |byte: u8| u64::from_le_bytes([byte; 8]);
        // The lowest of these bits is the top one of that byte.
        let ends = |half: u64| (half ^ each(flipped)).wrapping_sub(each(limit)) & !(half ^ each(flipped)) & each(0x80);
        let before = |half: u64, ends: u64| (half & (ends ^ (ends - 1)) >> 8, ends.trailing_zeros() as usize / 8);
        let (bytes, context) = (u128::from_le_bytes(*text), u64::from(context) << 56);
        let (low, high) = (bytes as u64, (bytes >> 64) as u64);
        if ends(low) != 0 {
            let (low, len) = before(low, ends(low));
            return Some((Self(low, context), len));
        }
        let (high, len) = before(high, Some(ends(high)).filter(|&ends| ends != 0)?);
        Some((Self(low, high | context), 8 + len))
    }

    #[inline(always)]
    fn slot(self) -> usize {
        ((self.0 ^ self.1.rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
    }
}

#[derive(Default)]
pub(super) struct Memo {
    operands: Vec<(Key, Operand)>,
    heads: Vec<(Key, Head)>,
    /// Instructions as they were after their heads.
    functions: Vec<Instruction>,
}

impl Memo {
    pub(super) fn for_text(bytes: usize) -> Self {
        let slots = if bytes < LEAST_BYTES { 0 } else { 1 << SLOT_BITS };
        Self {
            operands: vec![(Key::NONE, Operand::NONE); slots],
            heads: vec![(Key::NONE, Head { opcode: Opcode::Nop, width: 0, offset: 0, function: None }); slots / 4],
            functions: Vec::new(),
        }
    }

    /// Reads the operand at the cursor into `operand`, with `parse` unless it is known.
    #[inline(always)]
    pub(super) fn operand<'a>(
        &mut self,
        cursor: &mut Cursor<'a>,
        role: Role,
        operand: &mut Operand,
        parse: impl FnOnce(&mut Cursor<'a>) -> Parsed<Operand>,
    ) -> Parsed<()> {
        if !self.recall(cursor, role, operand) {
            *operand = cursor.aside(|cursor| self.learn(cursor, role, parse))?;
        }
        Ok(())
    }

    /// Sets `operand` to the one at the cursor, if that is known. The cursor then moves past it.
    #[inline(always)]
    pub(super) fn recall(&self, cursor: &mut Cursor<'_>, role: Role, operand: &mut Operand) -> bool {
        let Some(word) = Word::at(cursor, role) else { return false };
        let Some((_, known)) = self.operands.get(word.key.slot()).filter(|slot| slot.0 == word.key) else {
            return false;
        };
        cursor.rewind(word.end);
        *operand = *known;
        if let Some(number) = word.number {
            *operand = operand.in_register(number.into());
        }
        true
    }

    /// Reads the operand at the cursor with `parse`, and notes it.
    #[inline(never)]
    pub(super) fn learn<'a>(
        &mut self,
        cursor: &mut Cursor<'a>,
        role: Role,
        parse: impl FnOnce(&mut Cursor<'a>) -> Parsed<Operand>,
    ) -> Parsed<Operand> {
        let (word, operand) = (Word::at(cursor, role), parse(cursor)?);
        if let Some(word) = word.filter(|word| word.end == cursor.position())
            && let Some(slot) = self.operands.get_mut(word.key.slot())
        {
            *slot = (word.key, operand);
        }
        Ok(operand)
    }

    /// Reads the head at the cursor into `instruction`, with `parse` unless it is known. One that ends in `)` is noted.
    #[inline(always)]
    pub(super) fn head<'a>(
        &mut self,
        cursor: &mut Cursor<'a>,
        instruction: &mut Instruction,
        parse: impl FnOnce(&mut Cursor<'a>, &mut Instruction) -> Parsed<()>,
    ) -> Parsed<()> {
        let word = cursor.chunk().and_then(|text| Key::new(text, b')', 1, 0));
        let Some((key, len, slot)) = word.and_then(|(key, len)| Some((key, len, self.heads.get_mut(key.slot() / 4)?)))
        else {
            return cursor.aside(|cursor| parse(cursor, instruction));
        };
        let end = cursor.position() + len + 1;
        // Zero bytes at the text's end would not show in its key.
        if slot.0 == key && cursor.peek_at(len.wrapping_sub(1)) != 0 {
            let Head { opcode, width, offset, function } = slot.1;
            if let Some(index) = function {
                (*instruction, instruction.state) = (self.functions[usize::from(index)], instruction.state);
            }
            (instruction.opcode, instruction.state.width, instruction.state.offset) = (opcode, width, offset);
            cursor.rewind(end);
            return Ok(());
        }
        cursor.aside(|cursor| parse(cursor, instruction))?;
        if cursor.position() == end
            && let Some(head) = Head::noted(instruction, &mut self.functions)
        {
            *slot = (key, head);
        }
        Ok(())
    }
}

/// The text up to the next space or control character.
struct Word {
    /// Without the general register that it may start with.
    key: Key,
    number: Option<u8>,
    end: usize,
}

impl Word {
    #[inline(always)]
    fn at(cursor: &Cursor<'_>, role: Role) -> Option<Self> {
        let text: &[u8; 20] = cursor.chunk()?;
        let digit = |at: usize| Some(u32::from(text[at].wrapping_sub(b'0'))).filter(|&digit| digit < 10);
        let (number, start) = match digit(1).filter(|_| text[0] == b'r') {
            None => (None, 0),
            Some(a) => match digit(2) {
                None => (Some(a as u8), 2),
                Some(b) => match digit(3) {
                    None => (Some((10 * a + b) as u8), 3),
                    Some(c) => (Some(u8::try_from(100 * a + 10 * b + c).ok().filter(|_| digit(4).is_none())?), 4),
                },
            },
        };
        let (key, len) = Key::new(text[start..].first_chunk()?, 0, b'!', 2 * role.0 + u8::from(number.is_some()))?;
        Some(Self { key, number, end: cursor.position() + start + len })
    }
}
