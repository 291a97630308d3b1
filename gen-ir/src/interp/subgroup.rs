//! Operations across the active work-items of a sub-group.

use alloc::vec::Vec;

use super::datum::{Datum, GARBAGE, compute};
use super::item::Item;
use super::state::State;
use super::{Fault, FaultKind};
use crate::{Intrinsic, Op, Reduction, Type};

/// The set bits of `lanes`, lowest first.
pub(super) fn each(lanes: u32) -> impl Iterator<Item = usize> + Clone {
    (0..32).filter(move |lane| lanes >> lane & 1 != 0)
}

/// Completes the operation at which the work-items in `lanes` wait.
pub(super) fn exchange(items: &mut [Item<'_>], lanes: u32, flush: bool) {
    let first = lanes.trailing_zeros() as usize;
    let (op, ty, _) = items[first].waiting();
    let operands: Vec<(usize, [Datum; 3])> = each(lanes).map(|lane| (lane, items[lane].waiting().2)).collect();
    let combine = |how: Reduction, count: usize| {
        let values = operands[..count].iter().map(|(_, [a, ..])| *a);
        let total = values.reduce(|sum, value| compute(how.op(), ty, ty, [sum, value, Datum::default()], flush));
        total.unwrap_or(Datum::known(how.identity(ty)))
    };
    for (position, &(lane, [_, source, _])) in operands.iter().enumerate() {
        let result = match op {
            Op::Any => combine(Reduction::Or, operands.len()),
            Op::All => combine(Reduction::And, operands.len()),
            Op::Reduce(how) => combine(how, operands.len()),
            Op::ScanInclusive(how) => combine(how, position + 1),
            Op::ScanExclusive(how) => combine(how, position),
            Op::Ballot => operands.iter().fold(Datum::default(), |votes, (lane, [vote, ..])| Datum {
                bits: votes.bits | vote.bits << lane,
                unspecified: votes.unspecified | vote.unspecified << lane,
            }),
            _ => {
                let source = if op == Op::Shuffle { source.get() } else { Some(first as u64) };
                let found = operands.iter().find(|&&(lane, _)| Some(lane as u64) == source);
                found.map_or(Datum::unspecified(ty), |(_, [value, ..])| *value)
            }
        };
        items[lane].complete(result);
    }
}

/// Completes the raw send at which the work-items in `lanes` wait.
pub(super) fn send(state: &State<'_>, items: &mut [Item<'_>], lanes: u32) -> Result<(), Fault> {
    let (width, operands) = (state.width as usize, items[lanes.trailing_zeros() as usize].waiting_operands());
    let mut payload = alloc::vec![GARBAGE as u32; (operands.len() - 2) * width];
    for lane in each(lanes) {
        let own = items[lane].waiting_operands().into_iter().skip(2);
        payload.iter_mut().skip(lane).step_by(width).zip(own).for_each(|(dword, given)| *dword = given.bits as u32);
    }
    let (function, descriptor) = (operands[0].bits as u32, operands[1].bits as u32);
    let reply = state.interpreter.shared_functions.and_then(|units| units.0(function, descriptor, &payload));
    let reply =
        reply.ok_or_else(|| Fault::new(FaultKind::Message, "nothing has been supplied to answer this message"))?;
    for lane in each(lanes) {
        let own =
            |n: usize| reply.get(n * width + lane).map_or(Datum::unspecified(Type::I32), |&it| Datum::known(it.into()));
        items[lane].complete_intrinsic((0..Intrinsic::Send.results().len()).map(own).collect());
    }
    Ok(())
}
