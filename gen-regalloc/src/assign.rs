//! Giving each bundle a place, in one walk.

use alloc::vec::Vec;
use core::ops::Range;

use bitvec::vec::BitVec;

use crate::bundle::{Bundle, Bundles, Piece};
use crate::{Error, File};

/// A bundle that lives longer than this, in times, stays out of the way of the short ones.
const LONG: u32 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// Short-lived bundles take the registers in turn.
    Spread,
    /// Narrow bundles fill the file from one end, and wide ones from the other.
    Pack,
}

/// For each register, the times at which it is taken.
struct Timelines {
    taken: BitVec<u64>,
    times: usize,
    /// For each register, the stretch that was last taken: what mostly decides whether it is free.
    latest: Vec<(u32, u32)>,
}

impl Timelines {
    fn bits(&self, register: u32, piece: &Piece) -> Range<usize> {
        let row = register as usize * self.times;
        row + piece.start as usize..row + piece.end as usize
    }

    fn is_free(&self, place: u32, pieces: &[Piece]) -> bool {
        let registers = |piece: &Piece| place + piece.offset..place + piece.offset + piece.len;
        let misses_latest = |piece: &Piece| {
            registers(piece).all(|register| {
                let (start, end) = self.latest[register as usize];
                end <= piece.start || piece.end <= start
            })
        };
        pieces.iter().all(misses_latest)
            && pieces
                .iter()
                .all(|piece| registers(piece).all(|register| self.taken[self.bits(register, piece)].not_any()))
    }

    fn take(&mut self, place: u32, pieces: &[Piece]) {
        for piece in pieces {
            for register in place + piece.offset..place + piece.offset + piece.len {
                let bits = self.bits(register, piece);
                self.taken[bits].fill(true);
                self.latest[register as usize] = (piece.start, piece.end);
            }
        }
    }
}

/// Places the bundles that are not spilled, outside `pool`. If there is a pool, one that finds no place is spilled.
pub(crate) fn assign(bundles: &mut Bundles, file: &File, order: Order, pool: Range<u32>) -> Result<(), Error> {
    let end = bundles.all.iter().map(|bundle| bundle.hull.end).max().unwrap_or(0);
    let times = (end as usize).next_multiple_of(64);
    let mut timelines = Timelines {
        taken: BitVec::repeat(false, times * file.registers as usize),
        times,
        latest: alloc::vec![(0, 0); file.registers as usize],
    };
    timelines.take(0, &[Piece { offset: pool.start, start: 0, end, len: pool.len() as u32 }]);
    let in_turn = |bundle: &Bundle| order == Order::Spread && bundle.hull.end - bundle.hull.start < LONG;
    let rank = |bundle: &Bundle| {
        if bundle.fixed.is_some() {
            0
        } else if bundle.pinned {
            1
        } else {
            2 + u64::from(in_turn(bundle))
        }
    };
    let mut queue: Vec<u64> = (0..)
        .zip(&bundles.all)
        .filter(|(_, bundle)| !bundle.spilled)
        .map(|(index, bundle)| rank(bundle) << 62 | u64::from(bundle.hull.start) << 31 | index)
        .collect();
    queue.sort_unstable();
    let mut turn = 0;
    for index in queue.into_iter().map(|key| key as usize & 0x7FFF_FFFF) {
        let (bundle, pieces) = (&bundles.all[index], bundles.pieces(index));
        let is_free = |&place: &u32| timelines.is_free(place, pieces);
        let count = file.registers.checked_sub(bundle.len).map_or(0, |last| last / bundle.align + 1);
        let places = |range: Range<u32>| range.map(|n| n * bundle.align);
        let place = if let Some(fixed) = bundle.fixed {
            Some(fixed).filter(is_free)
        } else if in_turn(bundle) {
            let first = u32::div_ceil(turn, bundle.align).min(count);
            places(first..count).chain(places(0..first)).find(is_free).inspect(|place| turn = place + bundle.len)
        } else if order == Order::Pack && (bundle.len > bundle.align || bundle.len > 2) {
            places(0..count).rev().find(is_free)
        } else {
            places(0..count).find(is_free)
        };
        match place {
            Some(place) => timelines.take(place, pieces),
            None if bundle.pinned || pool.is_empty() => return Err(Error::NoRoom),
            None => bundles.all[index].spilled = true,
        }
        bundles.all[index].place = place;
    }
    Ok(())
}
