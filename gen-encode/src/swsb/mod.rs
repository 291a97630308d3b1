//! The filler and the checker behind [`crate::scoreboard`], and the model of the hardware that they share.

mod access;
mod check;
mod filler;
mod graph;
mod parking;
mod pipeline;
mod scan;
mod tokens;

use gen_isa::{Instruction, Message, MessageOp, Opcode, Surface, Target};

pub(crate) use self::check::{Hardware, hazards_of};
pub use self::check::{Hazard, check};
pub(crate) use self::filler::{Filler, Waits};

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
        // `sync` and `nop` are only dropped once they have waited (IGA, `OpSpec.cpp`).
        if matches!(instruction.opcode, Opcode::Sync | Opcode::Nop) { Self::ALWAYS } else { Self::enabled(instruction) }
    }

    /// That the mask lets one of the instruction's lanes through.
    #[inline(always)]
    fn enabled(instruction: &Instruction) -> Self {
        let state = &instruction.state;
        if state.no_mask { Self::ALWAYS } else { Self(((1 << state.width.min(32)) - 1) << (state.offset % 32)) }
    }

    /// What is enough for the instruction to run.
    #[inline]
    fn must_run(instruction: &Instruction) -> Self {
        Self::may_run(instruction).unless_disabled(instruction)
    }

    /// Nothing, if the instruction's predicate may disable its lanes. That of `sel` disables none.
    #[inline(always)]
    fn unless_disabled(self, instruction: &Instruction) -> Self {
        if instruction.state.is_predicated() && instruction.opcode != Opcode::Sel { Self::NEVER } else { self }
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
