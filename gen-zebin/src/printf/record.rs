//! The arguments in a record. The tags are those of `print_formatter.h` in Intel's runtime.

use alloc::vec::Vec;

#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer { bits: u64, bytes: usize },
    Float(f64),
    Address(u64),
}

/// A scalar, or the elements of a vector.
pub(super) struct Argument {
    pub(super) numbers: Vec<Number>,
}

/// What is left of the buffer.
#[derive(Clone, Copy)]
pub(super) struct Records<'a>(pub(super) &'a [u8]);

impl Records<'_> {
    pub(super) fn number(&mut self, bytes: usize) -> Option<u64> {
        Some(self.0.split_off(..bytes)?.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)))
    }

    /// Takes the next argument, if one comes next.
    pub(super) fn argument(&mut self) -> Option<Argument> {
        let mut rest = *self;
        let tag = rest.number(4)?;
        let bytes = match tag {
            1 | 9 => 1,
            2 | 10 => 2,
            3 | 4 | 11 | 13 => 4,
            5..=8 | 12 | 14 => 8,
            _ => return None,
        };
        let count = if tag < 9 { 1 } else { rest.number(4).filter(|count| (1..=16).contains(count))? as usize };
        // The elements are packed, but take a dword each at least.
        let mut elements = Self(rest.0.split_off(..count * bytes.max(4))?);
        let number = |bits| match tag {
            4 | 13 => Number::Float(f32::from_bits(bits as u32).into()),
            8 | 14 => Number::Float(f64::from_bits(bits)),
            5 | 7 => Number::Address(bits),
            _ => Number::Integer { bits, bytes },
        };
        let numbers = (0..count).map(|_| elements.number(bytes).map(number)).collect::<Option<_>>()?;
        *self = rest;
        Some(Argument { numbers })
    }
}
