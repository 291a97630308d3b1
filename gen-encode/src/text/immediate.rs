//! Immediates in text.

use core::fmt::Write;

use gen_isa::{Operand, Type};
use half::f16;

use super::cursor::{Cursor, Parsed};
use super::line::{Line, push_decimal, push_hex};

/// The bits of the exponent and of the fraction.
fn float_format(ty: Type) -> Option<(u32, u32)> {
    match ty {
        Type::HF => Some((5, 10)),
        Type::F => Some((8, 23)),
        Type::DF => Some((11, 52)),
        _ => None,
    }
}

/// The bits of a decimal. Like IGA, this goes by way of a double, and to a half by way of a single.
fn float_bits(value: f64, ty: Type) -> u64 {
    match ty {
        Type::HF => f16::from_f32(value as f32).to_bits().into(),
        Type::F => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Appends an immediate's value: signed integers and short floats in decimal, the rest as bits.
pub(super) fn push_value(out: &mut Line, bits: u64, ty: Type) {
    match ty {
        Type::B | Type::W | Type::D | Type::Q => {
            let unused = 64 - 8 * ty.bytes();
            push_decimal(out, (bits << unused) as i64 >> unused);
        }
        Type::HF | Type::F | Type::DF if push_short_float(out, bits, ty) => {}
        _ => push_hex(out, bits, 1),
    }
}

/// Appends the float if a few plain digits give exactly its bits.
fn push_short_float(out: &mut Line, bits: u64, ty: Type) -> bool {
    let start = out.len();
    // Writing to a line cannot fail.
    let _ = match ty {
        Type::HF => write!(out, "{:?}", f16::from_bits(bits as u16).to_f32()),
        Type::F => write!(out, "{:?}", f32::from_bits(bits as u32)),
        _ => write!(out, "{:?}", f64::from_bits(bits)),
    };
    let text = out.as_str().get(start..).unwrap_or_default();
    let is_plain = text.len() <= 9 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    let is_exact = is_plain && text.parse().is_ok_and(|value| float_bits(value, ty) == bits);
    if !is_exact {
        out.truncate(start);
    }
    is_exact
}

/// A literal before its type is known.
enum Literal {
    Decimal(u64),
    Bits(u64),
    Float(f64),
    Infinity,
    Nan { quiet: bool, payload: u64 },
}

impl Cursor<'_> {
    /// Whether an immediate starts here, its sign aside.
    #[inline(always)]
    pub(super) fn at_literal(&self) -> bool {
        self.peek().is_ascii_digit() || ["inf", "qnan", "snan", "nan"].iter().any(|word| self.looking_at(word))
    }

    /// Reads a literal and its type. `start` is where its sign was.
    #[inline(never)]
    pub(super) fn immediate(&mut self, start: usize, negative: bool, usual: Option<Type>) -> Parsed<Operand> {
        let literal = self.literal()?;
        let ty = self.type_or(usual)?;
        let bits = match float_format(ty) {
            Some(format) => {
                float_literal(literal, ty, format).map(|bits| bits ^ u64::from(negative) << (8 * ty.bytes() - 1))
            }
            None => integer_literal(literal, ty, negative),
        };
        bits.map(|bits| Operand::imm(bits, ty)).ok_or_else(|| self.error_from(start, "the value does not fit its type"))
    }

    fn literal(&mut self) -> Parsed<Literal> {
        if self.eat_word("inf") {
            return Ok(Literal::Infinity);
        }
        if !self.peek().is_ascii_digit() {
            let quiet = !self.looking_at("snan");
            self.word();
            let payload = if self.eat(b'(') { (self.integer()?, self.expect(b')')?).0 } else { 0 };
            return Ok(Literal::Nan { quiet, payload });
        }
        if self.at_radix_prefix() {
            return self.integer().map(Literal::Bits);
        }
        let start = self.position();
        let text = self.float_text();
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            return text.parse().map(Literal::Decimal).map_err(|_| self.error_from(start, "the number is too large"));
        }
        text.parse().map(Literal::Float).map_err(|_| self.error_from(start, "malformed number"))
    }
}

fn float_literal(literal: Literal, ty: Type, (exponent, fraction): (u32, u32)) -> Option<u64> {
    let (infinity, quiet_bit) = (((1 << exponent) - 1) << fraction, 1 << (fraction - 1));
    let finite = |value: f64| Some(float_bits(value, ty)).filter(|&bits| bits != infinity);
    match literal {
        Literal::Bits(bits) => Some(bits).filter(|bits| bits >> (exponent + fraction) <= 1),
        Literal::Decimal(value) => finite(value as f64),
        Literal::Float(value) => finite(value),
        Literal::Infinity => Some(infinity),
        Literal::Nan { quiet: true, payload } => (payload < quiet_bit).then_some(infinity | quiet_bit | payload),
        Literal::Nan { quiet: false, payload } => (1..quiet_bit).contains(&payload).then_some(infinity | payload),
    }
}

/// Any value of the type's size fits, signed or unsigned.
fn integer_literal(literal: Literal, ty: Type, negative: bool) -> Option<u64> {
    let (Literal::Decimal(value) | Literal::Bits(value)) = literal else { return None };
    let size = if ty.is_packed_vector() { 32 } else { 8 * ty.bytes() };
    match negative {
        true => (value <= 1 << (size - 1)).then(|| value.wrapping_neg()),
        false => (value >> (size - 1) <= 1).then_some(value),
    }
}
