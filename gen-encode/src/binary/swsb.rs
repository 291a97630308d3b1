//! The codes of scoreboard annotations.
//!
//! Source: IGA's `iga_types_swsb.cpp`.

use gen_isa::Pipe::{Float, Integer, Long, Math, Scalar};
use gen_isa::Pipes::{self, All, Implied, One};
use gen_isa::{Format, Opcode, Pipe, Swsb, Target, Token};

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
    /// [`Annotations::base`] of everything, by class, by use of a token, by pipes, and without or with a distance.
    bases: [[[[u16; 2]; PIPES]; USES]; CLASSES.len()],
}

const NO_CODE: u16 = u16::MAX;
const CLASSES: [Class; 4] = [Class::Send, Class::Matrix, Class::Math, Class::InOrder];
const USES: usize = 4;
const PIPES: usize = Pipe::ALL.len() + 2;

#[inline(always)]
const fn use_index(token: Option<Token>) -> usize {
    match token {
        Some(Token::Set(_)) => 0,
        Some(Token::Src(_)) => 1,
        Some(Token::Dst(_)) => 2,
        None => 3,
    }
}

#[inline(always)]
const fn pipes_index(pipes: Pipes) -> usize {
    match pipes {
        One(pipe) => pipe as usize,
        Implied => Pipe::ALL.len(),
        All => Pipe::ALL.len() + 1,
    }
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
    bases: [[[[NO_CODE; 2]; PIPES]; USES]; CLASSES.len()],
}
.tabulated();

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
}
.tabulated();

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
    ..GEN12
}
.tabulated();

/// It lacks the scalar pipe.
pub(super) const XE2: Annotations = Annotations { distances: XE3.distances.split_at(6).0, ..XE3 }.tabulated();

#[inline(always)]
const fn numbered(token: Token, id: u8) -> Token {
    match token {
        Token::Set(_) => Token::Set(id),
        Token::Src(_) => Token::Src(id),
        Token::Dst(_) => Token::Dst(id),
    }
}

/// The first of `$rows` that passes `$test`, in a constant.
macro_rules! find {
    ($row:ident in $rows:expr, $test:expr) => {{
        let mut rest: &[_] = &$rows;
        loop {
            match rest {
                [] => break None,
                [$row, ..] if $test => break Some(*$row),
                [_, later @ ..] => rest = later,
            }
        }
    }};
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

    /// With `bases` worked out from the other fields.
    const fn tabulated(mut self) -> Self {
        let mut at = 0;
        while at < CLASSES.len() * USES * PIPES * 2 {
            let (class, usage, pipes) = (CLASSES[at / 2 / PIPES / USES], at / 2 / PIPES % USES, at / 2 % PIPES);
            self.bases[class as usize][usage][pipes][at % 2] = self.base(class, usage, pipes, at % 2 == 1);
            at += 1;
        }
        self
    }

    /// The code to which the distance and the token's number are added, or [`NO_CODE`].
    const fn base(&self, class: Class, usage: usize, pipes: usize, has_distance: bool) -> u16 {
        let (has_token, sets) = (usage != use_index(None), usage == use_index(Some(SET)));
        let is_none = !has_token && !has_distance && pipes == pipes_index(Implied);
        let is_allowed = match class {
            Class::InOrder => !sets || self.any_sets,
            Class::Send => sets || is_none || !self.sends_set,
            _ => true,
        };
        let code = match (has_token, has_distance) {
            _ if !is_allowed => return NO_CODE,
            (false, _) if let Some(row) = find!(row in *self.distances, pipes_index(row.0) == pipes) => row.1,
            (true, false) if let Some(row) = find!(row in self.tokens, use_index(Some(row.0)) == usage) => row.1,
            (true, true) if let Some(row) = self.pair(class, usage, pipes) => row.3,
            _ => return NO_CODE,
        };
        code as u16
    }

    const fn pair(&self, class: Class, usage: usize, pipes: usize) -> Option<(Class, Pipes, Token, u32)> {
        find!(row in *self.pairs, {
            row.0 as u8 == class as u8 && pipes_index(row.1) == pipes && use_index(Some(row.2)) == usage
        })
    }

    #[inline(always)]
    pub(crate) const fn code(&self, class: Class, Swsb { distance, pipes, token, .. }: Swsb) -> Option<u32> {
        let base = self.bases[class as usize][use_index(token)][pipes_index(pipes)][(distance != 0) as usize];
        let (base, distance) = (base as u32, distance as u32);
        match token {
            _ if base == NO_CODE as u32 || distance > Swsb::MAX_DISTANCE as u32 => None,
            None => Some(base | distance),
            Some(token) if token.id() >> self.token_bits != 0 => None,
            Some(token) => Some(base | distance << self.token_bits | token.id() as u32),
        }
    }

    #[inline(always)]
    pub(super) const fn annotation(&self, class: Class, code: u32) -> Option<Swsb> {
        match self.meaning(class, code) {
            Some(swsb) if self.code(class, swsb).is_some() => Some(swsb),
            _ => None,
        }
    }

    #[inline(always)]
    const fn meaning(&self, class: Class, code: u32) -> Option<Swsb> {
        let (id, rest) = (code & ((1 << self.token_bits) - 1), code >> self.token_bits);
        if let Some((pipes, _)) = find!(row in *self.distances, row.1 == code & !7) {
            Some(Swsb::new(code as u8 & 7, None).in_pipes(pipes))
        } else if let Some((kind, _)) = find!(row in self.tokens, row.1 == code - id) {
            Some(Swsb::new(0, Some(numbered(kind, id as u8))))
        } else if let Some((_, pipes, kind, _)) =
            find!(row in *self.pairs, row.0 as u8 == class as u8 && row.3 >> self.token_bits == rest & !7)
        {
            Some(Swsb::new(rest as u8 & 7, Some(numbered(kind, id as u8))).in_pipes(pipes))
        } else {
            None
        }
    }

    /// The [code](Annotations::code) in its place, which starts at the second byte of both forms.
    #[inline(always)]
    pub(crate) fn placed(&self, class: Class, swsb: Swsb) -> Option<u32> {
        // Both arms do the same, but in the first the compiler knows which row of the table it is.
        let code = match swsb {
            Swsb { token: None, pipes: Implied, distance, .. } => self.code(class, Swsb::new(distance, None)),
            _ => self.code(class, swsb),
        };
        code.map(|code| code << u8::BITS)
    }

    /// Gives an encoded in-order instruction another annotation.
    pub(crate) fn replace(&self, encoded: &mut [u8], swsb: Swsb) {
        if let (Some(code), [_, low, high, ..]) = (self.code(Class::InOrder, swsb), encoded) {
            let high_bits = if self.token_bits > 4 { 3 } else { 0 };
            (*low, *high) = (code as u8, *high & !high_bits | (code >> 8) as u8);
        }
    }
}
