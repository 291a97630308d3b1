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
