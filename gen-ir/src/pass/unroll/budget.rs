//! The limits on how far loops are copied.

/// What unrolling a loop would gain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Motive {
    /// Only its counter and its branch go.
    Overhead,
    /// The loads of its copies merge.
    Merging,
    /// It holds loops that index private memory, or whose trip counts follow its counter as in a triangular nest. The
    /// whole nest may become straight code.
    Nest,
    /// Indices into private memory become constants, so that an array may become values.
    PrivateIndex,
    /// The source asks for it.
    Hint,
}

impl Motive {
    /// The most trips that the loop may have, and the most instructions that it may become.
    pub(crate) fn limits(self) -> (usize, usize) {
        match self {
            Self::Overhead => (64, 400),
            Self::Merging => (4, 640),
            Self::Nest => (64, 4000),
            Self::PrivateIndex => (64, 8000),
            Self::Hint => (1024, 16_000),
        }
    }
}

/// The instructions that unrolling and unswitching may still add to a function. There are two accounts, so that loops which gain little
/// cannot use up what the others need.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    optional: usize,
    needed: usize,
}

impl Budget {
    pub(crate) const FULL: Self = Self { optional: 16_000, needed: 32_000 };

    pub(crate) fn account(&mut self, motive: Motive) -> &mut usize {
        match motive {
            Motive::Overhead | Motive::Merging | Motive::Nest => &mut self.optional,
            Motive::PrivateIndex | Motive::Hint => &mut self.needed,
        }
    }

    /// Pays for `cost` instructions, unless too few are left.
    pub(crate) fn spend(&mut self, motive: Motive, cost: usize) -> bool {
        let account = self.account(motive);
        account.checked_sub(cost).map(|rest| *account = rest).is_some()
    }
}
