//! The architecture registers.

/// An architecture register, by its number in the encoding: the kind in the high four bits, the index in the low.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arf(pub(crate) u8);

impl Arf {
    /// `null`: discards what is written.
    pub const NULL: Self = Self(0x00);
    /// `a0`: addresses for indirect operands, and computed descriptors.
    pub const A0: Self = Self(0x10);
    /// `acc0`.
    pub const ACC0: Self = Self(0x20);
    /// `acc1`.
    pub const ACC1: Self = Self(0x21);
    /// `f0`.
    pub const F0: Self = Self(0x30);
    /// `f1`.
    pub const F1: Self = Self(0x31);
    /// `ce`: the enabled lanes.
    pub const CE: Self = Self(0x40);
    /// `msg0`: message control.
    pub const MSG0: Self = Self(0x50);
    /// `sp`: the stack pointer.
    pub const SP: Self = Self(0x60);
    /// `s0`, which takes its number on Xe3: the registers of a gathered payload, a byte each.
    pub const S0: Self = Self::SP;
    /// `sr0`: the thread's state; sr0.2 is the dispatch mask.
    pub const SR0: Self = Self(0x70);
    /// `cr0`: rounding and denormal modes.
    pub const CR0: Self = Self(0x80);
    /// `n0`: notifications, which barriers raise.
    pub const N0: Self = Self(0x90);
    /// `ip`: the instruction pointer.
    pub const IP: Self = Self(0xa0);
    /// `tdr0`: thread dependencies.
    pub const TDR0: Self = Self(0xb0);
    /// `tm0`: the time stamp.
    pub const TM0: Self = Self(0xc0);
    /// `fc0`: flow control.
    pub const FC0: Self = Self(0xd0);
    /// `dbg0`: debugging.
    pub const DBG0: Self = Self(0xf0);

    /// The register with this number in the encoding.
    #[inline]
    pub const fn from_number(number: u8) -> Self {
        Self(number)
    }

    /// The number in the encoding.
    #[inline]
    pub const fn number(self) -> u8 {
        self.0
    }

    /// The first register of the same kind: `F0` for `F1`.
    #[inline]
    #[must_use]
    pub const fn kind(self) -> Self {
        Self(self.0 & 0xf0)
    }

    /// The index within the kind: 1 for `F1`.
    #[inline]
    pub const fn index(self) -> u8 {
        self.0 & 0x0f
    }
}
