//! One conversion of a format, as C99 and OpenCL C define it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::iter;

use super::record::Number;

/// The largest width and precision, which is what C promises.
const MAX_FIELD: usize = 4095;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

#[derive(Clone, Copy)]
pub(super) struct Conversion<'a> {
    flags: &'a [u8],
    width: usize,
    precision: Option<usize>,
    /// The size that a length modifier gives an integer.
    bytes: Option<usize>,
    letter: u8,
}

/// Takes the bytes at the start of `text` that are `wanted`.
fn take<'a>(text: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted(byte)).count());
    taken
}

/// Takes a number, which is 0 if there are no digits.
fn count(text: &mut &[u8]) -> Option<usize> {
    let append =
        |number: usize, digit: &u8| Some(10 * number + usize::from(digit - b'0')).filter(|&it| it <= MAX_FIELD);
    take(text, u8::is_ascii_digit).iter().try_fold(0, append)
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`, and returns the rest of the format too.
    pub(super) fn parse(mut text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (flags, width) = (take(&mut text, |byte| b"-+ #0".contains(byte)), count(&mut text)?);
        let mut precision = None;
        if let Some(rest) = text.strip_prefix(b".") {
            text = rest;
            precision = Some(count(&mut text)?);
        }
        // The record says how long a vector is.
        if let Some(rest) = text.strip_prefix(b"v") {
            text = rest;
            count(&mut text)?;
        }
        let bytes = match take(&mut text, |byte| b"hlz".contains(byte)) {
            b"" => None,
            b"hh" => Some(1),
            b"h" => Some(2),
            b"hl" => Some(4),
            b"l" | b"ll" | b"z" => Some(8),
            _ => return None,
        };
        let (&letter, rest) = text.split_first().filter(|(letter, _)| b"diouxXfFeEgGaAcsp".contains(letter))?;
        Some((Self { flags, width, precision, bytes, letter }, rest))
    }

    pub(super) fn takes_string(&self) -> bool {
        self.letter == b's'
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    pub(super) fn string(&self, text: &[u8], out: &mut Vec<u8>) {
        self.pad("", &text[..text.len().min(self.precision.unwrap_or(usize::MAX))], false, out);
    }

    /// A number of the wrong kind is converted, as by a cast.
    pub(super) fn number(&self, number: Number, out: &mut Vec<u8>) {
        let (bits, bytes) = match number {
            Number::Integer { bits, bytes } => (bits, bytes.min(self.bytes.unwrap_or(bytes))),
            Number::Float(value) => (value as i64 as u64, 8),
            Number::Address(address) => (address, 8),
        };
        let unused = 64 - 8 * bytes;
        let (unsigned, signed) = (bits << unused >> unused, (bits << unused).cast_signed() >> unused);
        match (self.letter, number) {
            (b'c', _) => self.pad("", &[bits as u8], false, out),
            (b's', _) => self.string(b"", out),
            (b'p', _) => self.pad("0x", format!("{unsigned:x}").as_bytes(), false, out),
            (b'd' | b'i', _) => self.integer(self.sign(signed < 0), signed.unsigned_abs(), out),
            (b'o' | b'u' | b'x' | b'X', _) => self.integer("", unsigned, out),
            (_, Number::Float(value)) => self.float(value, out),
            _ => self.float(signed as f64, out),
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let signs = [(is_negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")];
        signs.into_iter().find(|&(applies, _)| applies).map_or("", |(_, sign)| sign)
    }

    fn integer(&self, sign: &str, size: u64, out: &mut Vec<u8>) {
        let (least, is_marked) = (self.precision.unwrap_or(1), self.has(b'#'));
        let mut digits = match self.letter {
            _ if size == 0 && least == 0 => String::new(),
            b'o' => format!("{size:0least$o}"),
            b'x' => format!("{size:0least$x}"),
            b'X' => format!("{size:0least$X}"),
            _ => format!("{size:0least$}"),
        };
        if is_marked && self.letter == b'o' && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        let prefix = match self.letter {
            b'x' if is_marked && size != 0 => "0x",
            b'X' if is_marked && size != 0 => "0X",
            _ => sign,
        };
        self.pad(prefix, digits.as_bytes(), self.precision.is_none(), out);
    }

    fn float(&self, value: f64, out: &mut Vec<u8>) {
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6));
        let mut prefix = self.sign(value.is_sign_negative() && !value.is_nan()).to_string();
        let (mut digits, suffix) = match self.letter.to_ascii_lowercase() {
            _ if value.is_nan() => ("nan".into(), String::new()),
            _ if value.is_infinite() => ("inf".into(), String::new()),
            b'f' => (format!("{size:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(size, precision)),
            b'g' => self.general(size, precision.max(1)),
            _ => {
                prefix += "0x";
                hexadecimal(size, self.precision)
            }
        };
        if self.has(b'#') && value.is_finite() && !digits.contains('.') {
            digits.push('.');
        }
        digits += &suffix;
        if self.letter.is_ascii_uppercase() {
            [&mut prefix, &mut digits].into_iter().for_each(|text| text.make_ascii_uppercase());
        }
        self.pad(&prefix, digits.as_bytes(), value.is_finite(), out);
    }

    /// `%g`, as its digits and its exponent.
    fn general(&self, size: f64, significant: usize) -> (String, String) {
        let (mantissa, exponent) = scientific(size, significant - 1);
        let (digits, suffix) = match (significant - 1).checked_add_signed(-exponent) {
            Some(decimals) if exponent >= -4 => (format!("{size:.decimals$}"), String::new()),
            _ => with_exponent((mantissa, exponent)),
        };
        let keeps_zeros = self.has(b'#') || !digits.contains('.');
        (if keeps_zeros { digits } else { digits.trim_end_matches('0').trim_end_matches('.').into() }, suffix)
    }

    /// Fills the field. Zeros, if it `may_take_zeros`, go between the `prefix` and the `body`.
    fn pad(&self, prefix: &str, body: &[u8], may_take_zeros: bool, out: &mut Vec<u8>) {
        let room = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match (self.has(b'-'), self.has(b'0') && may_take_zeros) {
            (true, _) => (0, 0, room),
            (false, true) => (0, room, 0),
            (false, false) => (room, 0, 0),
        };
        out.extend(iter::repeat_n(b' ', before).chain(prefix.bytes()).chain(iter::repeat_n(b'0', zeros)));
        out.extend(body.iter().copied().chain(iter::repeat_n(b' ', after)));
    }
}

/// The mantissa and the decimal exponent.
fn scientific(size: f64, decimals: usize) -> (String, isize) {
    let text = format!("{size:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.into(), exponent.parse().unwrap_or(0))
}

fn with_exponent((mantissa, exponent): (String, isize)) -> (String, String) {
    (mantissa, format!("e{exponent:+03}"))
}

/// `%a`, as its digits and its exponent. With no precision it is exact.
fn hexadecimal(size: f64, precision: Option<usize>) -> (String, String) {
    let (field, fraction) = ((size.to_bits() >> FRACTION_BITS) as i32, size.to_bits() & ((1 << FRACTION_BITS) - 1));
    let significand = fraction | u64::from(field != 0) << FRACTION_BITS;
    let exact = FRACTION_BITS.saturating_sub(fraction.trailing_zeros()).div_ceil(4) as usize;
    let (shown, wanted) = (precision.unwrap_or(exact).min(FRACTION_BITS as usize / 4), precision.unwrap_or(exact));
    let dropped = FRACTION_BITS as usize - 4 * shown;
    let half = if dropped == 0 { 0 } else { (1 << (dropped - 1)) - 1 + (significand >> dropped & 1) };
    let mut digits = format!("{:01$x}", (significand + half) >> dropped, shown + 1);
    digits.extend(iter::repeat_n('0', wanted - shown));
    if wanted > 0 {
        digits.insert(1, '.');
    }
    (digits, format!("p{:+}", if size == 0.0 { 0 } else { field.max(1) - (f64::MAX_EXP - 1) }))
}
