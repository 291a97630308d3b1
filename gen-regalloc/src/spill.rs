//! Choosing what lives in memory.

use alloc::vec::Vec;
use core::ops::Range;

use crate::bundle::Bundles;
use crate::{Error, File, Function};

/// The registers through which spilled values pass: enough for any one instruction, whatever is spilled.
pub(crate) fn pool(function: &impl Function, file: &File, bundles: &Bundles) -> Result<Range<u32>, Error> {
    let (mut needed, mut widest) = (1, 1);
    for inst in 0..function.inst_count() {
        let mut sum = 0;
        for operand in function.operands(inst) {
            let (part_bytes, (home, start)) =
                (function.regs()[operand.reg.index()].part_bytes, bundles.homes[operand.reg.index()]);
            let bundle = &bundles.all[home as usize];
            if !bundle.pinned {
                let skew = (start + part_bytes * u32::from(operand.first)) / file.register_bytes % bundle.align;
                sum +=
                    (skew + file.registers_for(part_bytes * u32::from(operand.count))).next_multiple_of(bundle.align);
                widest = widest.max(bundle.align);
            }
        }
        needed = needed.max(sum);
    }
    // A little more keeps values between neighbouring uses.
    let len = needed.max(file.registers / 10);
    let start = file.registers.checked_sub(len).ok_or(Error::NoRoom)? / widest * widest;
    let fixed_end = bundles.all.iter().filter_map(|bundle| Some(bundle.fixed? + bundle.len)).max().unwrap_or(0);
    if fixed_end <= start { Ok(start..file.registers) } else { Ok(0..len) }
}

/// Spills the bundles that cost least for the room that they free, until at most `room` registers are ever live.
pub(crate) fn choose(bundles: &mut Bundles, demand: &[u32], room: u32) {
    let (times, mut excess): (Vec<u32>, Vec<u32>) =
        (0..).zip(demand).filter(|&(_, &live)| live > room).map(|(time, &live)| (time, live - room)).unzip();
    let span =
        |start: u32, end: u32| times.partition_point(|&time| time < start)..times.partition_point(|&time| time < end);
    let mut queue: Vec<(u64, usize)> = Vec::new();
    for (index, bundle) in bundles.all.iter().enumerate().filter(|(_, bundle)| !bundle.pinned) {
        let relief: u64 = bundles
            .pieces(index)
            .iter()
            .map(|piece| span(piece.start, piece.end).len() as u64 * u64::from(piece.len))
            .sum();
        queue.extend((bundle.weight << 16).checked_div(relief).map(|price| (price, index)));
    }
    queue.sort_unstable();
    for (_, index) in queue {
        let pieces = bundles.pieces(index);
        if pieces.iter().any(|piece| excess[span(piece.start, piece.end)].iter().any(|&excess| excess > 0)) {
            for piece in pieces {
                excess[span(piece.start, piece.end)]
                    .iter_mut()
                    .for_each(|excess| *excess = excess.saturating_sub(piece.len));
            }
            (bundles.all[index].spilled, bundles.all[index].place) = (true, None);
        }
    }
}
