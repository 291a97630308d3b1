//! Which range has each register, from now on.

use alloc::vec::Vec;
use core::ops::Range;

use crate::point::{Point, Span};
use crate::ranges::RangeId;

#[derive(Clone, Copy)]
pub(super) struct Reservation {
    pub(super) span: Span,
    pub(super) range: RangeId,
}

#[derive(Default)]
pub(super) struct Occupancy {
    /// Each register's reservations, the latest first. The walk works at the end of these lists.
    registers: Vec<Vec<Reservation>>,
}

impl Occupancy {
    pub(super) fn reset(&mut self, registers: u32) {
        self.registers.resize_with(self.registers.len().max(registers as usize), Vec::new);
        self.registers.iter_mut().for_each(Vec::clear);
    }

    #[inline]
    fn lists(&self, registers: Range<u32>) -> &[Vec<Reservation>] {
        &self.registers[registers.start as usize..registers.end as usize]
    }

    #[inline(always)]
    pub(super) fn is_free(&self, registers: Range<u32>, span: Span) -> bool {
        self.lists(registers)
            .iter()
            .all(|list| not_over(list, span.from).last().is_none_or(|it| it.span.from >= span.to))
    }

    pub(super) fn is_reserved_after(&self, register: u32, point: Point) -> bool {
        self.registers[register as usize].first().is_some_and(|latest| latest.span.to > point)
    }

    /// The reservations of some registers that overlap `span`.
    pub(super) fn conflicts(&self, registers: Range<u32>, span: Span) -> impl Iterator<Item = &Reservation> {
        let lists = self.lists(registers).iter();
        lists.flat_map(move |list| not_over(list, span.from).iter().rev().take_while(move |it| it.span.from < span.to))
    }

    /// Reserves registers for the spans of a range, and forgets what was over before `now`.
    #[inline]
    pub(super) fn reserve(
        &mut self,
        registers: Range<u32>,
        range: RangeId,
        spans: impl DoubleEndedIterator<Item = Span> + Clone,
        now: Point,
    ) {
        for list in &mut self.registers[registers.start as usize..registers.end as usize] {
            list.truncate(not_over(list, now).len());
            for span in spans.clone().rev() {
                match not_over(list, span.to).len() {
                    later if later == list.len() => list.push(Reservation { span, range }),
                    later => list.insert(later, Reservation { span, range }),
                }
            }
        }
    }

    pub(super) fn release(&mut self, registers: Range<u32>, range: RangeId) {
        for list in &mut self.registers[registers.start as usize..registers.end as usize] {
            list.retain(|reservation| reservation.range != range);
        }
    }
}

/// The reservations that end after `point`.
#[inline(always)]
fn not_over(list: &[Reservation], point: Point) -> &[Reservation] {
    match list {
        [] => list,
        [.., soonest] if soonest.span.to > point => list,
        [_] => &[],
        _ => some_not_over(list, point),
    }
}

#[inline(never)]
fn some_not_over(list: &[Reservation], point: Point) -> &[Reservation] {
    &list[..list.partition_point(|reservation| reservation.span.to > point)]
}
