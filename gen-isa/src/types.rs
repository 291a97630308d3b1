//! The types of operands.

use core::fmt;

/// The type of an operand's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Type {
    /// Unsigned byte. There are no byte immediates.
    UB,
    /// Signed byte.
    B,
    /// Unsigned 16-bit word.
    UW,
    /// Signed 16-bit word.
    W,
    /// Unsigned 32-bit dword.
    UD,
    /// Signed 32-bit dword.
    D,
    /// Unsigned 64-bit qword.
    UQ,
    /// Signed 64-bit qword.
    Q,
    /// Half-precision float.
    HF,
    /// Single-precision float.
    F,
    /// Double-precision float.
    DF,
    /// Gen11's accumulator at its native precision.
    NF,
    /// An immediate of eight unsigned 4-bit integers, read as words.
    UV,
    /// An immediate of eight signed 4-bit integers, read as words.
    V,
    /// An immediate of four 8-bit floats, read as singles.
    VF,
    /// Bfloat: the high 16 bits of a single.
    BF,
    /// For `dpas`: a single of which 10 bits of the fraction count.
    TF32,
    /// For `dpas`: unsigned 4-bit integers, packed in bytes.
    U4,
    /// For `dpas`: signed 4-bit integers, packed in bytes.
    S4,
    /// For `dpas`: unsigned 2-bit integers, packed in bytes.
    U2,
    /// For `dpas`: signed 2-bit integers, packed in bytes.
    S2,
}

impl Type {
    /// Every type.
    pub const ALL: &'static [Self] = {
        use Type::*;
        &[UB, B, UW, W, UD, D, UQ, Q, HF, F, DF, NF, UV, V, VF, BF, TF32, U4, S4, U2, S2]
    };

    /// The base-2 logarithm of [`Type::bytes`].
    #[inline]
    pub const fn log2_bytes(self) -> u32 {
        const LOGARITHMS: &[u8] = &[0, 0, 1, 1, 2, 2, 3, 3, 1, 2, 3, 3, 1, 1, 2, 1, 2, 0, 0, 0, 0];
        LOGARITHMS[self as usize] as u32
    }

    /// The size of an element. For a packed vector, that is its size once unpacked.
    #[inline]
    pub const fn bytes(self) -> u32 {
        1 << self.log2_bytes()
    }

    /// The bits of an element, which are fewer than a byte's in some matrices.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::U4 | Self::S4 => 4,
            Self::U2 | Self::S2 => 2,
            _ => 8 * self.bytes(),
        }
    }

    /// Whether only the factors of `dpas` have this type.
    #[inline]
    pub const fn is_matrix_element(self) -> bool {
        matches!(self, Self::TF32 | Self::U4 | Self::S4 | Self::U2 | Self::S2)
    }

    /// Whether the elements are floats.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::HF | Self::F | Self::DF | Self::NF | Self::VF | Self::BF | Self::TF32)
    }

    /// Whether the elements are integers.
    #[inline]
    pub const fn is_integer(self) -> bool {
        !self.is_float()
    }

    /// Whether the elements are signed integers.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V | Self::S4 | Self::S2)
    }

    /// Whether this is a vector packed into an immediate.
    #[inline]
    pub const fn is_packed_vector(self) -> bool {
        matches!(self, Self::UV | Self::V | Self::VF)
    }

    /// The integer type of a size (1, 2, 4 or 8 bytes) and signedness.
    #[inline]
    pub const fn integer(bytes: u32, signed: bool) -> Option<Self> {
        Some(match (bytes, signed) {
            (1, false) => Self::UB,
            (1, true) => Self::B,
            (2, false) => Self::UW,
            (2, true) => Self::W,
            (4, false) => Self::UD,
            (4, true) => Self::D,
            (8, false) => Self::UQ,
            (8, true) => Self::Q,
            _ => return None,
        })
    }

    /// The name in assembly, such as `ud`.
    #[inline]
    pub const fn name(self) -> &'static str {
        const NAMES: &[&str] = &[
            "ub", "b", "uw", "w", "ud", "d", "uq", "q", "hf", "f", "df", "nf", "uv", "v", "vf", "bf", "tf32", "u4",
            "s4", "u2", "s2",
        ];
        NAMES[self as usize]
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
