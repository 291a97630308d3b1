//! Sets of registers.

use core::array;
use core::ops::{BitAnd, BitOr, BitOrAssign, Range};

use crate::Target;

/// The words that hold a bit for each general register.
const WORDS: usize = Target::MAX_REGISTERS.div_ceil(u64::BITS) as usize;
const GENERAL_BITS: usize = WORDS * u64::BITS as usize;
const FLAG_BYTES: u32 = 2 * Target::MAX_FLAGS;

/// Neighbouring [members](RegisterSet::members) of a [`RegisterSet`], all of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterRun {
    start: u16,
    end: u16,
}

impl RegisterRun {
    /// Every general register.
    pub const GENERAL: Self = Self { start: 0, end: GENERAL_BITS as u16 };
    /// Every byte of the flags.
    pub const FLAGS: Self = Self::GENERAL.next(FLAG_BYTES as u16);
    /// The accumulators, those of macros included.
    pub const ACCUMULATORS: Self = Self::FLAGS.next(1);
    /// `a0`.
    pub const ADDRESS: Self = Self::ACCUMULATORS.next(1);
    /// Every other architecture register: modes, masks, notifications and the instruction pointer.
    pub const CONTROL: Self = Self::ADDRESS.next(1);

    const fn next(self, members: u16) -> Self {
        Self { start: self.end, end: self.end + members }
    }

    /// The general registers from `first` up to, but without, `end`, as far as there is room for them.
    #[inline]
    pub(crate) fn general(first: u32, end: u32) -> Self {
        Self { start: first.min(GENERAL_BITS as u32) as u16, end: end.min(GENERAL_BITS as u32) as u16 }
    }

    /// The flag bytes that hold `count` bits from bit `first`.
    #[inline]
    pub(crate) fn flag_bits(first: u32, count: u32) -> Self {
        let byte = |bit: u32| Self::FLAGS.start + (bit / 8).min(FLAG_BYTES - 1) as u16;
        Self { start: byte(first), end: byte(first + count.max(1) - 1) + 1 }
    }

    /// Its members, by the numbers that [`RegisterSet::members`] gives them.
    #[inline]
    pub const fn members(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether all its members are among those of `other`.
    #[inline]
    pub const fn is_within(self, other: Self) -> bool {
        other.start <= self.start && self.end <= other.end
    }
}

/// A set of whole general registers and of architecture state. It has room for those of any target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet {
    general: [u64; WORDS],
    /// A bit for each byte of the flags, then one for each other [`RegisterRun`].
    other: u64,
}

impl RegisterSet {
    /// How many members there can be: [`RegisterSet::members`] gives numbers below this.
    pub const CAPACITY: usize = RegisterRun::CONTROL.end as usize;
    /// Nothing.
    pub const EMPTY: Self = Self { general: [0; WORDS], other: 0 };
    /// Every general register.
    pub const GENERAL: Self = Self::of(RegisterRun::GENERAL);
    /// Every flag.
    pub const FLAGS: Self = Self::of(RegisterRun::FLAGS);
    /// The accumulators, those of macros included.
    pub const ACCUMULATORS: Self = Self::of(RegisterRun::ACCUMULATORS);
    /// `a0`.
    pub const ADDRESS: Self = Self::of(RegisterRun::ADDRESS);
    /// Every other architecture register: modes, masks, notifications and the instruction pointer.
    pub const CONTROL: Self = Self::of(RegisterRun::CONTROL);

    /// The members of a run.
    #[inline(always)]
    pub const fn of(run: RegisterRun) -> Self {
        /// The members below each number.
        static BELOW: [RegisterSet; RegisterSet::CAPACITY + 1] = {
            let (mut table, mut member) = ([RegisterSet::EMPTY; RegisterSet::CAPACITY + 1], 0);
            while member < RegisterSet::CAPACITY {
                let mut set = table[member];
                *if member < GENERAL_BITS { &mut set.general[member / 64] } else { &mut set.other } |=
                    1 << (member % 64);
                member += 1;
                table[member] = set;
            }
            table
        };
        let (low, mut set, mut word) = (&BELOW[run.start as usize], BELOW[run.end as usize], 0);
        while word < WORDS {
            set.general[word] ^= low.general[word];
            word += 1;
        }
        set.other ^= low.other;
        set
    }

    /// `count` general registers from `first`, as far as there is room for them.
    #[inline]
    pub fn general(first: u32, count: u32) -> Self {
        Self::of(RegisterRun::general(first, first.saturating_add(count)))
    }

    /// The set of the one member that [`RegisterSet::members`] gives this number, if there is one.
    #[inline]
    pub fn member(number: usize) -> Self {
        if number < Self::CAPACITY {
            Self::of(RegisterRun { start: number as u16, end: number as u16 + 1 })
        } else {
            Self::EMPTY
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

    /// Visits its [`members`](RegisterSet::members), faster than they can be iterated.
    #[inline(always)]
    pub fn for_each_member(&self, mut visit: impl FnMut(usize)) {
        for index in 0..WORDS + 1 {
            let mut word = self.general.get(index).copied().unwrap_or(self.other);
            while word != 0 {
                visit(64 * index + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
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
