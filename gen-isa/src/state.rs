//! The execution state: which lanes an instruction runs on, and what it does with flags.

/// One of the [16-bit flags](crate::Target::flag_count) from f0.0 up. Lane `n` of the thread uses bit `n` counted from
/// the flag's first, so lanes 16 to 31 of f0.0 are the bits of f0.1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flag(u8);

impl Flag {
    /// f0.0.
    pub const F0_0: Self = Self(0);
    /// f0.1.
    pub const F0_1: Self = Self(1);
    /// f1.0.
    pub const F1_0: Self = Self(2);
    /// f1.1.
    pub const F1_1: Self = Self(3);

    /// The flag with this index: 0 for f0.0, 1 for f0.1, 2 for f1.0, and so on.
    #[inline]
    pub const fn from_index(index: u8) -> Self {
        Self(index)
    }

    /// 0 for f0.0, 1 for f0.1, 2 for f1.0, and so on.
    #[inline]
    pub const fn index(self) -> u8 {
        self.0
    }

    /// The number before the dot.
    #[inline]
    pub const fn register(self) -> u8 {
        self.0 >> 1
    }

    /// The number after the dot.
    #[inline]
    pub const fn half(self) -> u8 {
        self.0 & 1
    }
}

/// How a flag's bits enable lanes. The groups see the bits of disabled lanes too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Predicate {
    /// Not predicated.
    #[default]
    None,
    /// Each lane by its own bit.
    Normal,
    /// The lane's bit in either flag register.
    AnyV,
    /// The lane's bit in both flag registers.
    AllV,
    /// Any bit of the lane's group of 2.
    Any2H,
    /// All bits of the lane's group of 2.
    All2H,
    /// Any bit of the lane's group of 4.
    Any4H,
    /// All bits of the lane's group of 4.
    All4H,
    /// Any bit of the lane's group of 8.
    Any8H,
    /// All bits of the lane's group of 8.
    All8H,
    /// Any bit of the lane's group of 16.
    Any16H,
    /// All bits of the lane's group of 16.
    All16H,
    /// Any of 32 bits.
    Any32H,
    /// All of 32 bits.
    All32H,
    /// Align16: the bit of the group's x.
    X,
    /// Align16: the bit of the group's y.
    Y,
    /// Align16: the bit of the group's z.
    Z,
    /// Align16: the bit of the group's w.
    W,
    /// Any bit of the instruction's lanes, where there are no [groups](crate::Target::has_predicate_groups).
    Any,
    /// All bits of them.
    All,
}

impl Predicate {
    /// Every predicate.
    pub const ALL: &'static [Self] = {
        use Predicate::*;
        &[
            None, Normal, AnyV, AllV, Any2H, All2H, Any4H, All4H, Any8H, All8H, Any16H, All16H, Any32H, All32H, X, Y,
            Z, W, Any, All,
        ]
    };

    /// True where any bit of a group of `lanes` (1 to 32, rounded up to a power of two) is set.
    pub const fn any(lanes: u8) -> Self {
        match lanes {
            0 | 1 => Self::Normal,
            2 => Self::Any2H,
            3 | 4 => Self::Any4H,
            5..=8 => Self::Any8H,
            9..=16 => Self::Any16H,
            _ => Self::Any32H,
        }
    }

    /// True where all bits of a group of `lanes` (1 to 32, rounded up to a power of two) are set.
    pub const fn all(lanes: u8) -> Self {
        if lanes <= 1 { Self::Normal } else { Self::ALL[Self::any(lanes) as usize + 1] }
    }

    /// How many neighbouring bits decide each lane. For `Any` and `All`, that is the most that there can be.
    #[inline]
    pub const fn group(self) -> u8 {
        const GROUPS: &[u8] = &[1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 4, 4, 4, 4, 32, 32];
        GROUPS[self as usize]
    }

    /// The suffix in assembly, such as `any8h`; empty for `None` and `Normal`.
    pub const fn name(self) -> &'static str {
        const NAMES: &[&str] = &[
            "", "", "anyv", "allv", "any2h", "all2h", "any4h", "all4h", "any8h", "all8h", "any16h", "all16h", "any32h",
            "all32h", "x", "y", "z", "w", "any", "all",
        ];
        NAMES[self as usize]
    }
}

/// A condition modifier: `cmp` compares its sources, `sel` and `csel` choose by it, and the rest compare their result
/// with zero. All but `sel` and `csel` write the flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CondMod {
    /// Equal, or zero.
    Eq,
    /// Not equal, or not zero. True for NaN.
    Ne,
    /// Greater.
    Gt,
    /// Greater or equal.
    Ge,
    /// Less.
    Lt,
    /// Less or equal.
    Le,
    /// Overflow.
    Overflow,
    /// Unordered: a NaN.
    Unordered,
    /// The early out of `math.invm` and `math.rsqtm`, which always write their flag.
    EarlyOut,
}

impl CondMod {
    /// Every condition.
    pub const ALL: &'static [Self] = {
        use CondMod::*;
        &[Eq, Ne, Gt, Ge, Lt, Le, Overflow, Unordered, EarlyOut]
    };

    /// The condition that holds with the sources exchanged.
    #[must_use]
    pub const fn swapped(self) -> Self {
        match self {
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            other => other,
        }
    }

    /// The name in assembly, such as `ge`.
    pub const fn name(self) -> &'static str {
        const NAMES: &[&str] = &["eq", "ne", "gt", "ge", "lt", "le", "ov", "un", "eo"];
        NAMES[self as usize]
    }
}

/// The lanes that an instruction runs on, and the controls that usually hold for a run of instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
// In this order, the fields that are seldom set can be tested a word at a time.
#[repr(C)]
pub struct ExecState {
    /// The number of lanes: 1, 2, 4, 8, 16 or 32.
    pub width: u8,
    /// Whether the execution mask is ignored. The predicate still counts.
    pub no_mask: bool,
    /// The first lane's bit in the execution mask and the flag, a multiple of 4. It does not move operands.
    pub offset: u8,
    /// How `flag` enables lanes.
    pub predicate: Predicate,
    /// Whether the predicate's result is inverted.
    pub invert: bool,
    /// The flag that the predicate reads and the condition modifier writes.
    pub flag: Flag,
    /// Whether the result is clamped: integers to their type's range, floats to 0..=1.
    pub saturate: bool,
    /// Whether the accumulator is written too.
    pub acc_write: bool,
}

impl ExecState {
    /// Once for the thread: width 1, NoMask, unpredicated.
    pub const SCALAR: Self = Self::new(1).unmasked();

    /// All of it as one number.
    #[inline(always)]
    pub(crate) const fn word(&self) -> u64 {
        let Self { width, no_mask, offset, predicate, invert, flag, saturate, acc_write } = *self;
        let bytes =
            [width, no_mask as u8, offset, predicate as u8, invert as u8, flag.0, saturate as u8, acc_write as u8];
        u64::from_le_bytes(bytes)
    }

    /// The first `width` lanes, under the execution mask.
    #[inline]
    pub const fn new(width: u8) -> Self {
        Self {
            width,
            offset: 0,
            no_mask: false,
            predicate: Predicate::None,
            invert: false,
            flag: Flag::F0_0,
            saturate: false,
            acc_write: false,
        }
    }

    /// On `width` lanes from lane `offset` of the thread.
    #[inline]
    #[must_use]
    pub const fn with_lanes(self, width: u8, offset: u8) -> Self {
        Self { width, offset, ..self }
    }

    /// Ignoring the execution mask.
    #[inline]
    #[must_use]
    pub const fn unmasked(self) -> Self {
        Self { no_mask: true, ..self }
    }

    /// With the flag that a condition modifier writes.
    #[inline]
    #[must_use]
    pub const fn with_flag(self, flag: Flag) -> Self {
        Self { flag, ..self }
    }

    /// Under a predicate on `flag`.
    #[inline]
    #[must_use]
    pub const fn predicated(self, predicate: Predicate, flag: Flag) -> Self {
        Self { predicate, flag, invert: false, ..self }
    }

    /// With the predicate's sense reversed.
    #[inline]
    #[must_use]
    pub const fn inverted(self) -> Self {
        Self { invert: !self.invert, ..self }
    }

    /// Without a predicate.
    #[inline]
    #[must_use]
    pub const fn unpredicated(self) -> Self {
        Self { predicate: Predicate::None, invert: false, ..self }
    }

    /// Clamping the result.
    #[inline]
    #[must_use]
    pub const fn saturated(self) -> Self {
        Self { saturate: true, ..self }
    }

    /// Writing the accumulator too.
    #[inline]
    #[must_use]
    pub const fn writing_accumulator(self) -> Self {
        Self { acc_write: true, ..self }
    }

    /// Whether there is a predicate.
    #[inline]
    pub const fn is_predicated(self) -> bool {
        !matches!(self.predicate, Predicate::None)
    }
}
