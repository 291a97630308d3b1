//! Dense indices that stand in for pointers.

use core::fmt;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::ReservedValue;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// Its position among its kind, counted from 0: an index for side tables.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl EntityRef for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl ReservedValue for $name {
            #[inline]
            fn reserved_value() -> Self {
                Self(u32::MAX)
            }

            #[inline]
            fn is_reserved_value(&self) -> bool {
                self.0 == u32::MAX
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

ids! {
    /// An instruction of a function, and the value that it gives.
    Id "v";
    /// A basic block of a function.
    Block "b";
    /// A piece of a function's private memory.
    SlotId "slot";
    /// A function of a module.
    FunctionId "fn";
    /// A variable of a module.
    GlobalId "global";
}

impl Id {
    /// Fills the operand places that an instruction does not use.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// Its place in a table that starts with an entry for [`Id::NONE`]. With that, a pass can treat all three operand
    /// places alike, and need not branch on their number.
    #[inline(always)]
    pub(crate) fn padded_index(self) -> usize {
        self.0.wrapping_add(1) as usize
    }
}

impl Block {
    /// Where every function starts. Nothing branches to it.
    pub const ENTRY: Self = Self(0);
}
