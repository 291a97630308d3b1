//! Instructions to bytes and back, in the full form or the compact one.

use core::ops::Deref;

use gen_isa::{Instruction, Options, Target};

use crate::binary::layout::COMPACTED;
use crate::binary::{for_generation, from_native, native};
use crate::compact::expand_on;
use crate::{AtOffset, DecodeError, EncodeError};

/// The 8 or 16 bytes of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Aligned, it is moved as two words, and shares none with an error.
#[repr(align(8))]
pub struct Encoded([u8; 16]);

impl Encoded {
    #[inline]
    pub(crate) fn new(bits: u128) -> Self {
        Self(bits.to_le_bytes())
    }

    /// The size of the instruction that starts with these bytes.
    #[inline]
    pub(crate) fn size_at(bytes: &[u8]) -> usize {
        size_of_instruction(bytes)
    }

    /// Appends the bytes to `code`, faster than a copy of either length.
    #[cfg(feature = "alloc")]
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
#[inline(always)]
pub fn encode(target: Target, instruction: &Instruction) -> Result<Encoded, EncodeError> {
    let bits = for_generation!(target, G => native::<G>(instruction))?;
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
    let mut instruction = Instruction::NOP;
    decode_in_place(target, bytes, &mut instruction).map(|()| instruction)
}

/// As [`decode`], with no copy. After an error, `instruction` may hold anything.
#[inline]
pub(crate) fn decode_in_place(target: Target, bytes: &[u8], instruction: &mut Instruction) -> Result<(), DecodeError> {
    for_generation!(target, G => decode_on::<G>(bytes, instruction))
}

#[inline(never)]
fn decode_on<const G: usize>(bytes: &[u8], instruction: &mut Instruction) -> Result<(), DecodeError> {
    let first = u64::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?);
    let compacted = COMPACTED.get(first.into()) != 0;
    let bits = match compacted {
        true => expand_on::<G>(first)?,
        false => u128::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?),
    };
    from_native::<G>(bits, compacted, instruction)
}

/// `code` without the zeros that pad its end.
pub fn without_padding(code: &[u8]) -> &[u8] {
    let used = code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    if used == code.len() {
        return code;
    }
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
    latest: Instruction,
}

impl<'a> Decoder<'a> {
    /// Decodes all of `code`; see also [`without_padding`].
    pub fn new(target: Target, code: &'a [u8]) -> Self {
        Self { target, code, offset: 0, latest: Instruction::NOP }
    }
}

impl Iterator for Decoder<'_> {
    type Item = Result<(usize, Instruction), AtOffset<DecodeError>>;

    #[inline(never)]
    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.offset;
        let bytes = self.code.get(offset..).filter(|bytes| !bytes.is_empty())?;
        self.offset += size_of_instruction(bytes);
        if let Err(error) = decode_in_place(self.target, bytes, &mut self.latest) {
            core::hint::cold_path();
            return Some(Err(AtOffset { offset, error }));
        }
        Some(Ok((offset, self.latest)))
    }
}
