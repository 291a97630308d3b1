//! The codes of scoreboard annotations.
//!
//! Source: IGA's `iga_types_swsb.cpp`.

use gen_isa::Pipe::{Float, Integer, Long, Math, Scalar};
use gen_isa::Pipes::{self, All, Implied, One};
use gen_isa::{Format, Opcode, Swsb, Target, Token};

use super::layout::{LAYOUTS, index_of};

/// The kinds of instruction that differ in what a distance and a token together can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Send,
    Matrix,
    /// `math`, where it takes a token.
    Math,
    InOrder,
}

impl Class {
    #[inline]
    pub(crate) fn of(target: Target, opcode: Opcode) -> Self {
        match opcode.format() {
            Format::Send => Self::Send,
            Format::Matrix => Self::Matrix,
            _ if opcode == Opcode::Math && !target.has_in_order_math() => Self::Math,
            _ => Self::InOrder,
        }
    }
}

const SET: Token = Token::Set(0);
const SRC: Token = Token::Src(0);
const DST: Token = Token::Dst(0);

/// A generation's codes. A distance or a token's number is added to each.
#[derive(Debug)]
pub(crate) struct Annotations {
    token_bits: u32,
    distances: &'static [(Pipes, u32)],
    tokens: [(Token, u32); 3],
    /// The pairs that there is room for. Their distance lies above the token's number.
    pairs: &'static [(Class, Pipes, Token, u32)],
    /// Whether any instruction can take a token, as doubles do on Meteor Lake.
    any_sets: bool,
    /// Whether a send waits for nothing unless it takes a token, even at the end of the thread.
    pub sends_set: bool,
}

pub(super) const GEN12: Annotations = Annotations {
    token_bits: 4,
    distances: &[(Implied, 0)],
    tokens: [(SET, 0x40), (SRC, 0x30), (DST, 0x20)],
    pairs: &[
        (Class::InOrder, Implied, DST, 0x80),
        (Class::Send, Implied, SET, 0x80),
        (Class::Math, Implied, SET, 0x80),
    ],
    any_sets: false,
    sends_set: false,
};

pub(super) const XE_HPG: Annotations = Annotations {
    distances: &[(Implied, 0), (All, 0x08), (One(Float), 0x10), (One(Integer), 0x18), (One(Long), 0x50)],
    pairs: &[
        (Class::InOrder, Implied, DST, 0x80),
        (Class::Send, All, SET, 0x80),
        (Class::Math, Implied, SET, 0x80),
        (Class::Matrix, Implied, SET, 0x80),
    ],
    any_sets: true,
    ..GEN12
};

pub(super) const XE3: Annotations = Annotations {
    token_bits: 5,
    distances: &[
        (Implied, 0),
        (All, 0x08),
        (One(Float), 0x10),
        (One(Integer), 0x18),
        (One(Long), 0x20),
        (One(Math), 0x28),
        (One(Scalar), 0x30),
    ],
    tokens: [(SET, 0xc0), (SRC, 0xa0), (DST, 0x80)],
    pairs: &[
        (Class::InOrder, Implied, DST, 0x100),
        (Class::InOrder, Implied, SRC, 0x200),
        (Class::InOrder, All, DST, 0x300),
        (Class::Send, All, SET, 0x100),
        (Class::Send, One(Float), SET, 0x200),
        (Class::Send, One(Integer), SET, 0x300),
        (Class::Matrix, Implied, SET, 0x100),
        (Class::Matrix, Implied, SRC, 0x200),
        (Class::Matrix, Implied, DST, 0x300),
    ],
    any_sets: false,
    sends_set: true,
};

/// It lacks the scalar pipe.
pub(super) const XE2: Annotations = Annotations { distances: XE3.distances.split_at(6).0, ..XE3 };

#[inline(always)]
fn numbered(token: Token, id: u8) -> Token {
    match token {
        Token::Set(_) => Token::Set(id),
        Token::Src(_) => Token::Src(id),
        Token::Dst(_) => Token::Dst(id),
    }
}

impl Annotations {
    /// Those of a target with a software scoreboard.
    #[inline]
    pub(crate) fn of(target: Target) -> &'static Self {
        static TABLES: [&Annotations; LAYOUTS.len()] = {
            let (mut tables, mut at) = ([&GEN12; LAYOUTS.len()], 0);
            while at < tables.len() {
                if let Some(table) = LAYOUTS[at].annotations {
                    tables[at] = table;
                }
                at += 1;
            }
            tables
        };
        TABLES[index_of(target)]
    }

    /// Whether this kind of instruction may do that with a token.
    #[inline(always)]
    fn allows(&self, class: Class, swsb: Swsb) -> bool {
        match swsb.token {
            Some(Token::Set(_)) => class != Class::InOrder || self.any_sets,
            _ => !(self.sends_set && class == Class::Send) || swsb == Swsb::NONE,
        }
    }

    #[inline(always)]
    pub(crate) fn code(&self, class: Class, swsb @ Swsb { distance, pipes, token, .. }: Swsb) -> Option<u32> {
        let distance = (distance <= Swsb::MAX_DISTANCE && self.allows(class, swsb)).then_some(u32::from(distance))?;
        let Some(token) = token else {
            return self.distances.iter().find(|row| row.0 == pipes).map(|row| row.1 | distance);
        };
        let (kind, id) = (numbered(token, 0), u32::from(token.id()));
        let code = match distance {
            0 => self.tokens.iter().find(|row| row.0 == kind)?.1,
            _ => self.pairs.iter().find(|row| (row.0, row.1, row.2) == (class, pipes, kind))?.3,
        };
        (id >> self.token_bits == 0).then_some(code | distance << self.token_bits | id)
    }

    #[inline(always)]
    pub(super) fn annotation(&self, class: Class, code: u32) -> Option<Swsb> {
        self.meaning(class, code).filter(|&swsb| self.allows(class, swsb))
    }

    #[inline(always)]
    fn meaning(&self, class: Class, code: u32) -> Option<Swsb> {
        if let Some(row) = self.distances.iter().find(|row| row.1 == code & !7) {
            return Some(Swsb::new(code as u8 & 7, None).in_pipes(row.0));
        }
        let (id, rest) = (code & ((1 << self.token_bits) - 1), code >> self.token_bits);
        if let Some(&(kind, _)) = self.tokens.iter().find(|row| row.1 == code - id) {
            return Some(Swsb::new(0, Some(numbered(kind, id as u8))));
        }
        let row = self.pairs.iter().find(|row| row.0 == class && row.3 >> self.token_bits == rest & !7)?;
        Some(Swsb::new(rest as u8 & 7, Some(numbered(row.2, id as u8))).in_pipes(row.1))
    }

    /// Gives an encoded in-order instruction another annotation, which starts at the second byte of both forms.
    pub(crate) fn replace(&self, encoded: &mut [u8], swsb: Swsb) {
        if let (Some(code), [_, low, high, ..]) = (self.code(Class::InOrder, swsb), encoded) {
            let high_bits = if self.token_bits > 4 { 3 } else { 0 };
            (*low, *high) = (code as u8, *high & !high_bits | (code >> 8) as u8);
        }
    }
}
