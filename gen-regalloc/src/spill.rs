//! Evicting live ranges until the demand for registers fits the file at every point.
//!
//! One sweep over the layout applies Belady's rule: where too much is live, evict what is needed latest. As in Braun and
//! Hack's "Register Spilling and Live-Range Splitting for SSA-Form Programs", what a loop does not use goes first.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::Error;
use crate::columns::Column;
use crate::point::{Point, Span};
use crate::ranges::{LiveRange, LiveRanges, Problem, RangeId};

/// A function that spills leaves this share of the file free. Assignment then seldom finds the file too fragmented,
/// and a scheduler can start fills early.
const SLACK_DIVISOR: u32 = 16;

/// How good it is to evict a range. The greatest goes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// How many of the loops around here use it.
    loops: Reverse<usize>,
    /// The steps until it is needed, weighted by what its eviction frees and costs.
    distance: u64,
}

#[derive(Default)]
pub(crate) struct Spiller {
    /// By how many registers the demand at each point exceeds that at the point before.
    changes: SecondaryMap<Point, i32>,
    /// The ranges that the sweep has not reached, and those that it has.
    pending: BinaryHeap<Reverse<(Point, RangeId)>>,
    active: Vec<RangeId>,
}

impl Spiller {
    /// Gives the greatest demand that there was before.
    pub(crate) fn spill(&mut self, problem: Problem, ranges: &mut LiveRanges) -> Result<u32, Error> {
        let (points, capacity) = (2 * problem.program.steps.len(), problem.file.capacity());
        self.changes.clear();
        self.changes.resize(points + 1);
        ranges.all.values().for_each(|range| self.change(problem, range.column, range.span, 1));
        let (_, peak) =
            self.changes.values().fold((0, 0), |(now, peak), change| (now + change, peak.max(now + change)));
        if peak as u32 <= capacity {
            return Ok(peak as u32);
        }

        ranges.find_accesses(problem);
        self.active.clear();
        self.pending.clear();
        self.pending.extend(ranges.all.iter().map(|(id, range)| Reverse((range.span.from, id))));
        let (goal, mut demand) = (capacity - capacity / SLACK_DIVISOR, 0u32);
        for point in (0..points).map(Point::new) {
            demand = demand.wrapping_add_signed(self.changes[point]);
            while demand > goal
                && let Some(victim) = self.victim(problem, ranges, point)
            {
                demand -= problem.columns.all[ranges.all[victim].column].size;
                self.evict(problem, ranges, victim, point);
            }
            if demand > capacity {
                return Err(self.failure(problem, ranges, point, demand));
            }
        }
        Ok(peak as u32)
    }

    /// Adds a column to the demand within `window`, `times` times.
    #[inline]
    fn change(&mut self, problem: Problem, column: Column, window: Span, times: i32) {
        let registers = times * problem.columns.all[column].size as i32;
        for span in problem.columns.spans(column, window) {
            self.changes[span.from] += registers;
            self.changes[span.to] -= registers;
        }
    }

    fn victim(&mut self, problem: Problem, ranges: &LiveRanges, point: Point) -> Option<RangeId> {
        while let Some(&Reverse((from, id))) = self.pending.peek()
            && from <= point
        {
            self.pending.pop();
            self.active.push(id);
        }
        self.active.retain(|&id| point < ranges.all[id].span.to);
        let rated = self.active.iter().filter_map(|&id| Some((merit(problem, ranges, &ranges.all[id], point)?, id)));
        rated.max().map(|(_, id)| id)
    }

    /// Evicts a range at `point`, and takes the gaps that this leaves out of the demand at the later points.
    fn evict(&mut self, problem: Problem, ranges: &mut LiveRanges, victim: RangeId, point: Point) {
        let LiveRange { column, span: old, .. } = ranges.all[victim];
        let mut gap_start = point;
        for id in ranges.evict(problem, victim, point.step()) {
            let span = ranges.all[id].span;
            if span.from > point {
                self.change(problem, column, Span { from: gap_start, to: span.from }, -1);
                self.pending.push(Reverse((span.from, id)));
                gap_start = span.to;
            }
        }
        self.change(problem, column, Span { from: gap_start, ..old }, -1);
    }

    #[cold]
    fn failure(&self, problem: Problem, ranges: &LiveRanges, point: Point, demand: u32) -> Error {
        let live =
            self.active.iter().map(|&id| &ranges.all[id]).filter(|it| problem.columns.is_needed(it.column, point));
        let newest = live.max_by_key(|range| range.span.from).map_or(Column::default(), |range| range.column);
        let ((inst, reg), registers) = (problem.names(point.step(), newest), problem.file.capacity());
        match problem.file.may_spill {
            true => Error::NoRoom { inst, reg, demand, registers },
            false => Error::Pressure { inst, reg, demand, registers },
        }
    }
}

/// `None` if evicting the range would free nothing at `point`, or cannot be done.
fn merit(problem: Problem, ranges: &LiveRanges, range: &LiveRange, point: Point) -> Option<Merit> {
    let (column, step) = (range.column, point.step());
    if !ranges.may_evict(problem, column) || !problem.columns.is_needed(column, point) {
        return None;
    }
    let accesses = ranges.accesses(column, range.span);
    let (past, future) = accesses.split_at(accesses.partition_point(|access| access.step < step));
    let (previous, next) = (past.last().map(|it| it.step.early()), future.first().map(|it| it.step.early()));
    if next == Some(step.early()) {
        return None;
    }
    let uses = |around: Span| previous.is_some_and(|at| at >= around.from) || next.is_some_and(|at| at < around.to);
    let mut loops = problem.loops_around(step).map(|(_, span)| span).skip_while(|&around| !uses(around));
    let innermost = loops.next();
    let ahead = |to: Point| Span { from: point, to }.len();
    let distance = match (innermost, next) {
        (Some(around), _) if next.is_none_or(|at| at >= around.to) => {
            let first = ranges.accesses(column, around).first().map_or(around.from, |access| access.step.early());
            ahead(around.to) + Span { to: first, ..around }.len()
        }
        _ => next.map_or(u32::MAX, ahead),
    };
    // A spill costs as much as a fill. It has been paid for if the column is split, and is cheap outside the loop.
    let is_invariant = |around: Span| past.first().is_some_and(|def| def.writes && def.step.early() < around.from);
    let weight = match innermost {
        _ if ranges.recipe(column).is_some() => 16,
        _ if ranges.is_split(column) => 2,
        Some(around) if is_invariant(around) && !accesses.iter().rev().take(4).any(|access| access.writes) => 2,
        _ => 1,
    };
    let freed = problem.columns.all[column].size.min(2);
    let loops = Reverse(usize::from(innermost.is_some()) + loops.count());
    Some(Merit { loops, distance: u64::from(distance) * u64::from(weight * freed) })
}
