//! Hands out ranges of registers, and flags, to code that is written by hand.

use core::ops::Range;

use gen_isa::{Flag, Target};

const REGISTERS: usize = Target::MAX_REGISTERS as usize;
const FLAGS: usize = Target::MAX_FLAGS as usize;

/// What has become of one register or flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slot {
    /// It is not the allocator's to give.
    Foreign,
    Free,
    /// It starts a range that has been given out.
    First,
    /// It goes on with such a range.
    Later,
}

/// Takes the lowest `count` free slots that start at a multiple of `align`.
fn take(slots: &mut [Slot], count: usize, align: usize) -> Option<usize> {
    let is_free = |range: &[Slot]| range.iter().all(|&slot| slot == Slot::Free);
    let first = (0..=slots.len().checked_sub(count)?).step_by(align).find(|&at| is_free(&slots[at..at + count]))?;
    let (head, tail) = slots[first..first + count].split_first_mut()?;
    *head = Slot::First;
    tail.fill(Slot::Later);
    Some(first)
}

fn give_back(slots: &mut [Slot], first: usize) -> bool {
    let Some([head @ Slot::First, tail @ ..]) = slots.get_mut(first..) else { return false };
    *head = Slot::Free;
    tail.iter_mut().take_while(|slot| **slot == Slot::Later).for_each(|slot| *slot = Slot::Free);
    true
}

/// A first-fit allocator of consecutive general registers, and of flags. An `Encoder` has one.
///
/// ```
/// use gen_encode::Allocator;
/// use gen_isa::{Flag, Target};
///
/// let mut allocator = Allocator::new(Target::SKL, 4..10);
/// assert_eq!([4, 4, 2].map(|count| allocator.registers(count)), [Some(4), None, Some(8)]);
/// assert!(allocator.free(4) && !allocator.free(4));
/// assert_eq!([16, 32, 32].map(|lanes| allocator.flag(lanes)), [Some(Flag::F0_0), Some(Flag::F1_0), None]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocator {
    registers: [Slot; REGISTERS],
    flags: [Slot; FLAGS],
}

impl Allocator {
    /// One that has nothing to give.
    pub const EMPTY: Self = Self { registers: [Slot::Foreign; REGISTERS], flags: [Slot::Foreign; FLAGS] };

    /// One that gives those of `registers` that the target has, and all of its flags.
    pub fn new(target: Target, registers: Range<u32>) -> Self {
        let (mut allocator, end) = (Self::EMPTY, registers.end.min(target.register_count()));
        allocator.registers[registers.start.min(end) as usize..end as usize].fill(Slot::Free);
        allocator.flags[..target.flag_count() as usize].fill(Slot::Free);
        allocator
    }

    /// The first of `count` consecutive registers, if so many are free.
    pub fn registers(&mut self, count: u32) -> Option<u16> {
        take(&mut self.registers, count as usize, 1).map(|first| first as u16)
    }

    /// A flag with a bit for each of `lanes` lanes, if one is free. More than 16 take both halves of a flag register.
    pub fn flag(&mut self, lanes: u8) -> Option<Flag> {
        let halves = 1 + usize::from(lanes > 16);
        take(&mut self.flags, halves, halves).map(|index| Flag::from_index(index as u8))
    }

    /// Takes back the range that starts with this register. Returns whether there was one.
    #[must_use]
    pub fn free(&mut self, first: u16) -> bool {
        give_back(&mut self.registers, first.into())
    }

    /// Takes back a flag. Returns whether it had been given out.
    #[must_use]
    pub fn free_flag(&mut self, flag: Flag) -> bool {
        give_back(&mut self.flags, flag.index().into())
    }
}
