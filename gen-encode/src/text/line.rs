//! A line of text under construction.

use core::fmt;

/// More than the longest line: an instruction with every option, between an offset and a comment.
const CAPACITY: usize = 512;

/// Up to eight ASCII characters, which are appended with one store.
#[derive(Clone, Copy)]
pub(super) struct Word {
    /// The first is the lowest byte, and spaces follow the last.
    characters: u64,
    len: usize,
}

impl Word {
    #[inline(always)]
    pub(super) const fn new(text: &str) -> Self {
        let mut word = Self { characters: u64::from_le_bytes([b' '; 8]), len: 0 };
        while word.len < text.len() {
            word = word.then(text.as_bytes()[word.len]);
        }
        word
    }

    #[inline(always)]
    pub(super) const fn then(self, character: u8) -> Self {
        Self { characters: self.characters ^ ((character ^ b' ') as u64) << (8 * self.len), len: self.len + 1 }
    }

    pub(super) const fn is_empty(self) -> bool {
        self.len == 0
    }

    pub(super) const fn followed_by(mut self, other: Self) -> Self {
        let mut at = 0;
        while at < other.len {
            self = self.then(other.characters.to_le_bytes()[at]);
            at += 1;
        }
        self
    }

    /// `number` in decimal.
    #[inline(always)]
    pub(super) const fn decimal(number: u8) -> Self {
        const DECIMALS: &[Word; 256] = &{
            let (mut words, mut at) = ([Word::new(""); 256], 0);
            while at < words.len() {
                words[at] = if at < 10 { words[at] } else { words[at / 10] }.then(b'0' + (at % 10) as u8);
                at += 1;
            }
            words
        };
        DECIMALS[number as usize]
    }

    /// The last `len` hexadecimal digits of `number`, which are 1 to 8.
    #[inline(always)]
    fn hexadecimal(number: u32, len: usize) -> Self {
        const EACH: u64 = u64::from_le_bytes([1; 8]);
        // Each digit moves into a byte of its own, the first one lowest.
        let spread = u64::from(number << (32 - 4 * len));
        let spread = (spread | spread << 16) & 0x0000_ffff_0000_ffff;
        let spread = (spread | spread << 8) & 0x00ff_00ff_00ff_00ff;
        let digits = ((spread | spread << 4) & (0xf * EACH)).swap_bytes();
        let letters = (digits + 6 * EACH) >> 4 & EACH;
        let characters = digits + u64::from(b'0') * EACH + u64::from(b'A' - b'9' - 1) * letters;
        let used = u64::MAX >> (64 - 8 * len);
        Self { characters: characters & used | Self::new("").characters & !used, len }
    }
}

/// Makes a table of the [`Word`] for each of an enumeration's names, after a prefix.
macro_rules! words {
    ($prefix:literal, $kind:ty) => {{
    const WORDS: &[Word; <$kind>::ALL.len()] = &$crate::binary::table!(at < <$kind>::ALL.len() => {
            Word::new($prefix).followed_by(Word::new(<$kind>::ALL[at].name()))
        }, Word::new(""));
        WORDS
    }};
}
pub(super) use words;

/// Makes a table of the [`Word`] for each byte in decimal, between a prefix and a suffix.
macro_rules! numbers {
    ($prefix:literal, $suffix:literal) => {{
    const WORDS: &[Word; 256] = &$crate::binary::table!(number < 256 => {
            Word::new($prefix).followed_by(Word::decimal(number as u8)).followed_by(Word::new($suffix))
        }, Word::new(""));
        WORDS
    }};
}
pub(super) use numbers;

/// What a line is written over: spaces, with room for a word to run past the end.
pub(super) const BLANK: [u8; CAPACITY + 16] = [b' '; _];

/// ASCII text in a buffer of fixed size, which is quicker to append to than a string. All past its end is spaces.
pub(super) struct Line<'a> {
    bytes: &'a mut [u8; BLANK.len()],
    len: usize,
}

impl<'a> Line<'a> {
    #[inline]
    pub(super) fn over(blank: &'a mut [u8; BLANK.len()]) -> Self {
        Self { bytes: blank, len: 0 }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(super) fn push(&mut self, character: char) {
        let len = self.len;
        self.bytes[len % CAPACITY] = character as u8;
        self.len = len + 1;
    }

    #[inline(always)]
    pub(super) fn push_word(&mut self, word: Word) {
        let len = self.len;
        self.bytes[len % CAPACITY..][..8].copy_from_slice(&word.characters.to_le_bytes());
        self.len = len + word.len;
    }

    #[inline(always)]
    pub(super) fn push_str(&mut self, text: &str) {
        let len = self.len;
        if let Some(room) = self.bytes[len % CAPACITY..].get_mut(..text.len()) {
            room.copy_from_slice(text.as_bytes());
        }
        self.len = len + text.len();
    }

    #[inline(always)]
    pub(super) fn pad_to(&mut self, len: usize) {
        self.len = len;
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.bytes[len.min(CAPACITY)..self.len.min(CAPACITY)].fill(b' ');
        self.len = len;
    }

    pub(super) fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.min(CAPACITY)]).unwrap_or_default()
    }
}

impl fmt::Write for Line<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

#[inline]
pub(super) fn push_decimal(out: &mut Line, value: i64) {
    match u8::try_from(value) {
        Ok(small) => out.push_word(Word::decimal(small)),
        Err(_) => out.push_str(itoa::Buffer::new().format(value)),
    }
}

pub(super) fn push_hex(out: &mut Line, value: u64, least_digits: u32) {
    out.push_str("0x");
    let digits = (16 - value.leading_zeros() / 4).max(least_digits) as usize;
    if digits > 8 {
        out.push_word(Word::hexadecimal((value >> 32) as u32, digits - 8));
    }
    if digits > 0 {
        out.push_word(Word::hexadecimal(value as u32, digits.min(8)));
    }
}
