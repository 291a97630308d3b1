//! The software scoreboard's annotation of an instruction.

/// What an instruction does with one of the [tokens](crate::Target::token_count) that track sends and `math`.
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
        Self { distance, token }
    }
}
