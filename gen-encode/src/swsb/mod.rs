//! The filler and the checker behind [`crate::scoreboard`], and the model of the hardware that they share.

mod access;
mod check;
mod filler;
mod graph;
mod parking;
mod pipeline;
mod tokens;

use gen_isa::{Instruction, Message, MessageOp, Opcode, Surface, Target};

pub(crate) use self::check::{Hardware, hazards_of};
pub use self::check::{Hazard, check};
pub(crate) use self::filler::Filler;

/// A condition on the execution mask: that one of some lanes of the thread is enabled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct When(u64);

impl When {
    const NEVER: Self = Self(0);
    const FIRST_LANE: Self = Self(1);
    /// It has bits that are no lane's, so no set of lanes adds up to it.
    const ALWAYS: Self = Self(u64::MAX);

    /// What must hold for the instruction to run.
    #[inline]
    fn may_run(instruction: &Instruction) -> Self {
        let state = instruction.state;
        // `sync` and `nop` are only dropped once they have waited (IGA, `OpSpec.cpp`).
        if state.no_mask || matches!(instruction.opcode, Opcode::Sync | Opcode::Nop) {
            return Self::ALWAYS;
        }
        Self(((1 << state.width.min(32)) - 1) << (state.offset % 32))
    }

    /// What is enough for the instruction to run. The predicate of `sel` disables no lane.
    #[inline]
    fn must_run(instruction: &Instruction) -> Self {
        let may_be_disabled = instruction.state.is_predicated() && instruction.opcode != Opcode::Sel;
        if may_be_disabled { Self::NEVER } else { Self::may_run(instruction) }
    }

    #[inline]
    fn implies(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    #[inline]
    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Whether the instruction may disable lanes that were enabled before it.
#[inline]
fn may_park_lanes(instruction: &Instruction) -> bool {
    instruction.opcode.is_branch() && !matches!(instruction.opcode, Opcode::Jmpi | Opcode::Join | Opcode::Endif)
}

/// Whether it is a store to local memory or a fence of it, which
/// [`LocalLoadsFirst`](gen_isa::Workaround::LocalLoadsFirst) concerns.
fn follows_local_loads(target: Target, instruction: &Instruction) -> bool {
    Message::of(target, instruction).is_some_and(|message| {
        message.surface == Surface::Local
            && (instruction.dst.is_null() || matches!(message.op, MessageOp::ScopedFence { .. }))
    })
}
