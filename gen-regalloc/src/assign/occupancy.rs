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

/// What answers most questions about a register without a look at its reservations.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// The soonest reservation, which may be over by now.
    soonest: Span,
    /// The end of the latest.
    until: Point,
}

impl Summary {
    #[inline]
    fn of(list: &[Reservation]) -> Self {
        let ends = list.last().zip(list.first());
        ends.map_or_else(Self::default, |(soonest, latest)| Self { soonest: soonest.span, until: latest.span.to })
    }
}

#[derive(Default)]
pub(super) struct Occupancy {
    /// Each register's reservations, the latest first. The walk works at the end of these lists.
    registers: Vec<Vec<Reservation>>,
    summaries: Vec<Summary>,
    /// No reservation starts after this.
    last_start: Point,
}

impl Occupancy {
    pub(super) fn reset(&mut self, registers: u32) {
        self.registers.resize_with(self.registers.len().max(registers as usize), Vec::new);
        self.registers[..registers as usize].iter_mut().for_each(Vec::clear);
        self.summaries.clear();
        self.summaries.resize(registers as usize, Summary::default());
        self.last_start = Point::default();
    }

    /// The first of every `step`th of `registers` that may be free during `span`, or else one past their end.
    #[inline(always)]
    pub(super) fn skip_taken(&self, registers: Range<u32>, step: u32, span: Span) -> u32 {
        let (summaries, mut register) = (&self.summaries[..registers.end as usize], registers.start);
        while summaries.get(register as usize).is_some_and(|summary| summary.soonest.overlaps(span)) {
            register += step;
        }
        register
    }

    #[inline(always)]
    pub(super) fn is_free(&self, mut registers: Range<u32>, span: Span) -> bool {
        registers.all(|register| {
            let Summary { soonest, until } = self.summaries[register as usize];
            until <= span.from
                || span.to <= soonest.from
                || soonest.to <= span.from && has_gap(&self.registers[register as usize], span)
        })
    }

    /// Whether any reservation may start at `point` or later.
    #[inline]
    pub(super) fn has_plans_from(&self, point: Point) -> bool {
        self.last_start >= point
    }

    #[inline]
    pub(super) fn is_reserved_after(&self, register: u32, point: Point) -> bool {
        self.summaries[register as usize].until > point
    }

    /// The reservations of some registers that overlap `span`.
    pub(super) fn conflicts(&self, registers: Range<u32>, span: Span) -> impl Iterator<Item = &Reservation> {
        let lists = self.registers[registers.start as usize..registers.end as usize].iter();
        lists.flat_map(move |list| not_over(list, span.from).iter().rev().take_while(move |it| it.span.from < span.to))
    }

    /// Reserves registers for a span of a range, and forgets what was over before `now`.
    #[inline(always)]
    pub(super) fn reserve(&mut self, registers: Range<u32>, new: Reservation, now: Point) {
        self.last_start = self.last_start.max(new.span.from);
        let registers = registers.start as usize..registers.end as usize;
        for (list, summary) in self.registers[registers.clone()].iter_mut().zip(&mut self.summaries[registers]) {
            if summary.until <= now {
                list.clear();
                list.push(new);
                *summary = Summary { soonest: new.span, until: new.span.to };
            } else {
                insert(list, new, now);
                *summary = Summary::of(list);
            }
        }
    }

    pub(super) fn release(&mut self, registers: Range<u32>, range: RangeId) {
        for register in registers.start as usize..registers.end as usize {
            self.registers[register].retain(|reservation| reservation.range != range);
            self.summaries[register] = Summary::of(&self.registers[register]);
        }
    }
}

#[inline(never)]
fn has_gap(list: &[Reservation], span: Span) -> bool {
    not_over(list, span.from).last().is_none_or(|next| next.span.from >= span.to)
}

#[inline(never)]
fn insert(list: &mut Vec<Reservation>, new: Reservation, now: Point) {
    list.truncate(not_over(list, now).len());
    match not_over(list, new.span.to).len() {
        later if later == list.len() => list.push(new),
        later => list.insert(later, new),
    }
}

/// The reservations that end after `point`.
#[inline(always)]
fn not_over(list: &[Reservation], point: Point) -> &[Reservation] {
    match list {
        [] => list,
        [.., soonest] if soonest.span.to > point => list,
        [_] => &[],
        [others @ .., next, _] if next.span.to > point => &list[..others.len() + 1],
        _ => some_not_over(list, point),
    }
}

#[inline(never)]
fn some_not_over(list: &[Reservation], point: Point) -> &[Reservation] {
    &list[..list.partition_point(|reservation| reservation.span.to > point)]
}
