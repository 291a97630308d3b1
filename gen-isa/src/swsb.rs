//! The software scoreboard's annotation of an instruction, and the pipes that it counts in.
//!
//! Sources: IGC's `getInstructionPipeXe` and `SWSB_G4IR.cpp`, and Mesa's `brw_fs_scoreboard.cpp`.

use crate::{Arf, Format, Instruction, Opcode, Target, Type};

/// A pipe whose instructions complete in order. Where pipes are not [separate](Target::has_separate_pipes), all run in
/// [`Pipe::Integer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Pipe {
    /// `I`: integer results, and branches.
    Integer,
    /// `F`: results of singles, halves and bfloats.
    Float,
    /// `L`: results of doubles.
    Long,
    /// `M`: `math`, where that runs [in order](Target::has_in_order_math).
    Math,
    /// `S`: immediates that are moved to `s0`.
    Scalar,
}

impl Pipe {
    /// Every pipe.
    pub const ALL: [Self; 5] = [Self::Integer, Self::Float, Self::Long, Self::Math, Self::Scalar];

    /// An instruction is complete once this many more have entered its pipe.
    #[inline]
    pub const fn depth(self) -> usize {
        [10, 10, 14, 17, 1][self as usize]
    }

    #[inline]
    const fn of_type(ty: Type) -> Self {
        match ty {
            Type::DF => Self::Long,
            _ if ty.is_float() => Self::Float,
            _ => Self::Integer,
        }
    }
}

/// The pipes in which a distance counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pipes {
    /// `@n`: the [one that the sources suggest](Instruction::implied_pipe).
    Implied,
    /// `A@n`: each of them.
    All,
    /// Such as `F@n`.
    One(Pipe),
}

impl Pipes {
    /// What precedes the `@` in assembly.
    pub const fn prefix(self) -> &'static str {
        match self {
            Self::Implied => "",
            Self::All => "A",
            Self::One(pipe) => ["I", "F", "L", "M", "S"][pipe as usize],
        }
    }
}

/// What an instruction does with one of the [tokens](crate::Target::token_count) that track what runs
/// [out of order](Instruction::is_out_of_order).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    /// `$n`: waits until the token is free, then takes it.
    Set(u8),
    /// `$n.src`: waits until the token's instruction has read its sources.
    Src(u8),
    /// `$n.dst`: waits until the token's instruction is complete.
    Dst(u8),
}

impl Token {
    /// The token's number.
    #[inline]
    pub const fn id(self) -> u8 {
        let (Self::Set(id) | Self::Src(id) | Self::Dst(id)) = self;
        id
    }
}

/// What an instruction waits for on a target with a software scoreboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Swsb {
    /// `@n`: waits for the `n`th in-order instruction back, 1 to 7, and all before it; 0 for none.
    pub distance: u8,
    /// Where the distance counts.
    pub pipes: Pipes,
    /// The token that it takes or waits for.
    pub token: Option<Token>,
}

impl Swsb {
    /// No dependency.
    pub const NONE: Self = Self::new(0, None);
    /// The largest distance that can be stated.
    pub const MAX_DISTANCE: u8 = 7;

    /// A distance (0 for none) and a token.
    #[inline]
    pub const fn new(distance: u8, token: Option<Token>) -> Self {
        Self { distance, pipes: Pipes::Implied, token }
    }

    /// With its distance counted in `pipes`.
    #[inline]
    #[must_use]
    pub const fn in_pipes(self, pipes: Pipes) -> Self {
        Self { pipes: if self.distance == 0 { Pipes::Implied } else { pipes }, ..self }
    }

    /// With another token.
    #[inline]
    #[must_use]
    pub const fn with_token(self, token: Option<Token>) -> Self {
        Self { token, ..self }
    }
}

impl Instruction {
    /// Whether a software scoreboard tracks it by token rather than by distance.
    #[inline]
    pub fn is_out_of_order(&self, target: Target) -> bool {
        let has_double = || self.dst.ty() == Type::DF || self.sources().iter().any(|source| source.ty() == Type::DF);
        match self.opcode.format() {
            Format::Send | Format::Matrix => true,
            _ if self.opcode == Opcode::Math => !target.has_in_order_math(),
            _ => target.has_doubles_in_math_pipe() && self.opcode.is_alu() && has_double(),
        }
    }

    /// What it does with a token. Where doubles are out of order, Intel's assembler does not know it, and so calls the
    /// token that they take beside a distance `.dst`.
    #[inline]
    pub fn token_use(&self, target: Target) -> Option<Token> {
        match self.swsb.token {
            Some(Token::Dst(id)) if self.swsb.distance != 0 && self.opcode.is_alu() && self.is_out_of_order(target) => {
                Some(Token::Set(id))
            }
            token => token,
        }
    }

    /// The pipe whose distances count it, if any does.
    #[inline]
    pub fn pipe(&self, target: Target) -> Option<Pipe> {
        Some(match self.opcode {
            Opcode::Sync | Opcode::Nop | Opcode::Halt => return None,
            _ if self.is_out_of_order(target) => return None,
            _ if !target.has_separate_pipes() || self.opcode.is_branch() => Pipe::Integer,
            Opcode::Math => Pipe::Math,
            Opcode::Mov if self.dst.is_arf(Arf::S0) && self.src[0].is_imm() => Pipe::Scalar,
            _ => Pipe::of_type(self.dst.ty()),
        })
    }

    /// The pipe in which a bare `@n` counts: that of its sources' types. A send, for one, has none.
    #[inline]
    pub fn implied_pipe(&self, target: Target) -> Option<Pipe> {
        if !target.has_separate_pipes() {
            return Some(Pipe::Integer);
        }
        let pipe = Pipe::of_type(self.src[0].ty());
        let is_out_of_order = pipe == Pipe::Long && target.has_doubles_in_math_pipe();
        (self.opcode.is_alu() && !is_out_of_order).then_some(pipe)
    }

    /// Whether its distance counts in `pipe`.
    #[inline]
    pub fn awaits(&self, target: Target, pipe: Pipe) -> bool {
        match self.swsb.pipes {
            Pipes::Implied => self.implied_pipe(target) == Some(pipe),
            Pipes::All => true,
            Pipes::One(stated) => stated == pipe,
        }
    }
}
