//! The passes' names and order.

/// A step from SSA form towards machine code. Each runs once, in the order given here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Pass {
    /// Copies each source that the target cannot read where it lies, beside its instruction's result.
    Align,
    /// Reorders the blocks that would spill, so that fewer registers are live.
    Preschedule,
    /// Gives virtual registers to the temporaries that later passes will need, while there is still time.
    Reserve,
    /// Allocates the flags. Those that do not fit are spilled to virtual general registers.
    AllocateFlags,
    /// Allocates the general registers, adds spill code, and leaves SSA form.
    Allocate,
    /// Replaces the pseudo-instructions by the machine's own.
    Expand,
    /// Splits each instruction into pieces that the target can run.
    Split,
    /// Reorders each block's instructions to hide latency.
    Schedule,
    /// Replaces the lanes' edges by the thread's branches, in a form that reaches as far as the code is long.
    LowerBranches,
    /// Adds what the target's workarounds demand.
    Workarounds,
}

impl Pass {
    /// Every pass, in order.
    pub const ALL: &'static [Self] = {
        use Pass::*;
        &[Align, Preschedule, Reserve, AllocateFlags, Allocate, Expand, Split, Schedule, LowerBranches, Workarounds]
    };

    /// Its name in text, such as `lower-branches`.
    pub const fn name(self) -> &'static str {
        const NAMES: &[&str] = &[
            "align",
            "preschedule",
            "reserve",
            "allocate-flags",
            "allocate",
            "expand",
            "split",
            "schedule",
            "lower-branches",
            "workarounds",
        ];
        NAMES[self as usize]
    }

    /// The pass of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|pass| pass.name() == name)
    }
}
