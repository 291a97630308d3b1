//! Dead store elimination, within each block.

use crate::analysis::Location;
use crate::arena::Arena;
use crate::{Effects, Function, Op};

/// How many later stores a store is compared with.
const MAX_LATER: usize = 32;

/// Removes the stores that a later one overwrites before anything can read them. Tells whether there were any.
pub(super) fn remove_dead_stores(function: &mut Function, arena: &Arena) -> bool {
    let (mut overwritten, mut dead, mut changed) = (arena.vec::<Location>(MAX_LATER), arena.vec(0), false);
    for block in function.blocks() {
        overwritten.clear();
        for (index, &id) in function.insts(block).iter().enumerate().rev() {
            if overwritten.is_empty() && !matches!(function[id].op, Op::Store(_)) {
                continue;
            }
            let Some(at) = Location::of(function, id) else { continue };
            match (function[id].op, function[id].op.effects()) {
                (Op::Store(_), Effects::WRITES) if overwritten.iter().any(|later| later.covers(&at)) => {
                    dead.push(index)
                }
                (Op::Store(_), Effects::WRITES) => {
                    if overwritten.len() == MAX_LATER {
                        overwritten.remove(0);
                    }
                    overwritten.push(at);
                }
                _ => overwritten.retain(|later| !later.may_alias(&at)),
            }
        }
        if !dead.is_empty() {
            let mut indices = 0..;
            function.blocks[block].insts.retain(|_| {
                let index = indices.next();
                dead.pop_if(|first| Some(*first) == index).is_none()
            });
            changed = true;
        }
    }
    changed
}
