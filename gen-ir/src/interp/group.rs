//! The order in which the work-items of a group run.
//!
//! A work-item runs alone until it needs the others: at a sub-group operation, at a barrier, or before it goes round a
//! loop. Of a sub-group's waiting work-items, those that are furthest behind go on, together. Work-items that have
//! parted therefore meet again as early as they can, as the lanes of a hardware thread do.

use alloc::vec::Vec;

use super::item::{Item, Pause};
use super::state::State;
use super::visit::{Observer, Visit};
use super::{Fault, FaultKind, matrix, subgroup};
use crate::{Intrinsic, Op};

pub(super) fn run(state: &mut State<'_>, observer: &mut Observer<'_>) -> Result<(), Fault> {
    let count = state.launch.local.iter().product();
    let mut items = (0..count).map(|index| Item::start(state, index)).collect::<Result<Vec<_>, _>>()?;
    loop {
        let mut has_moved = false;
        for subgroup in items.chunks_mut(state.width as usize) {
            has_moved |= advance(state, subgroup, observer)?;
        }
        if has_moved {
            continue;
        }
        let Some(waiting) = items.iter().find(|item| item.pause == Pause::Barrier) else { return Ok(()) };
        if let Some(absent) = items.iter().find(|item| !item.place().eq(waiting.place())) {
            let message = alloc::format!("work-item {:?} does not reach this barrier", state.global_id(absent.index));
            return Err(waiting.blame(state, Fault::new(FaultKind::Barrier, message)));
        }
        items.iter_mut().for_each(Item::pass);
    }
}

/// Lets the hindmost work-items of a sub-group go on, and tells whether any could.
fn advance<'a>(state: &mut State<'a>, items: &mut [Item<'a>], observer: &mut Observer<'_>) -> Result<bool, Fault> {
    let can_go = |item: &&Item<'_>| matches!(item.pause, Pause::Ready | Pause::Subgroup | Pause::BlockEnd);
    let Some(hindmost) = items.iter().filter(can_go).min_by(|a, b| a.place().cmp(b.place())) else { return Ok(false) };
    let pause = hindmost.pause;
    let goes = |item: &Item<'_>| item.pause == pause && item.place().eq(hindmost.place());
    let lanes = items.iter().rev().fold(0, |mask, item| mask << 1 | u32::from(goes(item)));
    if pause == Pause::Subgroup {
        let first = lanes.trailing_zeros() as usize;
        match items[first].waiting().0 {
            Op::Intrinsic(Intrinsic::MatrixMad, _) => {
                matrix::multiply(state.width, items, lanes).map_err(|fault| items[first].blame(state, fault))?
            }
            Op::Intrinsic(..) => {
                subgroup::send(state, items, lanes).map_err(|fault| items[first].blame(state, fault))?
            }
            _ => subgroup::exchange(items, lanes, state.interpreter.flush_denormals),
        }
    }
    if let (Pause::BlockEnd, Some(observe)) = (pause, observer) {
        observe(Visit { items, lanes });
    }
    for lane in subgroup::each(lanes) {
        items[lane].run(state).map_err(|fault| items[lane].blame(state, fault))?;
    }
    Ok(true)
}
