//! Instructions to bits and back. Each format's module holds both directions.
//!
//! The code is generic over the generation, so that every field position is a constant once compiled.

mod basic;
mod branch;
pub(crate) mod field;
mod header;
pub(crate) mod layout;
mod ordinary;
mod send;
mod ternary;

use core::ops::Deref;

use gen_isa::{Format, Generation, Instruction, Opcode, Options, Target};

use self::field::Field;
pub(crate) use self::header::replace_swsb;
use self::layout::{COMPACTED, LAYOUTS, Layout, OPCODE};
pub(crate) use self::ternary::ternary_region;
use crate::{AtOffset, DecodeError, EncodeError, Part};

type Encoding<T = ()> = Result<T, EncodeError>;
type Decoding<T> = Result<T, DecodeError>;

/// Evaluates `$body` with the constant `$G` set to the index of the target's layout.
macro_rules! for_generation {
    ($target:expr, $G:ident => $body:expr) => {
        $crate::binary::for_generation!($target, $G => $body; 0 1 2 3 4 5 6)
    };
    ($target:expr, $G:ident => $body:expr; $($index:literal)*) => {
        match $crate::binary::layout::index_of($target) {
            $($index => {
                const $G: usize = $index;
                $body
            })*
            _ => unreachable!("every layout's index is listed"),
        }
    };
}
pub(crate) use for_generation;

/// The 128 bits of an instruction of generation `G`, while they are written or read.
#[derive(Clone, Copy)]
struct Bits<const G: usize>(u128);

impl<const G: usize> Bits<G> {
    const LAYOUT: &'static Layout = &LAYOUTS[G];
    const TARGET: Target = LAYOUTS[G].target;
    const GENERATION: Generation = Self::TARGET.generation();
    const REGISTER_BYTES: u32 = Self::TARGET.register_bytes();
    const OPCODES: &'static [Option<Opcode>; 128] = &opcodes_by_number(Self::GENERATION);
    const OPCODE_NUMBERS: &'static [u8; 128] = &numbers_by_opcode(Self::GENERATION);

    /// Writes a value that is known to fit.
    #[inline(always)]
    fn put(&mut self, field: Field, value: impl Into<u32>) {
        let value = value.into();
        debug_assert!(field.fits(value));
        self.0 |= field.place(value);
    }

    #[inline(always)]
    fn try_put(&mut self, field: Field, value: impl Into<u32>, part: Part) -> Encoding {
        let value = value.into();
        require(field.fits(value), part)?;
        self.put(field, value);
        Ok(())
    }

    #[inline(always)]
    fn try_put_signed(&mut self, field: Field, value: i32, part: Part) -> Encoding {
        let bits = field.place(value as u32 & field.get(u128::MAX));
        require(field.get_signed(bits) == value, part)?;
        self.0 |= bits;
        Ok(())
    }

    #[inline(always)]
    fn get(self, field: Field) -> u32 {
        field.get(self.0)
    }

    #[inline(always)]
    fn byte(self, field: Field) -> u8 {
        field.get(self.0) as u8
    }

    #[inline(always)]
    fn is_set(self, field: Field) -> bool {
        field.get(self.0) != 0
    }

    #[inline(never)]
    fn encode(instruction: &Instruction) -> Encoding<u128> {
        let opcode = instruction.opcode;
        let mut bits = Self(0);
        let number = Self::OPCODE_NUMBERS[opcode as usize & 127];
        bits.try_put(OPCODE, number, Part::Function).map_err(|_| EncodeError::Opcode(opcode))?;
        let with_format: fn(Self, &Instruction) -> Encoding<Self> = match opcode.format() {
            Format::Unary | Format::Binary => Self::with_basic,
            Format::Ternary => Self::with_ternary,
            Format::Send => Self::with_send,
            Format::Branch => Self::with_branch,
            Format::Sync => Self::with_sync,
            _ => Self::with_nullary,
        };
        with_format(bits, instruction).map(|bits| bits.0)
    }

    #[inline(always)]
    fn decode(self, compacted: bool) -> Decoding<Instruction> {
        let number = self.byte(OPCODE);
        let opcode = Self::OPCODES[usize::from(number)].ok_or(DecodeError::Opcode(number))?;
        let mut instruction = match opcode.format() {
            Format::Unary | Format::Binary => self.basic(opcode)?,
            Format::Ternary => self.ternary(opcode)?,
            Format::Send => self.send(opcode)?,
            Format::Branch => self.branch(opcode, if compacted { 8 } else { 16 })?,
            Format::Sync => self.sync(opcode)?,
            _ => self.nullary(opcode)?,
        };
        instruction.options = instruction.options.with(Options::COMPACTED, compacted);
        Ok(instruction)
    }
}

#[inline(always)]
fn require(holds: bool, part: Part) -> Result<(), Part> {
    if holds { Ok(()) } else { Err(part) }
}

const fn opcodes_by_number(generation: Generation) -> [Option<Opcode>; 128] {
    let (mut table, mut at) = ([None; 128], 0);
    while at < Opcode::ALL.len() {
        if let Some(number) = Opcode::ALL[at].number(generation) {
            table[number as usize] = Some(Opcode::ALL[at]);
        }
        at += 1;
    }
    table
}

/// Opcodes that the generation lacks get a number that does not fit.
const fn numbers_by_opcode(generation: Generation) -> [u8; 128] {
    let (mut table, mut at) = ([u8::MAX; 128], 0);
    while at < Opcode::ALL.len() {
        if let Some(number) = Opcode::ALL[at].number(generation) {
            table[at] = number;
        }
        at += 1;
    }
    table
}

/// The opcode in the low bits of an instruction, compacted or not.
#[inline(always)]
pub(crate) fn opcode_of<const G: usize>(bits: u128) -> Option<Opcode> {
    Bits::<G>::OPCODES[OPCODE.get(bits) as usize]
}

/// The 16-byte form, whether or not the instruction is marked as compacted.
#[inline(never)]
pub(crate) fn native<const G: usize>(instruction: &Instruction) -> Encoding<u128> {
    Bits::<G>::ordinary(instruction).map_or_else(|| Bits::<G>::encode(instruction), Ok)
}

/// The 8 or 16 bytes of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded([u8; 16]);

impl Encoded {
    #[inline]
    pub(crate) fn new(bits: u128) -> Self {
        Self(bits.to_le_bytes())
    }

    /// The size of the instruction that starts with these bytes.
    pub(crate) fn size_at(bytes: &[u8]) -> usize {
        size_of_instruction(bytes)
    }

    /// Appends the bytes to `code`, faster than a copy of either length.
    #[inline]
    pub fn append_to(&self, code: &mut alloc::vec::Vec<u8>) {
        let end = code.len() + self.len();
        code.extend_from_slice(&self.0);
        code.truncate(end);
    }
}

impl Deref for Encoded {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0[..size_of_instruction(&self.0)]
    }
}

/// The size of the instruction that starts with these bytes.
#[inline]
fn size_of_instruction(bytes: &[u8]) -> usize {
    let first = bytes.first_chunk().map_or(0, |&first| u32::from_le_bytes(first));
    if COMPACTED.get(first.into()) != 0 { 8 } else { 16 }
}

/// Encodes one instruction exactly as it stands, in 8 bytes if it has [`Options::COMPACTED`].
///
/// This checks that every value fits its field, not that the hardware can run the result: see [`crate::Encoder`].
///
/// # Errors
/// The target lacks the opcode or a type, or a value does not fit its field. The hardware's rules are not checked.
#[inline]
pub fn encode(target: Target, instruction: &Instruction) -> Result<Encoded, EncodeError> {
    let bits = for_generation!(target, G => native::<G>(instruction))?;
    if !instruction.options.has(Options::COMPACTED) {
        return Ok(Encoded::new(bits));
    }
    crate::compact(target, bits).map(|bits| Encoded::new(bits.into())).ok_or(EncodeError::NotCompactable)
}

/// Decodes the instruction at the start of `bytes`. [`Instruction::encoded_bytes`] gives its size.
///
/// # Errors
/// The bytes end too soon, or hold an opcode or a value that the target reserves.
pub fn decode(target: Target, bytes: &[u8]) -> Result<Instruction, DecodeError> {
    let compacted = size_of_instruction(bytes) == 8;
    let bits = if compacted {
        let bits = u64::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?);
        crate::expand(target, bits)?
    } else {
        u128::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?)
    };
    for_generation!(target, G => Bits::<G>(bits).decode(compacted))
}

/// `code` without the zeros that pad its end.
pub fn without_padding(code: &[u8]) -> &[u8] {
    let used = code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let mut end = 0;
    while end < used {
        end += size_of_instruction(&code[end..]);
    }
    &code[..end.min(code.len())]
}

/// An iterator over the instructions of a program, each with its byte offset. It goes on after an error.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    target: Target,
    code: &'a [u8],
    offset: usize,
}

impl<'a> Decoder<'a> {
    /// Decodes all of `code`; see also [`without_padding`].
    pub fn new(target: Target, code: &'a [u8]) -> Self {
        Self { target, code, offset: 0 }
    }
}

impl Iterator for Decoder<'_> {
    type Item = Result<(usize, Instruction), AtOffset<DecodeError>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.offset;
        let bytes = self.code.get(offset..).filter(|bytes| !bytes.is_empty())?;
        self.offset += size_of_instruction(bytes);
        Some(decode(self.target, bytes).map(|found| (offset, found)).map_err(|error| AtOffset { offset, error }))
    }
}
