//! What a virtual register is like.

use gen_isa::{ExecState, Instruction, Target, Workaround};
use gen_regalloc::Shape;

/// What a virtual register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterKind {
    /// A flag, with a bit for each lane of the function.
    Flag,
    /// One value for the whole thread, which must be written at width 1 and with no mask.
    Scalar {
        /// Its size, a power of two.
        bytes: u32,
    },
    /// An element for each of some lanes. Each part starts a general register. As long as each active lane writes only its
    /// own element, it can share a place with a value that waiting lanes hold.
    Lanes {
        /// The first lane.
        first: u8,
        /// How many lanes.
        count: u8,
        /// The bytes from each lane's element to the next.
        pitch: u8,
    },
    /// Whole general registers, in any layout.
    Raw {
        /// The size of each part.
        bytes: u32,
    },
}

/// The description of a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Register {
    /// What it holds.
    pub kind: RegisterKind,
    /// How many values of that kind lie side by side, as in a message's payload. Each is defined and dies on its own.
    pub parts: u8,
    /// Whether any general register may be its first. Otherwise its alignment follows its size.
    pub is_unaligned: bool,
    /// The general register in which the thread finds it at its start, if it is part of the thread's payload.
    pub fixed: Option<u32>,
    /// Whether it may be written outside the block that defines it, as an array is.
    pub is_mutable: bool,
}

impl Register {
    /// The most parts that a register can have.
    pub const MAX_PARTS: u8 = 32;

    /// One part of this kind.
    pub const fn new(kind: RegisterKind) -> Self {
        Self { kind, parts: 1, is_unaligned: false, fixed: None, is_mutable: false }
    }

    /// See [`RegisterKind::Flag`].
    pub const fn flag() -> Self {
        Self::new(RegisterKind::Flag)
    }

    /// See [`RegisterKind::Scalar`].
    pub const fn scalar(bytes: u32) -> Self {
        Self::new(RegisterKind::Scalar { bytes })
    }

    /// See [`RegisterKind::Lanes`].
    pub const fn lanes(lanes: core::ops::Range<u8>, pitch: u8) -> Self {
        Self::new(RegisterKind::Lanes { first: lanes.start, count: lanes.end.saturating_sub(lanes.start), pitch })
    }

    /// See [`RegisterKind::Raw`].
    pub const fn raw(bytes: u32) -> Self {
        Self::new(RegisterKind::Raw { bytes })
    }

    /// See [`Register::parts`].
    #[must_use]
    pub const fn with_parts(self, parts: u8) -> Self {
        Self { parts, ..self }
    }

    /// See [`Register::is_unaligned`].
    #[must_use]
    pub const fn unaligned(self) -> Self {
        Self { is_unaligned: true, ..self }
    }

    /// See [`Register::fixed`].
    #[must_use]
    pub const fn fixed_at(self, register: u32) -> Self {
        Self { fixed: Some(register), is_unaligned: true, ..self }
    }

    /// See [`Register::is_mutable`].
    #[must_use]
    pub const fn mutable(self) -> Self {
        Self { is_mutable: true, ..self }
    }

    #[inline]
    pub(crate) fn is_flag(&self) -> bool {
        self.kind == RegisterKind::Flag
    }

    /// Whether an instruction that writes it changes only the elements of the active lanes.
    #[inline]
    pub(crate) fn keeps_to_lanes(&self, target: Target, shape: &Shape, writer: &Instruction) -> bool {
        let RegisterKind::Lanes { first, count, pitch } = self.kind else { return false };
        let (ExecState { width, offset, no_mask, .. }, dst) = (writer.state, &writer.dst);
        let stride = if writer.opcode.is_send() { 4 } else { dst.region().element(1) << dst.ty().log2_bytes() };
        let start = u32::from(offset.wrapping_sub(first)) * stride;
        let within = match dst.byte_offset() {
            within if within < shape.part_bytes() => Some(within),
            beyond => beyond.checked_rem(shape.part_bytes()),
        };
        let is_own = within.is_some_and(|at| at.wrapping_sub(start) < stride);
        let is_whole = width == count && !target.needs(Workaround::ResponseInAllLanes);
        !no_mask && stride == u32::from(pitch) && is_own && (is_whole || !writer.opcode.is_send())
    }

    /// What the allocator must know of it, in a function whose flags have `flag_bytes`.
    #[inline(always)]
    pub(crate) fn shape(&self, target: Target, flag_bytes: u32) -> Shape {
        let unit = target.register_bytes();
        let whole = |bytes: u32| target.registers_for(bytes).saturating_mul(unit);
        let shape = match self.kind {
            RegisterKind::Flag => Shape::new(flag_bytes),
            RegisterKind::Scalar { bytes } => Shape::new(bytes),
            RegisterKind::Raw { bytes } => Shape::new(whole(bytes)),
            // Registers have one layout if they agree in their pitch and their first quarter.
            RegisterKind::Lanes { first, count, pitch } => {
                Shape::new(whole(u32::from(count) * u32::from(pitch))).lanes(pitch | (first / 8) << 5)
            }
        };
        let shape = if self.is_unaligned && shape.part_bytes() >= unit { shape.aligned(unit) } else { shape };
        self.fixed.map_or(shape, |register| shape.fixed(register.saturating_mul(unit))).parts(self.parts)
    }
}
