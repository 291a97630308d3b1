//! Instructions to bytes and back, in the full form or the compact one.

use core::ops::Deref;

use gen_isa::{Instruction, Options, Target};

use crate::binary::layout::COMPACTED;
use crate::binary::{for_generation, from_native, native, native_exactly, without_options};
use crate::compact::expand_on;
use crate::{AtOffset, DecodeError, EncodeError};

/// The 8 or 16 bytes of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// So laid out, the bytes are moved as two words, and share none with an error.
#[repr(C)]
pub struct Encoded {
    bytes: [u8; 16],
    len: u64,
}

impl Encoded {
    #[inline]
    pub(crate) fn new(bits: u128) -> Self {
        Self { bytes: bits.to_le_bytes(), len: size_of_bits(bits) as u64 }
    }

    /// The size of the instruction that starts with these bytes.
    #[inline]
    pub(crate) fn size_at(bytes: &[u8]) -> usize {
        size_of_instruction(bytes)
    }

    /// Appends the bytes to `code`, faster than a copy of unknown length.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub fn append_to(&self, code: &mut alloc::vec::Vec<u8>) {
        if self.len == 8 { code.extend_from_slice(&self.bytes[..8]) } else { code.extend_from_slice(&self.bytes) }
    }
}

impl Deref for Encoded {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..if self.len == 8 { 8 } else { 16 }]
    }
}

/// The size of the instruction that starts with these bytes.
#[inline]
fn size_of_instruction(bytes: &[u8]) -> usize {
    size_of_bits(bytes.first_chunk().map_or(0, |&first| u32::from_le_bytes(first)).into())
}

#[inline(always)]
fn size_of_bits(bits: u128) -> usize {
    if COMPACTED.get(bits) != 0 { 8 } else { 16 }
}

/// Encodes one instruction exactly as it stands, in 8 bytes if it has [`Options::COMPACTED`].
///
/// This checks that every value fits its field, not that the hardware can run the result: see [`crate::Encoder`].
///
/// # Errors
/// The target lacks the opcode or a type, or a value does not fit its field. The hardware's rules are not checked.
#[inline(always)]
pub fn encode(target: Target, instruction: &Instruction) -> Result<Encoded, EncodeError> {
    match instruction.options {
        Options::NONE if let Some(bits) = without_options(target, instruction) => {
            Ok(Encoded { bytes: bits.to_le_bytes(), len: 16 })
        }
        _ => encode_rest(target, instruction),
    }
}

/// An instruction that has options, or on which the quick copy has given up.
#[inline(never)]
fn encode_rest(target: Target, instruction: &Instruction) -> Result<Encoded, EncodeError> {
    let bits = match instruction.options {
        Options::NONE => native_exactly(target, instruction)?,
        _ => native(target, instruction)?,
    };
    if !instruction.options.has(Options::COMPACTED) {
        return Ok(Encoded::new(bits));
    }
    crate::compact(target, bits).map(|bits| Encoded::new(bits.into())).ok_or(EncodeError::NotCompactable)
}

/// As [`encode`], into the start of `buffer`. Returns how many bytes that took, and changes no others.
///
/// # Errors
/// As for [`encode`], or the buffer is too short.
#[inline]
pub fn encode_into(target: Target, instruction: &Instruction, buffer: &mut [u8]) -> Result<usize, EncodeError> {
    let encoded = encode(target, instruction)?;
    buffer.get_mut(..encoded.len()).ok_or(EncodeError::NoRoom)?.copy_from_slice(&encoded);
    Ok(encoded.len())
}

/// Decodes the instruction at the start of `bytes`. [`Instruction::encoded_bytes`] gives its size.
///
/// # Errors
/// The bytes end too soon, or hold an opcode or a value that the target reserves.
#[inline]
pub fn decode(target: Target, bytes: &[u8]) -> Result<Instruction, DecodeError> {
    match Decoder::new(target, bytes).next() {
        Some(Ok((_, instruction))) => Ok(instruction),
        Some(Err(failure)) => Err(failure.error),
        None => Err(DecodeError::Truncated),
    }
}

/// `code` without the zeros that pad its end.
pub fn without_padding(code: &[u8]) -> &[u8] {
    let used = code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    if used.next_multiple_of(8) >= code.len() {
        return code;
    }
    let mut end = 0;
    while end < used {
        end += size_of_instruction(&code[end..]);
    }
    &code[..end.min(code.len())]
}

type Decoded<I = Instruction> = Result<(usize, I), AtOffset<DecodeError>>;
#[cfg(feature = "alloc")]
type Lender = for<'d> fn(&'d mut Decoder<'_>) -> Option<Decoded<&'d Instruction>>;

/// An iterator over the instructions of a program, each with its byte offset. It goes on after an error.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    /// [`next_on`] for the target.
    next: fn(&mut Decoder<'_>) -> Option<Decoded>,
    /// What is left of the code, and the size of all of it.
    rest: &'a [u8],
    size: usize,
    /// Where an instruction is put together, which takes less than to keep its fields in registers.
    latest: Instruction,
}

impl<'a> Decoder<'a> {
    /// Decodes all of `code`; see also [`without_padding`].
    #[inline]
    pub fn new(target: Target, code: &'a [u8]) -> Self {
        Self {
            next: for_generation!(target, G => next_on::<G>),
            rest: code,
            size: code.len(),
            latest: Instruction::NOP,
        }
    }

    /// Where the next instruction starts.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.size - self.rest.len()
    }

    /// As [`Iterator::next`] on `target`, but lending the instruction. A copy right after its fields were stored stalls
    /// the processor.
    #[cfg(feature = "alloc")]
    pub(crate) fn lender(target: Target) -> Lender {
        for_generation!(target, G => lend_on::<G>)
    }
}

impl Iterator for Decoder<'_> {
    type Item = Result<(usize, Instruction), AtOffset<DecodeError>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        (self.next)(self)
    }
}

#[inline(never)]
fn next_on<const G: usize>(decoder: &mut Decoder<'_>) -> Option<Decoded> {
    advance::<G, _>(decoder, |instruction| *instruction)
}

#[cfg(feature = "alloc")]
fn lend_on<'d, const G: usize>(decoder: &'d mut Decoder<'_>) -> Option<Decoded<&'d Instruction>> {
    advance::<G, _>(decoder, |instruction| instruction)
}

#[inline(always)]
fn advance<'d, const G: usize, I>(
    decoder: &'d mut Decoder<'_>,
    give: impl FnOnce(&'d Instruction) -> I,
) -> Option<Decoded<I>> {
    let (offset, bytes) = (decoder.offset(), decoder.rest);
    let failure = |error| {
        core::hint::cold_path();
        Some(Err(AtOffset { offset, error }))
    };
    let bits = match bytes.split_first_chunk().map(|(&first, rest)| (u64::from_le_bytes(first), rest)) {
        Some((first, rest)) if COMPACTED.get(first.into()) != 0 => {
            decoder.rest = rest;
            match expand_on::<G>(first) {
                Ok(bits) => bits | COMPACTED.mask(),
                Err(error) => return failure(error),
            }
        }
        _ if let Some((&full, rest)) = bytes.split_first_chunk() => {
            decoder.rest = rest;
            u128::from_le_bytes(full)
        }
        _ if bytes.is_empty() => return None,
        _ => {
            decoder.rest = &[];
            return failure(DecodeError::Truncated);
        }
    };
    match from_native::<G>(bits, &mut decoder.latest) {
        Ok(()) => Some(Ok((offset, give(&decoder.latest)))),
        Err(error) => failure(error),
    }
}
