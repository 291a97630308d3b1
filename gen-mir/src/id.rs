//! The names of a function's parts.

use cranelift_entity::entity_impl;

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

impl VReg {
    /// The register that was added `count` after this one.
    #[must_use]
    #[inline]
    pub const fn plus(self, count: u32) -> Self {
        Self(self.0 + count)
    }
}

/// A basic block. Blocks are laid out in the order of their numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    /// The block at which the thread starts.
    pub const ENTRY: Self = Self(0);

    /// The block after this one in the layout.
    #[must_use]
    pub const fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A place that the hardware's branches name.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "L");

/// An instruction. It keeps its id when it moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct InstId(u32);
entity_impl!(InstId, "inst");
