//! A line of text under construction.

use core::fmt;

/// More than the longest line: an instruction with every option, between an offset and a comment.
const CAPACITY: usize = 512;

/// ASCII text in a buffer of fixed size, which is quicker to append to than a string.
pub(super) struct Line {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Line {
    pub(super) fn new() -> Self {
        Self { bytes: [b' '; CAPACITY], len: 0 }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(super) fn push(&mut self, character: char) {
        self.bytes[self.len % CAPACITY] = character as u8;
        self.len += 1;
    }

    #[inline(always)]
    pub(super) fn push_str(&mut self, text: &str) {
        let mut len = self.len;
        for &byte in text.as_bytes() {
            self.bytes[len % CAPACITY] = byte;
            len += 1;
        }
        self.len = len;
    }

    /// All past the end is spaces already.
    #[inline(always)]
    pub(super) fn push_spaces(&mut self, count: usize) {
        self.len += count;
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.bytes[len.min(CAPACITY)..self.len.min(CAPACITY)].fill(b' ');
        self.len = len;
    }

    pub(super) fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.min(CAPACITY)]).unwrap_or_default()
    }
}

impl fmt::Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

pub(super) fn push_decimal(out: &mut Line, value: i64) {
    if value < 0 {
        out.push('-');
    }
    let (mut rest, mut digits, mut count) = (value.unsigned_abs(), [0; 20], 0);
    loop {
        digits[count] = b'0' + (rest % 10) as u8;
        (rest, count) = (rest / 10, count + 1);
        if rest == 0 {
            break;
        }
    }
    digits[..count].iter().rev().for_each(|&digit| out.push(char::from(digit & 0x7f)));
}

pub(super) fn push_hex(out: &mut Line, value: u64, least_digits: u32) {
    out.push_str("0x");
    for digit in (0..(16 - value.leading_zeros() / 4).max(least_digits)).rev() {
        out.push(char::from(b"0123456789ABCDEF"[(value >> (4 * digit)) as usize & 15] & 0x7f));
    }
}
