//! How operations reach memory.

use core::num::NonZeroU16;

use crate::Effects;
use crate::lowered::Memory;

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Space {
    /// Seen by all work-items and the host.
    Global,
    /// Global memory that nothing writes during the launch.
    Constant,
    /// Shared by a group.
    Local,
    /// A work-item's own.
    Private,
    /// Global, local or private, as the pointer says.
    Generic,
    /// Memory that a [back end](crate::backend) has chosen. The address is an `i32`.
    Lowered(Memory),
}

impl Space {
    /// The memory of an access, once a back end has lowered pointers. Any access that still takes a pointer is then
    /// to [`Memory::A64`].
    #[inline]
    pub fn memory(self) -> Memory {
        if let Self::Lowered(memory) = self { memory } else { Memory::A64 { constant: self == Self::Constant } }
    }
}

impl From<Memory> for Space {
    /// An access through a pointer keeps an ordinary space.
    fn from(memory: Memory) -> Self {
        match memory {
            Memory::A64 { constant: true } => Self::Constant,
            Memory::A64 { constant: false } => Self::Global,
            _ => Self::Lowered(memory),
        }
    }
}

/// A set of objects, from [`class_of_object`](crate::backend::class_of_object). Accesses of two different classes
/// never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasClass(pub(crate) NonZeroU16);

/// How a load or a store reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub(crate) space: Space,
    pub(crate) align_log2: u8,
    pub(crate) volatile: bool,
    /// What was known of the pointer before it was lowered.
    pub(crate) class: Option<AliasClass>,
}

impl Access {
    /// An access whose address is a multiple of `align`.
    #[inline]
    pub const fn new(space: Space, align: u32) -> Self {
        let align_log2 = if align == 0 { 0 } else { align.trailing_zeros() as u8 };
        Self { space, align_log2, volatile: false, class: None }
    }

    /// A volatile access happens exactly as written: it is not removed, merged or moved past another.
    #[must_use]
    pub const fn with_volatile(self, volatile: bool) -> Self {
        Self { volatile, ..self }
    }

    /// The same access to another space.
    #[must_use]
    pub const fn with_space(self, space: Space) -> Self {
        Self { space, ..self }
    }

    /// The same access, known to lie in an object of `class`.
    #[must_use]
    pub const fn with_class(self, class: Option<AliasClass>) -> Self {
        Self { class, ..self }
    }

    /// The access `offset` bytes further on, with the alignment that is left.
    #[must_use]
    pub const fn at_offset(self, offset: u32) -> Self {
        Self { align_log2: (offset | self.align()).trailing_zeros() as u8, ..self }
    }

    /// The kind of memory.
    #[inline]
    pub const fn space(self) -> Space {
        self.space
    }

    /// The power of two that divides the address.
    #[inline]
    pub const fn align(self) -> u32 {
        1 << self.align_log2
    }

    /// See [`Access::with_volatile`].
    #[inline]
    pub const fn is_volatile(self) -> bool {
        self.volatile
    }

    #[inline]
    pub(crate) const fn effects(self) -> Effects {
        if self.volatile { Effects::VOLATILE } else { Effects::NONE }
    }
}

/// The memory that a fence or a barrier orders. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Fence {
    /// None.
    None,
    /// Local memory.
    Local,
    /// Global and local memory, as the work-group sees them.
    Group,
    /// Global and local memory, as all work-items see them.
    Global,
}

/// How an atomic operation makes the new value from the old one and its operand `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOp {
    /// Sum.
    Add,
    /// Difference.
    Sub,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Signed minimum.
    MinS,
    /// Unsigned minimum.
    MinU,
    /// Signed maximum.
    MaxS,
    /// Unsigned maximum.
    MaxU,
    /// `b`.
    Exchange,
    /// `b` if the old value equals a third operand `c`, else the old value.
    CompareExchange,
}
