//! What the allocator tells the client.

use alloc::vec::Vec;

use bitvec::vec::BitVec;

use crate::Reg;

/// Where every operand is, and what the client must add to the code and drop from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    /// Where each instruction's addresses start, and then where the last one's end.
    pub(crate) starts: Vec<u32>,
    pub(crate) addresses: Vec<u32>,
    pub(crate) dropped: BitVec,
    pub(crate) edits: Vec<Edit>,
    pub(crate) spill_bytes: u32,
    pub(crate) pressure: u32,
}

/// What a function asks of a register file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demand {
    /// The most registers that are live at once.
    pub registers: u32,
    /// An estimate of the spills and fills that make it fit: for each, in order, the instruction that it is for.
    pub transfers: Vec<usize>,
}

/// Something that the client must insert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// The instruction before which it goes.
    pub before: usize,
    /// What it does.
    pub kind: EditKind,
}

/// What an [`Edit`] does. Addresses and slots count bytes. All but `Copy` act on whole registers and in all lanes,
/// whichever are active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditKind {
    /// Writes registers to the spill area.
    Spill {
        /// Where they start in the file.
        address: u32,
        /// Where they start in the spill area.
        slot: u32,
        /// Their size.
        bytes: u32,
    },
    /// Reads registers back from the spill area.
    Fill {
        /// Where they start in the file.
        address: u32,
        /// Where they start in the spill area.
        slot: u32,
        /// Their size.
        bytes: u32,
    },
    /// Moves registers out of another value's way. The two places do not overlap.
    Move {
        /// The old place.
        from: u32,
        /// The new place.
        to: u32,
        /// Their size.
        bytes: u32,
    },
    /// Runs a [rematerialisable](crate::Function::is_rematerialisable) instruction again.
    Rematerialise {
        /// The instruction.
        inst: usize,
        /// Where its result goes this time.
        address: u32,
    },
    /// Brings a block's parameter its value. If the parameter has [lanes](crate::Shape::lanes), only the active ones
    /// may change.
    Copy {
        /// The parameter, which gives the shape.
        param: Reg,
        /// Where the value is.
        from: u32,
        /// Where it goes.
        to: u32,
    },
}

impl Allocation {
    /// For each operand of an instruction, the byte of the file at which its first part lies.
    #[inline]
    pub fn addresses(&self, inst: usize) -> &[u32] {
        match self.starts.get(inst..inst.saturating_add(2)) {
            Some(&[start, end]) => &self.addresses[start as usize..end as usize],
            _ => &[],
        }
    }

    /// Whether the client must drop an instruction, whose addresses then mean nothing. It is a copy whose two sides
    /// share a place, or its result is rematerialised wherever it is read.
    #[inline]
    pub fn is_dropped(&self, inst: usize) -> bool {
        self.dropped.get(inst).is_some_and(|dropped| *dropped)
    }

    /// What to insert, in order.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// The size of the spill area.
    pub fn spill_bytes(&self) -> u32 {
        self.spill_bytes
    }

    /// The most registers that were wanted at once, before any spilling.
    pub fn pressure(&self) -> u32 {
        self.pressure
    }
}
