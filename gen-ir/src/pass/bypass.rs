//! Removing the empty arms of branches.

use crate::analysis::Cfg;
use crate::{Function, Terminator};

/// Renaming a predecessor takes time in proportion to their number.
const MAX_PREDS: usize = 32;

/// Leads branches past arms that only jump on, other than into a loop. Tells whether any control flow changed.
pub(super) fn bypass_empty_blocks(function: &mut Function, cfg: &mut Cfg) -> bool {
    let mut changed = false;
    for &arm in cfg.order().iter().rev() {
        let (&[head], &Terminator::Jump(to), []) = (cfg.preds(arm), function.terminator(arm), function.insts(arm))
        else {
            continue;
        };
        // A phi's operand would be copied on both of the branch's edges, and in a loop each time round.
        let is_cheap = function.phis(to).is_empty()
            || cfg.loop_of(head) == cfg.loop_of(arm)
                && function.phis(to).len() <= 2
                && cfg.preds(to).len() <= MAX_PREDS;
        if is_cheap
            && cfg.loop_at(to).is_none()
            && matches!(function.terminator(head), Terminator::Branch(_, both) if !both.contains(&to))
        {
            function.retarget(head, arm, to);
            function.rename_pred(to, arm, head);
            function.blocks[arm].terminator = Terminator::Unreachable;
            changed = true;
        }
    }
    if changed {
        cfg.update(function);
    }
    changed
}
