//! How the addresses of a message's lanes lie relative to each other, and the turns that they take at memory.
//!
//! Working that out costs more than moving the data. But the next thread mostly has the same pattern at another address,
//! so the last ones are kept.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, mask32x16, u32x8, u32x16};

use crate::memory::Reach;
use crate::registers::lanes_of;

/// The bytes that the data port reaches in one turn.
pub(super) const CACHE_LINE: u32 = 64;
const LOCAL_BANKS: u32 = 16;
/// How many patterns are kept. Neighbouring instructions use different ones.
const KEPT: usize = 32;

/// How eight lanes' elements lie in memory.
#[derive(Clone, Copy, Default)]
pub(super) enum Half {
    /// None of them is on.
    #[default]
    Idle,
    /// All at the first one's offset.
    Uniform,
    /// Dwords in a row, from the first one's offset.
    Consecutive,
    Scattered,
}

/// Up to 16 lanes' accesses, wherever they start.
#[derive(Clone, Copy, Default)]
pub(super) struct Pattern {
    /// From the lowest address to each lane's. It is 0 for a lane that is off.
    pub offsets: [u32; 16],
    pub lanes: u32,
    /// The bytes that each lane touches.
    extent: u32,
    /// The greatest offset.
    span: u32,
    /// Whether the lanes are the first few, and follow each other without gaps.
    pub is_consecutive: bool,
    pub halves: [Half; 2],
    turns: Option<Turns>,
}

/// The turns that a pattern took when it was last asked.
#[derive(Clone, Copy)]
struct Turns {
    is_local: bool,
    /// Its lowest address, modulo what matters.
    phase: u32,
    count: u32,
}

#[derive(Default)]
pub(crate) struct Patterns([Pattern; KEPT]);

impl Patterns {
    /// The place for the instruction with this index.
    #[inline(always)]
    pub(super) fn of(&mut self, index: usize) -> &mut Pattern {
        &mut self.0[index % KEPT]
    }
}

impl Pattern {
    /// Becomes the pattern of `lanes`, which touch `extent` bytes from each of their `addresses`. Returns the lowest.
    #[inline(always)]
    pub fn adopt<S: Simd>(&mut self, addresses: u32x16<S>, lanes: u32, extent: u32) -> u32 {
        let simd = addresses.simd;
        if (self.lanes, self.extent) == (lanes, extent) {
            let first = lanes.trailing_zeros() as usize % 16;
            let lowest =
                (if first == 0 { addresses[0] } else { addresses.to_array()[first] }).wrapping_sub(self.offsets[first]);
            let matching = (u32x16::load_array(simd, self.offsets) + lowest).simd_eq(addresses).to_bitmask() as u32;
            if lanes & !matching == 0 && lowest.checked_add(self.span).is_some() {
                return lowest;
            }
        }
        let enabled = mask32x16::from_bitmask(simd, lanes.into()).to_vector().cast_unsigned();
        let lowest = (addresses | !enabled).reduce_min();
        let offsets = (addresses - lowest) & enabled;
        let (span, (low, high)) = (offsets.reduce_max(), offsets.split());
        let in_order = offsets.simd_eq(lane_numbers(simd) * extent).to_bitmask() as u32;
        *self = Self {
            offsets: offsets.to_array(),
            lanes,
            extent,
            span,
            is_consecutive: in_order == lanes && lanes & (lanes + 1) == 0,
            halves: [Half::of(low, lanes & 0xff, extent), Half::of(high, lanes >> 8, extent)],
            turns: None,
        };
        lowest
    }

    #[inline(always)]
    pub fn reach(&self) -> Reach<'_> {
        let (extent, is_dense) = (self.extent as usize, self.span == 0 || self.is_consecutive);
        Reach { lanes: self.lanes, offsets: &self.offsets, extent, length: self.span as usize + extent, is_dense }
    }

    /// The turns that it takes from `address`: one for each cache line, or in local memory for each dword of the busiest
    /// bank.
    #[inline(always)]
    pub fn turns<S: Simd>(&mut self, simd: S, address: u64, is_local: bool) -> u32 {
        let phase = address as u32 % if is_local { 4 } else { CACHE_LINE };
        if let Some(known) = self.turns.filter(|known| (known.is_local, known.phase) == (is_local, phase)) {
            return known.count;
        }
        let starts = u32x16::load_array(simd, self.offsets) + phase;
        let count = match self.span.saturating_add(phase + self.extent) {
            ..=CACHE_LINE => 1,
            _ if is_local => bank_turns(starts, self.lanes, self.extent),
            _ => cache_lines(starts, self.lanes, self.extent),
        };
        self.turns = Some(Turns { is_local, phase, count });
        count
    }
}

impl Half {
    #[inline(always)]
    fn of<S: Simd>(offsets: u32x8<S>, lanes: u32, extent: u32) -> Self {
        let (first, dwords) = (offsets[0], lane_numbers(offsets.simd).split().0 << 2);
        match offsets - first {
            _ if lanes == 0 => Self::Idle,
            steps if steps.simd_eq(0).all_true() => Self::Uniform,
            steps if extent >= 4 && steps.simd_eq(dwords).all_true() && first < !31 => Self::Consecutive,
            _ => Self::Scattered,
        }
    }
}

/// The cache lines that `lanes` touch with `extent` bytes each, at most a line's worth.
#[inline(always)]
fn cache_lines<S: Simd>(starts: u32x16<S>, lanes: u32, extent: u32) -> u32 {
    let (first, last) = (starts >> CACHE_LINE.ilog2(), (starts + (extent - 1)) >> CACHE_LINE.ilog2());
    let straddling = lanes & !(first.simd_eq(last).to_bitmask() as u32);
    let mut count = distinct(first, lanes).count_ones();
    for lane in lanes_of(if straddling == 0 { 0 } else { distinct(last, straddling) }) {
        count += u32::from(first.simd_eq(last[lane]).to_bitmask() as u32 & lanes == 0);
    }
    count
}

/// The different dwords that `lanes` touch in the busiest bank of local memory.
#[inline(always)]
fn bank_turns<S: Simd>(starts: u32x16<S>, lanes: u32, extent: u32) -> u32 {
    let (simd, dwords) = (starts.simd, starts >> 2);
    let mut counts = u32x16::splat(simd, 0);
    for lane in lanes_of(distinct(dwords, lanes)) {
        let from_first = ((lane_numbers(simd) - dwords[lane]) & (LOCAL_BANKS - 1)).cast_signed();
        counts -= from_first.simd_lt(extent.div_ceil(4) as i32).to_vector().cast_unsigned();
    }
    counts.reduce_max()
}

#[inline(always)]
pub(super) fn lane_numbers<S: Simd>(simd: S) -> u32x16<S> {
    u32x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// Those of `lanes` whose value no earlier one has.
#[inline(always)]
fn distinct<S: Simd>(values: u32x16<S>, lanes: u32) -> u32 {
    let before = values.shift_elements_right::<1>(0).cast_signed();
    let (rises, falls) = (before.simd_lt(values.cast_signed()), before.simd_gt(values.cast_signed()));
    if lanes & (lanes + 1) == 0 && falls.to_bitmask() as u32 & lanes == 0 {
        return (rises.to_bitmask() as u32 | 1) & lanes;
    }
    let (mut rest, mut firsts, each) = (lanes, 0, values.to_array());
    while let Some(lane) = lanes_of(rest).next() {
        firsts |= 1 << lane;
        rest &= !(values.simd_eq(each[lane % 16]).to_bitmask() as u32);
    }
    firsts
}
