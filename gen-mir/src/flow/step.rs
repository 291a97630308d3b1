//! The instructions by which the thread goes from block to block, before they have registers.

use crate::id::{Block, Label};

/// The lanes that a step applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Always,
    /// Those for which the block's condition is this.
    Condition(bool),
    /// Those that the last [`Step::Resume`] picked.
    Resumed,
    /// All, if it picked any.
    AnyResumed,
}

/// A control-flow instruction, or a label. The first labels are the starts of the blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Label(Label),
    Jump {
        when: When,
        to: Label,
    },
    /// `next` is where the thread goes if no lane stays.
    Goto {
        when: When,
        to: Label,
        next: Label,
    },
    GotoBack {
        when: When,
        to: Label,
        next: Label,
    },
    Join {
        next: Label,
    },
    While {
        when: When,
        to: Label,
    },
    If {
        when: When,
        otherwise: Label,
        end: Label,
    },
    Else {
        end: Label,
    },
    Endif {
        next: Label,
    },
    /// Notes the block at which the lanes will go on.
    Park {
        when: When,
        at: Block,
    },
    /// Picks the lanes that are not parked for a block beyond this one.
    Resume(Block),
    /// Zeroes the bits of the flag that `Resume` sets, as it leaves those of inactive lanes alone.
    ClearFlag,
    /// Keep and bring back what the function itself has in that flag.
    SaveFlag,
    RestoreFlag,
}

impl Step {
    /// Whether each lane looks at its own bit of the block's condition.
    pub(super) fn reads_every_lane(self) -> bool {
        use Step::{Goto, GotoBack, If, Park, While};
        let (Goto { when, .. } | GotoBack { when, .. } | While { when, .. } | If { when, .. } | Park { when, .. }) =
            self
        else {
            return false;
        };
        matches!(when, When::Condition(_))
    }
}

/// The label at a block's start.
pub(super) fn start_of(block: Block) -> Label {
    Label::from_u32(block.as_u32())
}
