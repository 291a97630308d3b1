//! The reader's position in the text, and its smallest pieces.

use alloc::{borrow::Cow, format};

use gen_isa::{Target, Type};

use super::ParseError;
use crate::binary::table;

pub(super) type Parsed<T> = Result<T, ParseError>;

const NO_BREAK_SPACE: &str = "\u{a0}";

/// The value of each byte as a digit, or more than any radix.
const DIGITS: &[u8; 256] = &table!(byte < 256 => match (byte as u8 as char).to_digit(16) {
    Some(digit) => digit as u8,
    None => u8::MAX,
}, 0);

/// The type with a name of two letters in either case, or of one and a 0.
#[inline(always)]
fn type_named([first, second]: [u8; 2]) -> Option<Type> {
    /// By the low five bits of a name's two letters.
    const TYPES: &[[Option<Type>; 32]; 32] = &{
        let (mut types, mut at) = ([[None; 32]; 32], 0);
        while at < Type::ALL.len() {
            let name = Type::ALL[at].name().as_bytes();
            if !Type::ALL[at].is_matrix_element() {
                types[name[0] as usize % 32][if name.len() > 1 { name[1] as usize % 32 } else { 0 }] =
                    Some(Type::ALL[at]);
            }
            at += 1;
        }
        types
    };
    TYPES[usize::from(first) % 32][usize::from(second) % 32]
}

/// Reads bytes. The syntax depends too much on context for a separate lexer: `r1.2` is no float, nor `<8;8,1>` two
/// statements.
///
/// The grammar of arithmetic, which is most of a listing, is inlined into one function, where the position stays in a
/// register. To keep it so, that code calls whatever is not inlined through [`Cursor::aside`].
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) target: Target,
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(target: Target, text: &'a str) -> Self {
        Self { target, text, at: 0 }
    }

    /// Lets `read` advance a copy of the cursor, so that this one's address is never taken.
    #[inline(always)]
    pub(super) fn aside<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = *self;
        let result = read(&mut copy);
        self.at = copy.at;
        result
    }

    #[inline(always)]
    pub(super) fn position(&self) -> usize {
        self.at
    }

    #[inline(always)]
    pub(super) fn rewind(&mut self, position: usize) {
        self.at = position;
    }

    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline(always)]
    pub(super) fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The next `N` bytes, if there are so many.
    #[inline(always)]
    pub(super) fn chunk<const N: usize>(&self) -> Option<&'a [u8; N]> {
        // No text is so long that the mask changes anything, but it spares a test for overflow.
        let at = self.at & isize::MAX as usize;
        self.text.as_bytes().get(at..at + N)?.first_chunk()
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    pub(super) fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline(always)]
    pub(super) fn peek_at(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at.wrapping_add(ahead)).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn looking_at(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        self.eat_if(|next| next == byte).is_some()
    }

    /// Takes the next byte if it is `wanted`.
    #[inline(always)]
    fn eat_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let next = *self.text.as_bytes().get(self.at).filter(|&&next| wanted(next))?;
        self.at += 1;
        Some(next)
    }

    #[inline(always)]
    pub(super) fn eat_word(&mut self, text: &str) -> bool {
        let found = text.as_bytes().first() == Some(&self.peek()) && self.looking_at(text);
        if found {
            self.at += text.len();
        }
        found
    }

    /// Takes `byte` if only blanks come before it. This is for where there usually are none.
    #[inline(always)]
    pub(super) fn eat_after_blanks(&mut self, byte: u8) -> bool {
        self.eat(byte) || {
            self.rare_blanks();
            self.eat(byte)
        }
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { self.aside(|cursor| cursor.expect_after_blanks(byte)) }
    }

    #[cold]
    fn expect_after_blanks(&mut self, byte: u8) -> Parsed<()> {
        if self.eat_after_blanks(byte) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(byte)))) }
    }

    #[inline(always)]
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Skips spaces and comments, but not the end of the line.
    #[inline(always)]
    pub(super) fn blanks(&mut self) {
        // Listings are mostly spaces, so they go eight at a time.
        while let Some(&chunk) = self.chunk() {
            let others = u64::from_le_bytes(chunk) ^ u64::from_le_bytes([b' '; 8]);
            if others != 0 {
                self.at += others.trailing_zeros() as usize / 8;
                break;
            }
            self.at += 8;
        }
        self.rare_blanks();
    }

    /// As [`Cursor::blanks`], for where there usually are none.
    #[inline(always)]
    pub(super) fn rare_blanks(&mut self) {
        const STARTS_BLANK: &[bool; 256] = &{
            let (mut table, mut byte) = ([true; 256], 0u8);
            while byte.is_ascii() {
                table[byte as usize] = matches!(byte, b' ' | b'\t' | 0x0c | b'/');
                byte += 1;
            }
            table
        };
        if self.text.as_bytes().get(self.at).is_some_and(|&next| STARTS_BLANK[usize::from(next)]) {
            self.aside(Self::skip_blanks);
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t' | 0x0c));
            if self.looking_at("//") {
                // Eight bytes at a time, while none is below a space.
                let is_plain =
                    |chunk: u64| chunk.wrapping_sub(0x2020_2020_2020_2020) & !chunk & 0x8080_8080_8080_8080 == 0;
                self.at += 8 * self
                    .rest()
                    .as_chunks()
                    .0
                    .iter()
                    .take_while(|&&chunk| is_plain(u64::from_le_bytes(chunk)))
                    .count();
                self.take_while(|byte| byte != b'\n' && byte != b'\r');
            } else if self.looking_at("/*") {
                // An open comment stays, and is reported as unexpected.
                let Some(length) = self.text[self.at + 2..].find("*/") else { return };
                self.at += length + 4;
            } else if !self.eat_word(NO_BREAK_SPACE) {
                return;
            }
        }
    }

    /// Skips blanks and the ends of statements.
    #[inline(always)]
    pub(super) fn separators(&mut self) {
        loop {
            while self.eat_if(|byte| matches!(byte, b'\n' | b'\r' | b';')).is_some() {}
            self.blanks();
            if !matches!(self.peek(), b'\n' | b'\r' | b';') {
                return;
            }
        }
    }

    #[inline(always)]
    pub(super) fn at_end_of_statement(&mut self) -> bool {
        self.rare_blanks();
        self.is_done() || matches!(self.peek(), b'\n' | b'\r' | b';')
    }

    /// A quick test that most instructions fail: a word that a colon follows passes it.
    #[inline(always)]
    pub(super) fn may_be_at_label(&self) -> bool {
        let each = |byte: u8| u64::from_le_bytes([byte; 8]);
        let has_below = |bytes: u64, limit: u8| bytes.wrapping_sub(each(limit)) & !bytes & each(0x80) != 0;
        // No word has a byte below the digits.
        self.chunk()
            .map(|&chunk| u64::from_le_bytes(chunk))
            .is_none_or(|it| !has_below(it, b'0') || has_below(it ^ each(b':'), 1))
    }

    /// Letters, digits and underscores.
    #[inline(always)]
    pub(super) fn word(&mut self) -> &'a [u8] {
        const IN_WORD: &[bool; 256] = &{
            let (mut table, mut byte) = ([false; 256], 0u8);
            while byte < 128 {
                table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
                byte += 1;
            }
            table
        };
        self.take_while(|byte| IN_WORD[usize::from(byte)])
    }

    #[inline(always)]
    pub(super) fn letters(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_alphabetic())
    }

    /// A decimal number, with any fraction and exponent.
    pub(super) fn float_text(&mut self) -> &'a str {
        let start = self.at;
        self.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
        if self.eat(b'e') || self.eat(b'E') {
            _ = self.eat(b'-') || self.eat(b'+');
            self.take_while(|byte| byte.is_ascii_digit());
        }
        &self.text[start..self.at]
    }

    #[inline(always)]
    pub(super) fn at_radix_prefix(&self) -> bool {
        self.peek() == b'0' && matches!(self.peek_at(1), b'x' | b'X' | b'b' | b'B')
    }

    /// An unsigned integer in decimal, or after `0x` or `0b`.
    pub(super) fn integer(&mut self) -> Parsed<u64> {
        self.blanks();
        let start = self.at;
        let radix = if self.at_radix_prefix() { [2, 16][usize::from(self.peek_at(1) | 0x20 == b'x')] } else { 10 };
        self.at += if radix == 10 { 0 } else { 2 };
        let digits = self.take_while(|byte| DIGITS[usize::from(byte)] < radix);
        if digits.is_empty() {
            return Err(self.expected("a number"));
        }
        // Sixteen digits cannot overflow.
        let (safe, rest) = digits.split_at(digits.len().min(16));
        let (radix, digit) = (u64::from(radix), |byte: &u8| u64::from(DIGITS[usize::from(*byte)]));
        let value = safe.iter().fold(0, |value, byte| value * radix + digit(byte));
        let value = rest.iter().try_fold(value, |value, byte| value.checked_mul(radix)?.checked_add(digit(byte)));
        value.ok_or_else(|| self.error_from(start, "the number is too large"))
    }

    /// An integer with an optional sign, which must fit `T`.
    pub(super) fn signed<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        self.blanks();
        let start = self.at;
        let sign = if self.eat(b'-') { -1 } else { (self.eat(b'+'), 1).1 };
        let value = sign * i128::from(self.integer()?);
        T::try_from(value).map_err(|_| self.error_from(start, "the number is out of range"))
    }

    /// A decimal number up to 255.
    #[inline(always)]
    pub(super) fn small(&mut self) -> Parsed<u8> {
        if !self.peek().is_ascii_digit() {
            self.aside(Self::blanks_before_number)?;
        }
        let (start, mut value) = (self.at, self.peek() - b'0');
        self.at += 1;
        while let Some(digit) = self.eat_if(|next| next.is_ascii_digit()) {
            value = match u8::try_from(10 * u32::from(value) + u32::from(digit - b'0')) {
                Ok(value) => value,
                Err(_) => return Err(self.aside(|cursor| cursor.out_of_range(start))),
            };
        }
        Ok(value)
    }

    #[cold]
    fn blanks_before_number(&mut self) -> Parsed<()> {
        self.blanks();
        if self.peek().is_ascii_digit() { Ok(()) } else { Err(self.expected("a number")) }
    }

    #[cold]
    fn out_of_range(&mut self, start: usize) -> ParseError {
        self.take_while(|byte| byte.is_ascii_digit());
        self.error_from(start, "the number is out of range")
    }

    /// `:type`, if it is there.
    #[inline(always)]
    pub(super) fn optional_type(&mut self) -> Parsed<Option<Type>> {
        if !self.eat(b':') {
            return Ok(None);
        }
        let (start, is_letter) = (self.at, |next: u8| next.is_ascii_alphabetic());
        let name = match self.eat_if(is_letter) {
            None => None,
            Some(first) => match self.eat_if(is_letter) {
                None => type_named([first, 0]),
                Some(second) => type_named([first, second]).filter(|_| !is_letter(self.peek())),
            },
        };
        if name.is_none() { self.aside(|cursor| cursor.matrix_type(start)) } else { Ok(name) }
    }

    /// A type with a digit in its name, from `start`.
    #[cold]
    fn matrix_type(&mut self, start: usize) -> Parsed<Option<Type>> {
        self.rewind(start);
        let word = self.word();
        let found = Type::ALL.iter().find(|ty| ty.name().as_bytes() == word);
        found.map(|&ty| Some(ty)).ok_or_else(|| self.error_from(start, "unknown type"))
    }

    #[inline(always)]
    pub(super) fn required_type(&mut self) -> Parsed<Type> {
        let Some(ty) = self.optional_type()? else { return Err(self.expected("a type, such as `:ud`")) };
        Ok(ty)
    }

    /// An error about the text from `start` to here.
    #[inline(always)]
    pub(super) fn error_from(&self, start: usize, message: impl Into<Cow<'static, str>>) -> ParseError {
        ParseError::new(self.text, start..self.at.max(start + 1), message)
    }

    #[inline(always)]
    pub(super) fn expected(&self, what: &str) -> ParseError {
        unexpected(self.text, self.at, what)
    }
}

#[cold]
fn unexpected(text: &str, at: usize, wanted: &str) -> ParseError {
    let rest = &text[text.floor_char_boundary(at)..];
    let found = match rest.chars().next() {
        None => "the end of the text".into(),
        Some('\n' | '\r') => "the end of the line".into(),
        Some('/') if rest.starts_with("/*") => "a comment that is never closed".into(),
        Some(other) => format!("`{}`", other.escape_debug()),
    };
    ParseError::new(text, at..at + 1, format!("expected {wanted}, found {found}"))
}
