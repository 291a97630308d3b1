//! SPIR-V's physical layout: the header, words of either byte order, and instructions.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use spirv::Op;

use crate::error::{Error, Result, malformed, too_large, unsupported};
use crate::limits;

/// The number by which SPIR-V names a type, a value, a block or a function.
pub(crate) type Id = u32;

const HEADER_WORDS: usize = 5;
const NEWEST_MINOR_VERSION: u8 = 6;

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes())
}

/// A module's words in host order, with a checked header.
pub(crate) struct Binary<'b> {
    words: Cow<'b, [u32]>,
}

impl<'b> Binary<'b> {
    pub(crate) fn new(bytes: &'b [u8]) -> Result<Self> {
        if !is_spirv(bytes) {
            return Err(malformed!("it does not start with SPIR-V's magic number"));
        }
        if bytes.len() > limits::MODULE_BYTES {
            return Err(too_large("bytes in a module", limits::MODULE_BYTES));
        }
        let (chunks, rest) = bytes.as_chunks::<4>();
        if !rest.is_empty() || chunks.len() < HEADER_WORDS {
            return Err(malformed!("{} bytes are not a header and a whole number of words", bytes.len()));
        }
        let words: Cow<[u32]> = match bytemuck::try_cast_slice(bytes) {
            Ok(words @ [spirv::MAGIC_NUMBER, ..]) => words.into(),
            _ if chunks[0] == spirv::MAGIC_NUMBER.to_le_bytes() => {
                chunks.iter().copied().map(u32::from_le_bytes).collect()
            }
            _ => chunks.iter().copied().map(u32::from_be_bytes).collect(),
        };
        let [_, major, minor, _] = words[1].to_be_bytes();
        if major != 1 || minor > NEWEST_MINOR_VERSION {
            return Err(unsupported!("SPIR-V version {major}.{minor}"));
        }
        let binary = Self { words };
        if binary.id_bound() > limits::IDS {
            return Err(too_large("ids in a module", limits::IDS));
        }
        Ok(binary)
    }

    /// Every id is below this.
    pub(crate) fn id_bound(&self) -> usize {
        self.words[3] as usize
    }

    /// The first instruction, if there is one.
    pub(crate) fn first(&self) -> Result<Option<Instruction<'_>>> {
        self.starting_at(HEADER_WORDS as u32)
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }

    /// The instructions before the first function. They end at an error.
    pub(crate) fn declarations(&self) -> impl Iterator<Item = Result<Instruction<'_>>> {
        let next = |last: &Result<Instruction<'_>>| self.starting_at(last.as_ref().ok()?.end()).transpose();
        core::iter::successors(self.first().transpose(), next)
            .take_while(|it| !it.as_ref().is_ok_and(|it| it.op == Op::Function))
    }

    /// Where each instruction starts, with its opcode and operands. It ends at one that does not fit the module.
    pub(crate) fn skim_all(&self) -> impl Iterator<Item = (u32, u32, &[u32])> {
        self.skim_from(HEADER_WORDS as u32)
    }

    /// The same from word `start` on.
    #[inline]
    pub(crate) fn skim_from(&self, start: u32) -> impl Iterator<Item = (u32, u32, &[u32])> {
        let (words, mut next) = (self.words(), start as usize);
        core::iter::from_fn(move || {
            let (at, &head) = (next, words.get(next)?);
            next += (head >> 16) as usize;
            Some((at as u32, head & 0xffff, words.get(at + 1..next)?))
        })
    }

    /// The instruction at word `at`, or `None` at the module's end.
    #[inline]
    pub(crate) fn starting_at(&self, at: u32) -> Result<Option<Instruction<'_>>> {
        let start = at as usize;
        let Some(&head) = self.words.get(start) else { return Ok(None) };
        let Some(operands) = self.words.get(start + 1..start + (head >> 16) as usize) else {
            return Err(malformed!("an instruction has no words, or runs past the module's end").at_word(at));
        };
        let Some(op) = Op::from_u32(head & 0xffff) else {
            return Err(unsupported!("opcode {}", head & 0xffff).at_word(at));
        };
        Ok(Some(Instruction { op, at, operands }))
    }

    /// The opcode of the instruction at word `at` and where the next one starts, with no check of the opcode.
    #[inline]
    pub(crate) fn skim(&self, at: u32) -> Result<(u32, u32)> {
        match self.words.get(at as usize) {
            Some(&head) if head >> 16 != 0 => Ok((head & 0xffff, at + (head >> 16))),
            Some(_) => Err(malformed!("an instruction has no words").at_word(at)),
            None => Err(malformed!("the module ends inside a function")),
        }
    }

    /// The first instruction from word `at` on that is one of `wanted`: its start, which it is, and its end.
    #[inline(always)]
    pub(crate) fn skim_to<const N: usize>(&self, mut at: u32, wanted: [Op; N]) -> Result<(u32, Op, u32)> {
        loop {
            let (opcode, end) = self.skim(at)?;
            if let Some(op) = wanted.into_iter().find(|&op| op as u32 == opcode) {
                return Ok((at, op, end));
            }
            at = end;
        }
    }

    /// The instruction at word `at`.
    #[inline]
    pub(crate) fn instruction(&self, at: u32) -> Result<Instruction<'_>> {
        self.starting_at(at)?.ok_or_else(|| malformed!("the module ends inside a function"))
    }
}

/// One instruction, borrowed from its module.
#[derive(Clone, Copy)]
pub(crate) struct Instruction<'m> {
    pub(crate) op: Op,
    /// The index of its first word in the module.
    pub(crate) at: u32,
    /// Every word after the first, the result's type and id included.
    pub(crate) operands: &'m [u32],
}

impl<'m> Instruction<'m> {
    /// Where the next instruction starts.
    pub(crate) fn end(self) -> u32 {
        self.at + 1 + self.operands.len() as u32
    }

    /// `error` with this instruction as its place, unless it has one already.
    pub(crate) fn blame(self, error: Error) -> Error {
        error.at_instruction(self.at, self.op)
    }

    /// The first `N` operands.
    #[inline]
    pub(crate) fn take<const N: usize>(self) -> Result<[u32; N]> {
        Ok(self.split()?.0)
    }

    /// The first `N` operands, and the rest.
    #[inline]
    pub(crate) fn split<const N: usize>(self) -> Result<([u32; N], &'m [u32])> {
        split(self.operands)
    }
}

/// The first `N` of `operands`, and the rest.
#[inline]
pub(crate) fn split<const N: usize>(operands: &[u32]) -> Result<([u32; N], &[u32])> {
    match operands.split_first_chunk() {
        Some((first, rest)) => Ok((*first, rest)),
        None => Err(malformed!("an operand is missing")),
    }
}

/// The literal string at the start of `words`.
pub(crate) fn string(words: &[u32]) -> Cow<'_, str> {
    fn until_nul(bytes: &[u8]) -> Cow<'_, str> {
        String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
    }
    if cfg!(target_endian = "little") {
        return until_nul(bytemuck::cast_slice(words));
    }
    until_nul(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>()).into_owned().into()
}

/// The literal number of one or two words that `words` holds.
pub(crate) fn number(words: &[u32]) -> Result<u64> {
    match *words {
        [low] => Ok(low.into()),
        [low, high] => Ok(u64::from(high) << 32 | u64::from(low)),
        _ => Err(malformed!("a literal number has {} words", words.len())),
    }
}
