//! Slots that are filled anew before each use, as when a front end indexes vectors through one array.
//!
//! A fill with what the slot still holds goes. Uniform values get a slot of their own, which a back end can keep once
//! for the sub-group.

use alloc::vec::Vec;
use core::cell::LazyCell;

use cranelift_entity::EntitySet;
use hashbrown::HashMap;

use crate::analysis::alias::split_address;
use crate::analysis::uniformity::{Sharing, Uniformity};
use crate::analysis::{Cfg, Uses};
use crate::arena::Arena;
use crate::{Block, Function, Id, Op, SlotId};

/// A larger slot is no vector.
const MAX_BYTES: u32 = 128;
/// The most slots that are split off in a function.
const MAX_SPLITS: usize = 2;

/// Stores that cover a slot from its start to its end, and the loads that follow them in their block.
struct Fill {
    block: Block,
    stores: Vec<Id>,
    values: Vec<Id>,
    loads: Vec<Id>,
}

/// Tells whether anything changed. The function must be as the rewriter leaves it.
pub(super) fn share_refills(function: &mut Function, cfg: &Cfg, arena: &Arena) -> bool {
    let slots = refilled_slots(function, cfg, arena);
    if slots.is_empty() {
        return false;
    }
    // An argument in memory is nearly always left as it is, and a back end checks for itself.
    let is_argument =
        |pointer| split_address(function, pointer).0.is_some_and(|it| matches!(function[it].op, Op::Param(_)));
    let uniformity = Uniformity::for_sharing(function, cfg, Sharing::Subgroup, is_argument);
    let (mut dropped, mut redirected, mut splits) = (EntitySet::new(), HashMap::new(), 0);
    for (slot, fills) in &slots {
        let repeats =
            |earlier: &Fill, fill: &Fill| earlier.values == fill.values && cfg.dominates(earlier.block, fill.block);
        let (mut held, mut split_off) = (None::<&Fill>, Vec::<(&Fill, Id)>::new());
        for fill in fills {
            let is_uniform = || {
                cfg.loop_depth(fill.block) == 0
                    && fill.values.iter().all(|&it| uniformity.is_uniform_at(cfg, it, fill.block))
            };
            if let Some(&(_, root)) = split_off.iter().find(|(earlier, _)| repeats(earlier, fill)) {
                dropped.extend(fill.stores.iter().copied());
                redirected.extend(fill.loads.iter().map(|&load| (load, root)));
            } else if splits < MAX_SPLITS && is_uniform() {
                let copy = function.slots.push(function.slots[*slot]);
                let root = function.make(Op::SlotAddr(copy), crate::Type::Ptr, &[]);
                redirected.extend(fill.stores.iter().chain(&fill.loads).map(|&access| (access, root)));
                split_off.push((fill, root));
                splits += 1;
            } else if held.is_some_and(|held| repeats(held, fill) && cfg.loop_of(held.block) == cfg.loop_of(fill.block))
            {
                dropped.extend(fill.stores.iter().copied());
            } else {
                held = Some(fill);
            }
        }
    }
    for &block in cfg.order() {
        for id in core::mem::take(&mut function.blocks[block].insts).into_iter().filter(|&id| !dropped.contains(id)) {
            if let Some(&root) = redirected.get(&id) {
                function.insts[id].args[0] = match *function[function[id].args[0]].args() {
                    [_, offset] => function.append_op(block, Op::PtrAdd, [root, offset]),
                    _ => root,
                };
            }
            function.blocks[block].insts.push(id);
        }
    }
    !(dropped.is_empty() && redirected.is_empty())
}

/// The small slots that are filled more than once and never read otherwise, each with its fills in layout order.
fn refilled_slots(function: &Function, cfg: &Cfg, arena: &Arena) -> Vec<(SlotId, Vec<Fill>)> {
    let small_slot = |id: Id| match function[id].op {
        Op::SlotAddr(slot) if function.slots[slot].size <= MAX_BYTES => Some(slot),
        _ => None,
    };
    let roots: Vec<(Id, SlotId)> = function.ids().filter_map(|id| Some((id, small_slot(id)?))).collect();
    let uses = LazyCell::new(|| Uses::new(function, arena));
    let is_access = |address: Id, user: Id| match (function[user].op, function[user].args()) {
        (Op::Load(access), _) => !access.volatile,
        (Op::Store(access), &[_, value]) => !access.volatile && value != address,
        _ => false,
    };
    let is_plain = |root: Id| {
        let only_accesses = |address: Id| uses[address].iter().all(|&user| is_access(address, user));
        uses[root].iter().all(|&user| is_access(root, user) || function[user].op == Op::PtrAdd && only_accesses(user))
    };
    let mut accesses: HashMap<Id, Vec<(Block, Id)>> =
        roots.iter().filter(|&&(root, _)| is_plain(root)).map(|&(root, _)| (root, Vec::new())).collect();
    for &block in cfg.order().iter().filter(|_| !roots.is_empty()) {
        for &id in function.insts(block).iter().filter(|&&id| matches!(function[id].op, Op::Load(_) | Op::Store(_))) {
            let address = function[id].args[0];
            let root = if function[address].op == Op::PtrAdd { function[address].args[0] } else { address };
            accesses.get_mut(&root).into_iter().for_each(|list| list.push((block, id)));
        }
    }
    let refilled = |&(root, slot): &(Id, SlotId)| {
        let fills = fills(function, root, function.slots[slot].size, accesses.get(&root)?)?;
        (fills.len() > 1).then_some((slot, fills))
    };
    roots.iter().filter_map(refilled).collect()
}

/// `None` unless each of the `accesses` belongs to a fill.
fn fills(function: &Function, root: Id, size: u32, accesses: &[(Block, Id)]) -> Option<Vec<Fill>> {
    let (mut fills, mut covered) = (Vec::<Fill>::new(), size);
    for &(block, id) in accesses {
        let stored = function[id].args().get(1).copied();
        if stored.is_some() && covered == size {
            fills.push(Fill { block, stores: Vec::new(), values: Vec::new(), loads: Vec::new() });
            covered = 0;
        }
        let fill = fills.last_mut().filter(|fill| fill.block == block)?;
        match stored {
            Some(value) if split_address(function, function[id].args[0]) == (Some(root), covered.into()) => {
                fill.stores.push(id);
                fill.values.push(value);
                covered += function[value].ty.bytes();
            }
            None if covered == size => fill.loads.push(id),
            _ => return None,
        }
    }
    (covered == size).then_some(fills)
}
