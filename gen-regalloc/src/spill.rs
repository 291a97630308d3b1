//! Evicting live ranges until the demand for registers fits the file at every point.
//!
//! One sweep over the layout applies Belady's rule: where too much is live, evict what is needed latest. As in Braun
//! and Hack's "Register Spilling and Live-Range Splitting for SSA-Form Programs", what a loop does not use goes first.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;

use crate::Error;
use crate::calendar::Calendar;
use crate::columns::Column;
use crate::point::{Point, Span};
use crate::ranges::{LiveRange, LiveRanges, Problem, RangeId};

/// A function that spills leaves this share of the file free. Assignment then seldom finds the file too fragmented,
/// and a scheduler can start fills early.
const SLACK_DIVISOR: u32 = 16;
/// How many times a constant can be made again for the price of a spill and a fill.
const REMATERIALISATIONS_PER_SPILL: u32 = 16;

/// What speaks for evicting a range.
#[derive(Clone, Copy)]
struct Prospect {
    /// How many of the loops around here use it.
    loops: u16,
    /// When it is next needed. If that is in the next iteration, the count goes on past the loop's end.
    needed: Point,
    /// What its eviction frees, over what it costs.
    weight: u32,
}

impl Prospect {
    /// The greatest goes first: that which the fewest loops use, and then that which is needed latest.
    fn merit(self, now: Point) -> u64 {
        let distance = u64::from(Span { from: now, to: self.needed }.len()) * u64::from(self.weight);
        u64::from(u16::MAX - self.loops) << 48 | distance
    }
}

/// A range that the sweep has reached.
struct Active {
    id: RangeId,
    /// `None` if evicting it would free nothing, or cannot be done. This holds before the point `until`.
    prospect: Option<Prospect>,
    until: Point,
}

#[derive(Default)]
pub(crate) struct Spiller {
    /// By how many registers the demand at each point exceeds that at the point before.
    changes: Vec<i32>,
    /// The ranges that the sweep has not reached, and those that it has.
    pending: Calendar,
    active: Vec<Active>,
    /// The best to evict, from worst to best, each as its merit and its place in `active`.
    victims: Vec<(u64, usize)>,
}

impl Spiller {
    /// Gives the greatest demand that there was before.
    pub(crate) fn spill(&mut self, problem: Problem, ranges: &mut LiveRanges) -> Result<u32, Error> {
        let (points, capacity) = (2 * problem.program.steps.len(), problem.file.capacity());
        self.changes.clear();
        self.changes.resize(points + 1, 0);
        for (column, data) in &problem.columns.all {
            add_demand(&mut self.changes, problem.columns.all_spans(column).iter().copied(), data.size as i32);
        }
        let (_, peak) = self.changes.iter().fold((0, 0), |(now, peak), change| (now + change, peak.max(now + change)));
        if peak as u32 <= capacity {
            return Ok(peak as u32);
        }

        ranges.find_accesses(problem);
        self.active.clear();
        self.pending.reset(points);
        ranges.all.iter().for_each(|(id, range)| self.pending.add(range.span.from, id));
        let (goal, mut demand) = (capacity - capacity / SLACK_DIVISOR, 0u32);
        for point in (0..points).map(Point::new) {
            demand = demand.wrapping_add_signed(self.changes[point.index()]);
            if demand <= goal {
                continue;
            }
            self.rank_victims(problem, ranges, point, (demand - goal) as usize);
            while demand > goal
                && let Some((_, index)) = self.victims.pop()
            {
                let victim = self.active[index].id;
                self.active[index].until = point;
                demand -= problem.columns.all[ranges.all[victim].column].size;
                self.evict(problem, ranges, victim, point);
            }
            if demand > capacity {
                return Err(self.failure(problem, ranges, point, demand));
            }
        }
        Ok(peak as u32)
    }

    /// Takes a column out of the demand within `window`.
    fn relieve(&mut self, problem: Problem, column: Column, window: Span) {
        let registers = problem.columns.all[column].size as i32;
        add_demand(&mut self.changes, problem.columns.spans(column, window), -registers);
    }

    /// Finds the `count` best ranges to evict at `point`.
    fn rank_victims(&mut self, problem: Problem, ranges: &LiveRanges, point: Point, count: usize) {
        self.active.extend(self.pending.take_until(point).map(|id| Active { id, prospect: None, until: point }));
        self.victims.clear();
        let mut index = 0;
        self.active.retain_mut(|active| {
            if active.until <= point {
                let range = &ranges.all[active.id];
                if range.span.to <= point {
                    return false;
                }
                (active.prospect, active.until) = assess(problem, ranges, range, point);
            }
            self.victims.extend(active.prospect.map(|prospect| (prospect.merit(point), index)));
            index += 1;
            true
        });
        if let Some(others) = self.victims.len().checked_sub(count) {
            self.victims.select_nth_unstable(others);
            self.victims.drain(..others);
        }
        self.victims.sort_unstable();
    }

    /// Evicts a range at `point`, and takes the gaps that this leaves out of the demand at the later points.
    fn evict(&mut self, problem: Problem, ranges: &mut LiveRanges, victim: RangeId, point: Point) {
        let LiveRange { column, span: old, .. } = ranges.all[victim];
        let mut gap_start = point;
        for id in ranges.evict(problem, victim, point.step()) {
            let span = ranges.all[id].span;
            if span.from > point {
                self.relieve(problem, column, Span { from: gap_start, to: span.from });
                self.pending.add(span.from, id);
                gap_start = span.to;
            }
        }
        self.relieve(problem, column, Span { from: gap_start, ..old });
    }

    #[cold]
    fn failure(&self, problem: Problem, ranges: &LiveRanges, point: Point, demand: u32) -> Error {
        let live =
            self.active.iter().map(|it| &ranges.all[it.id]).filter(|it| problem.columns.is_needed(it.column, point));
        let newest = live.max_by_key(|range| range.span.from).map_or(Column::default(), |range| range.column);
        let ((inst, reg), registers) = (problem.names(point.step(), newest), problem.file.capacity());
        match problem.file.may_spill {
            true => Error::NoRoom { inst, reg, demand, registers },
            false => Error::Pressure { inst, reg, demand, registers },
        }
    }
}

#[inline(always)]
fn add_demand(changes: &mut [i32], spans: impl Iterator<Item = Span>, registers: i32) {
    for span in spans {
        changes[span.from.index()] += registers;
        changes[span.to.index()] -= registers;
    }
}

/// A range's prospect at `point`, and until when that holds.
fn assess(problem: Problem, ranges: &LiveRanges, range: &LiveRange, point: Point) -> (Option<Prospect>, Point) {
    let (column, step) = (range.column, point.step());
    let life = match problem.columns.spans(column, Span { from: point, ..range.span }).next() {
        Some(life) if !ranges.may_evict(problem, column) => return (None, life.to),
        Some(life) if life.from == point => life,
        later => return (None, later.map_or(range.span.to, |life| life.from)),
    };
    let accesses = ranges.accesses(column, range.span);
    let (past, future) = accesses.split_at(accesses.partition_point(|access| access.step < step));
    let (previous, next) = (past.last().map(|it| it.step.early()), future.first().map(|it| it.step.early()));
    if next == Some(step.early()) {
        return (None, step.next().early());
    }
    let uses = |around: Span| previous.is_some_and(|at| at >= around.from) || next.is_some_and(|at| at < around.to);
    let mut loops = problem.loops_around(step).map(|(_, span)| span).skip_while(|&around| !uses(around));
    let innermost = loops.next();
    let needed = match innermost {
        Some(around) if next.is_none_or(|at| at >= around.to) => {
            let first = ranges.accesses(column, around).first().map_or(around.from, |access| access.step.early());
            Point::from_u32(around.to.as_u32() + Span { to: first, ..around }.len())
        }
        _ => next.unwrap_or(range.span.to),
    };
    // A spill costs as much as a fill. It has been paid for if the column is split, and is cheap outside the loop.
    let is_invariant = |around: Span| ranges.last_write(column).is_none_or(|write| write.early() < around.from);
    let cheapness = match ranges.recipe(column) {
        Some(_) => REMATERIALISATIONS_PER_SPILL,
        _ if ranges.is_split(column) || innermost.is_some_and(is_invariant) => 2,
        _ => 1,
    };
    // A message for one register costs nearly as much as one for two.
    let weight = cheapness * problem.columns.all[column].size.min(2);
    let block_end = problem.program.block_span(problem.program.block_of(step)).to;
    let prospect = Prospect {
        loops: u16::try_from(innermost.into_iter().chain(loops).count()).unwrap_or(u16::MAX),
        needed,
        weight,
    };
    (Some(prospect), life.to.min(block_end).min(next.unwrap_or(life.to)))
}
