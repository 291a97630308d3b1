//! The state under which instructions are written.

use gen_isa::{ExecState, Predicate};
use gen_mir::VReg;

use super::value::{Kind, Value};

/// The lanes, the mask and the predicate of the instructions that a [`Builder`](crate::Builder) writes. Each method
/// gives a changed copy, for [`Builder::with`](crate::Builder::with).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    pub(crate) exec: ExecState,
    pub(super) flag: Option<VReg>,
}

impl State {
    /// All lanes of a thread, under the mask.
    pub(super) fn new(width: u8) -> Self {
        Self { exec: ExecState::new(width), flag: None }
    }

    /// The machine's own terms for it. The flag there means nothing until flags are allocated.
    pub fn exec(self) -> ExecState {
        self.exec
    }

    /// On `width` lanes, from the same first lane.
    #[must_use]
    pub fn width(self, width: u8) -> Self {
        self.lanes(width, self.exec.offset)
    }

    /// On the eight lanes of a quarter, counted from 0.
    #[must_use]
    pub fn quarter(self, quarter: u8) -> Self {
        self.lanes(8, quarter.saturating_mul(8))
    }

    /// On `width` lanes from lane `first`. Vectors, the mask and the predicate all follow.
    #[must_use]
    pub fn lanes(self, width: u8, first: u8) -> Self {
        Self { exec: self.exec.with_lanes(width, first), ..self }
    }

    /// Whether the lanes are active or not: NoMask.
    #[must_use]
    pub fn unmasked(self) -> Self {
        Self { exec: self.exec.unmasked(), ..self }
    }

    /// Once for the thread: width 1, NoMask.
    #[must_use]
    pub fn scalar(self) -> Self {
        self.lanes(1, 0).unmasked()
    }

    /// With results clamped.
    #[must_use]
    pub fn saturated(self) -> Self {
        Self { exec: self.exec.saturated(), ..self }
    }

    /// With the flag that a condition modifier writes.
    #[must_use]
    pub fn setting(self, flag: Value) -> Self {
        Self { flag: flag.reg, ..self }
    }

    /// Predicated: for the lanes in which `flag` is true.
    #[must_use]
    pub fn when(self, flag: Value) -> Self {
        let predicate = if let Kind::Flag(predicate) = flag.kind { predicate } else { Predicate::Normal };
        let exec = self.exec.predicated(predicate, self.exec.flag);
        Self { exec: if flag.op.is_negated() { exec.inverted() } else { exec }, flag: flag.reg }
    }
}
