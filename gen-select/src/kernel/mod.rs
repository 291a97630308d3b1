//! A lowered kernel, with all the analyses that hold of it at any width.

pub(crate) mod grouping;
pub(crate) mod joins;
mod layout;
mod progressions;
mod usage;

use core::fmt;

use gen_ir::Function;
use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::backend::{Arena, Rewriter, Unit};
use gen_isa::Target;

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
    pub(crate) arena: Arena,
    /// Kept for the next kernel.
    rewriter: Rewriter,
}

/// The analyses of an earlier kernel, for their memory.
#[derive(Default)]
pub(crate) struct Spare {
    uniformity: Uniformity,
    layout: Layout,
    usage: Usage,
}

impl Lowered {
    pub(crate) fn new(target: Target, Legalised { unit, frame }: Legalised, spare: Spare) -> Result<Self, Error> {
        let Unit { function, cfg, rewriter, mut arena } = unit;
        let Spare { mut uniformity, mut layout, mut usage } = spare;
        arena.reset();
        uniformity.update(&function, &cfg, lower::branch_sharing(target), |_| false);
        layout.update(target, &function, &cfg, &uniformity)?;
        let is_convergent = |block| layout.thread.is_convergent(layout.of[block]);
        let rows = frame.row_lanes.map(|_| Progressions::new(&function, &cfg, &uniformity, is_convergent));
        let rows = |block| rows.as_ref().filter(|_| is_convergent(block));
        usage.groups.update(&function, &cfg, &uniformity, target, rows);
        usage.update(target, &function, &cfg, &uniformity, &layout);
        Ok(Self { function, cfg, frame, uniformity, layout, usage, arena, rewriter })
    }

    pub(crate) fn into_memory(self) -> (Unit, Spare) {
        let Self { function, cfg, uniformity, layout, usage, arena, rewriter, .. } = self;
        (Unit { function, cfg, rewriter, arena }, Spare { uniformity, layout, usage })
    }
}

impl fmt::Debug for Lowered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lowered").field(&self.function.name()).finish()
    }
}
