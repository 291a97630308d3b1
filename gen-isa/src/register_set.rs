//! Sets of registers.

use core::array;
use core::ops::{BitAnd, BitOr, BitOrAssign};

use crate::Target;

/// The words that hold a bit for each general register.
const WORDS: usize = Target::MAX_REGISTERS.div_ceil(u64::BITS) as usize;
const GENERAL_BITS: usize = WORDS * u64::BITS as usize;
const FLAG_BYTES: u32 = 2 * Target::MAX_FLAGS;

/// A set of whole general registers and of architecture state. It has room for those of any target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet {
    general: [u64; WORDS],
    /// A bit for each byte of the flags, then the sets below.
    other: u64,
}

impl RegisterSet {
    /// How many members there can be: [`RegisterSet::members`] gives numbers below this.
    pub const CAPACITY: usize = GENERAL_BITS + Self::CONTROL.other.ilog2() as usize + 1;
    /// Nothing.
    pub const EMPTY: Self = Self::other(0);
    /// Every general register.
    pub const GENERAL: Self = Self { general: [u64::MAX; WORDS], other: 0 };
    /// Every flag.
    pub const FLAGS: Self = Self::other((1 << FLAG_BYTES) - 1);
    /// The accumulators, those of macros included.
    pub const ACCUMULATORS: Self = Self::other(1 << FLAG_BYTES);
    /// `a0`.
    pub const ADDRESS: Self = Self::other(2 << FLAG_BYTES);
    /// Every other architecture register: modes, masks, notifications and the instruction pointer.
    pub const CONTROL: Self = Self::other(4 << FLAG_BYTES);

    const fn other(other: u64) -> Self {
        Self { general: [0; WORDS], other }
    }

    /// `count` general registers from `first`, as far as there is room for them.
    #[inline]
    pub fn general(first: u32, count: u32) -> Self {
        Self::between(first, first.saturating_add(count))
    }

    /// The general registers from `first` up to, but without, `end`.
    #[inline]
    pub(crate) fn between(first: u32, end: u32) -> Self {
        /// The registers below each number.
        static BELOW: [[u64; WORDS]; GENERAL_BITS + 1] = {
            let (mut table, mut register) = ([[0; WORDS]; GENERAL_BITS + 1], 0);
            while register < GENERAL_BITS {
                table[register + 1] = table[register];
                table[register + 1][register / 64] |= 1 << (register % 64);
                register += 1;
            }
            table
        };
        let below = |number: u32| &BELOW[number.min(GENERAL_BITS as u32) as usize];
        let (low, high) = (below(first), below(end));
        Self { general: array::from_fn(|word| low[word] ^ high[word]), other: 0 }
    }

    /// The flag bytes that hold `count` bits from bit `first`.
    #[inline]
    pub(crate) fn flag_bits(first: u32, count: u32) -> Self {
        let byte = |bit: u32| (bit / 8).min(FLAG_BYTES - 1);
        Self::other((2 << byte(first + count.max(1) - 1)) - (1 << byte(first)))
    }

    /// The set of the one member that [`RegisterSet::members`] gives this number, if there is one.
    #[inline]
    pub fn member(number: usize) -> Self {
        match number {
            ..GENERAL_BITS => Self::general(number as u32, 1),
            GENERAL_BITS..Self::CAPACITY => Self::other(1 << (number - GENERAL_BITS)),
            _ => Self::EMPTY,
        }
    }

    /// Whether it has no member.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.general.iter().fold(self.other, |any, word| any | word) == 0
    }

    /// Whether the sets share a member.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// The members that `other` lacks.
    #[inline]
    #[must_use]
    pub fn without(self, other: Self) -> Self {
        let general = array::from_fn(|word| self.general[word] & !other.general[word]);
        Self { general, other: self.other & !other.other }
    }

    /// The members as small numbers: a general register's own, and numbers past those for the rest.
    #[inline]
    pub fn members(mut self) -> impl Iterator<Item = usize> {
        let mut base = 0;
        core::iter::from_fn(move || {
            while self.general[0] == 0 {
                if self.is_empty() {
                    return None;
                }
                (self, base) = (self.without_first_word(), base + 64);
            }
            let member = base + self.general[0].trailing_zeros() as usize;
            self.general[0] &= self.general[0] - 1;
            Some(member)
        })
    }

    /// With each word moved down by one.
    #[inline]
    fn without_first_word(self) -> Self {
        Self { general: array::from_fn(|word| self.general.get(word + 1).copied().unwrap_or(self.other)), other: 0 }
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        let general = array::from_fn(|word| self.general[word] | other.general[word]);
        Self { general, other: self.other | other.other }
    }
}

impl BitOrAssign for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        let general = array::from_fn(|word| self.general[word] & other.general[word]);
        Self { general, other: self.other & other.other }
    }
}
