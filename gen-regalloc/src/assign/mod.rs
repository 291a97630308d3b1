//! Giving each live range a place, in one walk over the layout.
//!
//! Ranges that an operand ties together are placed at once, as a *unit*. The demand fits by now, but a unit may find
//! the free registers scattered. The walk then [makes room](repair) for it, and goes on.

mod banks;
mod occupancy;
mod repair;

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::mem;
use core::ops::Range;

use self::banks::{Conflicts, Rivals};
use self::occupancy::{Occupancy, Reservation};
use crate::calendar::Calendar;
use crate::columns::ColumnData;
use crate::point::{Point, Span, Step};
use crate::ranges::{Entry, LiveRange, LiveRanges, Problem, RangeId};
use crate::{Error, Role};

/// A range of more points than this stays out of the way of the short ones.
const LONG: u32 = 256;

/// Ranges that keep their distances from each other. Most are alone, and the search has a copy for an array of one.
#[derive(Default)]
struct Unit<Ranges = Vec<RangeId>> {
    ranges: Ranges,
    /// The offsets in their bundle that they cover, and the bundle's alignment.
    offsets: Range<u32>,
    align: u32,
}

/// The walk's memory.
#[derive(Default)]
pub(crate) struct Assigner {
    occupancy: Occupancy,
    rivals: Rivals,
    /// The ranges that there were at the start, by the points at which they start, and those that the walk has split
    /// off.
    waiting: Calendar,
    split_off: BinaryHeap<Reverse<(Point, RangeId)>>,
    unit: Unit,
    /// The ranges in a unit's way, each with the first step at which it is.
    victims: Vec<(RangeId, Step)>,
}

impl Assigner {
    pub(crate) fn assign(&mut self, problem: Problem, ranges: &mut LiveRanges) -> Result<(), Error> {
        self.occupancy.reset(problem.file.registers);
        self.rivals.collect(problem);
        self.split_off.clear();
        self.waiting.reset(2 * problem.program.steps.len());
        ranges.all.iter().rev().for_each(|(id, range)| self.waiting.add(range.span.from, id));
        let mut waiting = mem::take(&mut self.waiting);
        let mut walk = Walk { problem, ranges, memory: self, now: Step::default(), turn: 0, detours: [0; 2] };
        let outcome = walk.run(&mut waiting);
        self.waiting = waiting;
        outcome
    }
}

struct Walk<'a> {
    problem: Problem<'a>,
    ranges: &'a mut LiveRanges,
    memory: &'a mut Assigner,
    now: Step,
    /// Where the search for a short range's place starts.
    turn: u32,
    /// Where it starts instead, in the lower and the upper half of the file, when the other half would conflict.
    detours: [u32; 2],
}

impl Walk<'_> {
    /// Places the ranges by their starts, and those with one start by their numbers.
    fn run(&mut self, waiting: &mut Calendar) -> Result<(), Error> {
        let mut first = waiting.take_next();
        loop {
            let next = match self.memory.split_off.peek() {
                Some(&Reverse(other)) if first.is_none_or(|first| other < first) => {
                    self.memory.split_off.pop().map(|it| it.0)
                }
                _ => mem::replace(&mut first, waiting.take_next()),
            };
            let Some((from, id)) = next else { return Ok(()) };
            if self.ranges.all[id].place.is_none() && !self.ranges.all[id].span.is_empty() {
                self.now = from.step();
                self.place(id)?;
            }
        }
    }

    #[inline(always)]
    fn column(&self, id: RangeId) -> &ColumnData {
        &self.problem.columns.all[self.ranges.all[id].column]
    }

    fn place(&mut self, id: RangeId) -> Result<(), Error> {
        let LiveRange { column, span, entry, .. } = self.ranges.all[id];
        if let (Some(place), Entry::Born) = (self.column(id).fixed, entry) {
            if place < self.problem.file.reserved || !self.is_free(id, place, span) {
                return Err(Error::Shape(self.problem.names(self.now, column).1));
            }
            self.take(id, place);
            return Ok(());
        }
        let &ColumnData { offset, size, align, .. } = self.column(id);
        if offset == 0
            && !self.problem.columns.has_right(column)
            && let Some(place) = self.search(&Unit { ranges: [id], offsets: 0..size, align })
        {
            self.take(id, place);
            return Ok(());
        }
        self.place_with_neighbours(id)
    }

    /// Also serves a range that is alone, but for which there is no free place.
    #[inline(never)]
    fn place_with_neighbours(&mut self, id: RangeId) -> Result<(), Error> {
        let mut unit = mem::take(&mut self.memory.unit);
        let outcome =
            self.gather(id, &mut unit).and_then(|()| match self.search(&unit).or_else(|| self.clear(&unit)) {
                Some(place) => {
                    self.take_unit(&unit, place);
                    Ok(())
                }
                None => self.start_afresh(id, &mut unit),
            });
        self.memory.unit = unit;
        outcome
    }

    /// Finds the ranges that are tied to `id`. One that has a place already gives it up.
    fn gather(&mut self, id: RangeId, unit: &mut Unit) -> Result<(), Error> {
        let &ColumnData { offset, size, align, .. } = self.column(id);
        (unit.offsets, unit.align) = (offset..offset + size, align);
        unit.ranges.clear();
        unit.ranges.push(id);
        let (columns, mut done) = (self.problem.columns, 0);
        while let Some(&member) = unit.ranges.get(done) {
            done += 1;
            let LiveRange { column, span, .. } = self.ranges.all[member];
            let left = (columns.all[column].offset > 0).then(|| (column.left(), column.left()));
            let right = columns.has_right(column).then(|| (column, column.right()));
            for (tied, neighbour) in left.into_iter().chain(right) {
                for step in columns.ties(tied, span) {
                    if let Some(placed) =
                        self.ranges.at(neighbour, step).filter(|&it| self.ranges.all[it].place.is_some())
                    {
                        self.evict(placed, self.now)?;
                    }
                    if let Some(other) = self.ranges.at(neighbour, step).filter(|it| !unit.ranges.contains(it)) {
                        let offset = columns.all[neighbour].offset;
                        unit.offsets = unit.offsets.start.min(offset)..unit.offsets.end.max(offset + size);
                        unit.ranges.push(other);
                    }
                }
            }
        }
        Ok(())
    }

    /// The places that suit a run of registers, from `least` up.
    fn places(&self, offsets: &Range<u32>, align: u32, least: u32) -> impl Iterator<Item = u32> + use<> {
        self.place_bounds(offsets, align, least).step_by(align as usize)
    }

    /// The first of those, and where they end.
    #[inline]
    fn place_bounds(&self, offsets: &Range<u32>, align: u32, least: u32) -> Range<u32> {
        let least = least.max(self.problem.file.reserved);
        let first = least + (offsets.start.wrapping_sub(least) & (align - 1));
        first..(self.problem.file.registers + 1).saturating_sub(offsets.end - offsets.start)
    }

    /// Each range of a unit with its own place, if the unit is at `place`.
    fn members(&self, unit: &Unit<impl AsRef<[RangeId]>>, place: u32) -> impl Iterator<Item = (RangeId, u32)> {
        unit.ranges.as_ref().iter().map(move |&id| (id, place + self.column(id).offset - unit.offsets.start))
    }

    #[inline]
    fn is_free(&self, id: RangeId, place: u32, window: Span) -> bool {
        let registers = place..place + self.column(id).size;
        let mut spans = self.problem.columns.spans(self.ranges.all[id].column, window);
        spans.all(|span| self.memory.occupancy.is_free(registers.clone(), span))
    }

    /// A free place, outside the bank that would cost most if there is one. Short ranges take the registers in turn,
    /// which leaves a scheduler the most freedom, and long ones gather at the file's start.
    #[inline]
    fn search(&mut self, unit: &Unit<impl AsRef<[RangeId]>>) -> Option<u32> {
        if let Some(place) = self.inherited(unit) {
            return Some(place);
        }
        let (is_long, shunned) = (!self.is_short(unit.ranges.as_ref()[0]), self.costliest_bank(unit));
        let is_apart = |place: u32| Some(place & self.problem.file.bank_bits) != shunned;
        let first = self.first_fit(unit, if is_long { 0 } else { self.turn }, |_| true)?;
        if is_apart(first) {
            self.turn = if is_long { self.turn } else { first + unit.offsets.len() as u32 };
            return Some(first);
        }
        let side = usize::from(2 * first < self.problem.file.registers);
        let place = self.first_fit(unit, if is_long { first } else { self.detours[side] }, is_apart).unwrap_or(first);
        self.detours[side] = if is_long { self.detours[side] } else { place + unit.offsets.len() as u32 };
        Some(place)
    }

    /// The first free place from `start` on that `suits`, going round the file.
    #[inline]
    fn first_fit(&self, unit: &Unit<impl AsRef<[RangeId]>>, start: u32, suits: impl Fn(u32) -> bool) -> Option<u32> {
        let (lead, occupancy) = (unit.ranges.as_ref()[0], &self.memory.occupancy);
        let (LiveRange { column, span, .. }, data) = (self.ranges.all[lead], self.column(lead));
        let mut spans = self.problem.columns.spans(column, span);
        // Most places fail at the first span of the first range, and most units have no other.
        let (first_span, shift) = (spans.next().unwrap_or_default(), data.offset - unit.offsets.start);
        let is_all = unit.ranges.as_ref().len() == 1 && spans.next().is_none();
        let is_free = |place: u32| {
            occupancy.is_free(place + shift..place + shift + data.size, first_span)
                && (is_all || self.is_unit_free(unit, place))
        };
        let mut places = self.place_bounds(&unit.offsets, unit.align, start);
        for _ in 0..2 {
            while !places.is_empty() {
                let place =
                    occupancy.skip_taken(places.start + shift..places.end + shift, unit.align, first_span) - shift;
                if place < places.end && suits(place) && is_free(place) {
                    return Some(place);
                }
                places.start = place + unit.align;
            }
            places = self.place_bounds(&unit.offsets, unit.align, 0);
            places.end = places.end.min(start);
        }
        None
    }

    #[inline(never)]
    fn is_unit_free(&self, unit: &Unit<impl AsRef<[RangeId]>>, place: u32) -> bool {
        self.members(unit, place).all(|(id, own)| self.is_free(id, own, self.ranges.all[id].span))
    }

    #[inline]
    fn costliest_bank(&self, unit: &Unit<impl AsRef<[RangeId]>>) -> Option<u32> {
        if self.memory.rivals.is_empty {
            return None;
        }
        let mut conflicts = Conflicts::default();
        for (id, offset) in self.members(unit, 0) {
            let LiveRange { column, span, .. } = self.ranges.all[id];
            self.memory.rivals.weigh(self.problem, self.ranges, (column, span), offset, &mut conflicts);
        }
        conflicts.worst()
    }

    /// The place of an operand that dies in the present step, if that is reserved again later. A chain of values that
    /// leads back to a loop's parameter then stays in the parameter's register, where little else would fit.
    #[inline]
    fn inherited(&self, unit: &Unit<impl AsRef<[RangeId]>>) -> Option<u32> {
        let &[id] = unit.ranges.as_ref() else { return None };
        let (Problem { program, columns, .. }, span) = (self.problem, self.ranges.all[id].span);
        if !self.memory.occupancy.has_plans_from(span.from) {
            return None;
        }
        let sources = program.operands[self.now].iter().filter(|operand| operand.role == Role::Read);
        let places = sources
            .filter_map(|source| self.ranges.all[self.ranges.at(columns.homes[source.first].column, self.now)?].place);
        places.filter(|&place| self.memory.occupancy.is_reserved_after(place, span.to)).find(|&place| {
            self.place_bounds(&unit.offsets, unit.align, place).next() == Some(place) && self.is_free(id, place, span)
        })
    }

    /// Whether a range ends soon, and can be moved at any step if it gets in the way.
    fn is_short(&self, id: RangeId) -> bool {
        let (span, program) = (self.ranges.all[id].span, self.problem.program);
        span.len() <= LONG && span.to <= program.block_span(program.block_of(span.from.step())).to
    }

    fn take(&mut self, id: RangeId, place: u32) {
        self.ranges.all[id].place = Some(place);
        let LiveRange { column, span, .. } = self.ranges.all[id];
        let spans = self.problem.columns.spans(column, Span { from: span.from.max(self.now.early()), ..span });
        let registers = place..place + self.column(id).size;
        for span in spans.rev() {
            self.memory.occupancy.reserve(registers.clone(), Reservation { span, range: id }, self.now.early());
        }
    }

    fn take_unit(&mut self, unit: &Unit, place: u32) {
        unit.ranges.iter().for_each(|&id| self.take(id, place + self.column(id).offset - unit.offsets.start));
    }
}
