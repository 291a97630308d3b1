//! The relations that comparisons test.

/// A relation between integers: `S` reads them as signed, `U` as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub enum IntCond {
    Eq,
    Ne,
    LtS,
    LeS,
    GtS,
    GeS,
    LtU,
    LeU,
    GtU,
    GeU,
}

impl IntCond {
    /// The relation that holds where this one does not.
    #[must_use]
    pub const fn negated(self) -> Self {
        use IntCond::*;
        [Ne, Eq, GeS, GtS, LeS, LtS, GeU, GtU, LeU, LtU][self as usize]
    }

    /// The same relation with the operands exchanged.
    #[must_use]
    pub const fn swapped(self) -> Self {
        use IntCond::*;
        [Eq, Ne, GtS, GeS, LtS, LeS, GtU, GeU, LtU, LeU][self as usize]
    }

    /// The same order on unsigned numbers.
    #[must_use]
    pub const fn unsigned(self) -> Self {
        use IntCond::*;
        [Eq, Ne, LtU, LeU, GtU, GeU, LtU, LeU, GtU, GeU][self as usize]
    }

    /// Whether the operands are read as signed.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::LtS | Self::LeS | Self::GtS | Self::GeS)
    }
}

/// A relation between floats. With a NaN only `Ne` holds; [`Op::Not`](crate::Op::Not) gives the other unordered
/// relations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub enum FloatCond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl FloatCond {
    /// The same relation with the operands exchanged.
    #[must_use]
    pub const fn swapped(self) -> Self {
        use FloatCond::*;
        [Eq, Ne, Gt, Ge, Lt, Le][self as usize]
    }
}
