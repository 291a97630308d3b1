//! A lowered kernel, with all the analyses that hold of it at any width.

pub(crate) mod grouping;
pub(crate) mod joins;
mod layout;
mod progressions;
mod usage;

use core::fmt;

use gen_ir::Function;
use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::backend::{Rewriter, Unit};
use gen_isa::Target;

use self::grouping::Groups;
pub(crate) use self::layout::Layout;
use self::progressions::Progressions;
pub(crate) use self::usage::Usage;
use crate::error::Error;
use crate::lower::{self, Frame, Legalised};

/// A kernel in which each instruction is a few of the machine's at most.
pub struct Lowered {
    pub(crate) function: Function,
    pub(crate) cfg: Cfg,
    pub(crate) frame: Frame,
    pub(crate) uniformity: Uniformity,
    pub(crate) layout: Layout,
    pub(crate) usage: Usage,
    /// Kept for the next kernel.
    rewriter: Rewriter,
}

impl Lowered {
    pub(crate) fn new(target: Target, Legalised { unit, frame }: Legalised) -> Result<Self, Error> {
        let Unit { function, cfg, rewriter } = unit;
        let uniformity = lower::uniformity(target, &function, &cfg, |_| false);
        let layout = Layout::new(target, &function, &cfg, &uniformity)?;
        let is_convergent = |block| layout.thread.is_convergent(layout.of[block]);
        let rows = frame.row_lanes.map(|_| Progressions::new(&function, &cfg, &uniformity, is_convergent));
        let groups =
            Groups::new(&function, &cfg, &uniformity, target, |block| rows.as_ref().filter(|_| is_convergent(block)));
        let usage = Usage::new(target, &function, &cfg, &uniformity, &layout, groups);
        Ok(Self { function, cfg, frame, uniformity, layout, usage, rewriter })
    }

    pub(crate) fn into_unit(self) -> Unit {
        Unit { function: self.function, cfg: self.cfg, rewriter: self.rewriter }
    }
}

impl fmt::Debug for Lowered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lowered").field(&self.function.name()).finish()
    }
}
