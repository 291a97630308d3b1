//! Turning placed live ranges into addresses and edits. Here the program leaves SSA form.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::calendar::Calendar;
use crate::cfg::BlockId;
use crate::columns::Column;
use crate::point::{Point, Span, Step};
use crate::program::StepKind;
use crate::ranges::{Entry, LiveRange, LiveRanges, Problem, inside};
use crate::{Allocation, Edit, EditKind};

/// The order of the edits before one step: what leaves its registers does so before others come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Spill,
    Move,
    Reload,
}

struct Pending {
    before: Step,
    phase: Phase,
    /// Moves keep the order in which assignment made them. The others go by slot, so that neighbours merge.
    rank: u32,
    kind: EditKind,
}

/// A bundle that is at some time in memory. Its size counts registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Spilled {
    size: u32,
    life: Span,
    first: Column,
}

#[derive(Default)]
pub(crate) struct Resolver {
    /// For each column that is ever filled, the end of its last range.
    filled_until: SecondaryMap<Column, Option<Point>>,
    /// The slot of each bundle's first column, in registers.
    slots: SecondaryMap<Column, u32>,
    spilled: Vec<Spilled>,
    /// The slots in use, by when they are free again.
    taken: BinaryHeap<Reverse<(Point, u32)>>,
    pending: Vec<Pending>,
    /// The ranges that writing has not reached, and for each column the end and the address of the last that it has.
    ahead: Calendar,
    current: Vec<(Point, u32)>,
}

impl Resolver {
    pub(crate) fn resolve(&mut self, problem: Problem, ranges: &LiveRanges, allocation: &mut Allocation) {
        allocation.spill_bytes = self.assign_slots(problem, ranges).saturating_mul(problem.file.register_bytes);
        self.pending.clear();
        for range in ranges.all.values().skip(problem.columns.all.len()).filter(|range| !range.span.is_empty()) {
            self.enter(problem, ranges, range);
            self.spill(problem, ranges, range);
        }
        self.pending.sort_unstable_by_key(|edit| (edit.before, edit.phase, edit.rank));
        self.pending.dedup_by(|next, edit| next.before == edit.before && absorb(&mut edit.kind, next.kind));
        self.write(problem, ranges, allocation);
    }

    /// Bundles of one size take over each other's slots. Gives the registers that all slots take.
    fn assign_slots(&mut self, problem: Problem, ranges: &LiveRanges) -> u32 {
        let columns = problem.columns;
        self.filled_until.clear();
        self.spilled.clear();
        for range in ranges.of_split_columns() {
            let is_filled = range.needs_reload(problem) && ranges.recipe(range.column).is_none();
            if is_filled || self.filled_until[range.column].is_some() {
                self.filled_until[range.column] = Some(range.span.to);
            }
            let first = first_of_bundle(problem, range.column);
            if is_filled && self.spilled.last().is_none_or(|last| last.first != first) {
                let bundle = core::iter::successors(Some(first), |&it| columns.has_right(it).then(|| it.right()));
                let life = bundle.clone().map(|column| columns.hull(column)).filter(|hull| !hull.is_empty());
                let size = bundle.map(|column| columns.all[column].size).sum();
                self.spilled.push(Spilled { size, life: life.fold(range.span, Span::hull), first });
            }
        }
        self.spilled.sort_unstable();
        let mut end = 0;
        for same_size in self.spilled.chunk_by(|a, b| a.size == b.size) {
            self.taken.clear();
            for &Spilled { size, life, first } in same_size {
                let is_over = self.taken.peek().is_some_and(|&Reverse((until, _))| until <= life.from);
                let reused = if is_over { self.taken.pop() } else { None };
                self.slots[first] = reused.map_or(end, |Reverse((_, slot))| slot);
                end += if reused.is_none() { size } else { 0 };
                self.taken.push(Reverse((life.to, self.slots[first])));
            }
        }
        end
    }

    /// A range's address, its column's slot, and their size, in bytes.
    fn extent(&self, problem: Problem, range: &LiveRange) -> [u32; 3] {
        let Some(place) = range.place else { unreachable!("assignment places every range or fails") };
        let data = &problem.columns.all[range.column];
        let slot = self.slots[first_of_bundle(problem, range.column)] + data.offset;
        [place, slot, data.size].map(|registers| registers.saturating_mul(problem.file.register_bytes))
    }

    /// Adds the edit that brings a column to a range's place.
    fn enter(&mut self, problem: Problem, ranges: &LiveRanges, range: &LiveRange) {
        let [address, slot, bytes] = self.extent(problem, range);
        let (phase, rank, kind) = match range.entry {
            Entry::Moved { from, order } => {
                (Phase::Move, order, EditKind::Move { from: from * problem.file.register_bytes, to: address, bytes })
            }
            _ if !range.needs_reload(problem) => return,
            _ if let Some(recipe) = ranges.recipe(range.column) => {
                let inst = problem.inst(recipe);
                (Phase::Reload, address, EditKind::Rematerialise { inst, address })
            }
            _ => (Phase::Reload, slot, EditKind::Fill { address, slot, bytes }),
        };
        self.pending.push(Pending { before: range.span.from.step(), phase, rank, kind });
    }

    /// Adds the spills by which what a range writes is in memory before any lane leaves the range.
    fn spill(&mut self, problem: Problem, ranges: &LiveRanges, range: &LiveRange) {
        let Some(filled_until) = self.filled_until[range.column] else { return };
        let start = range.span.from.step();
        if range.span.to >= filled_until && problem.loops_around(start).next().is_none() {
            return;
        }
        let [address, slot, bytes] = self.extent(problem, range);
        let mut later: Option<Step> = None;
        for write in ranges.accesses(range.column, range.span).iter().rev().filter(|access| access.writes) {
            if later.is_some_and(|spill| always_reaches(problem, write.step, spill)) || dies(problem, range, write.step)
            {
                continue;
            }
            let before = after_loop(problem, range, write.step).unwrap_or(write.step.next());
            later = Some(before);
            if problem.columns.is_needed(range.column, before.early()) {
                let kind = EditKind::Spill { address, slot, bytes };
                self.pending.push(Pending { before, phase: Phase::Spill, rank: slot, kind });
            }
        }
    }

    fn write(&mut self, problem: Problem, ranges: &LiveRanges, allocation: &mut Allocation) {
        let Problem { program, columns, file, .. } = problem;
        let Allocation { starts, addresses, dropped, edits, .. } = allocation;
        starts.clear();
        addresses.clear();
        dropped.clear();
        dropped.resize(program.steps.last().map_or(0, |(_, last)| last.inst as usize + 1), false);
        edits.clear();
        // A column that is not split has its one range from the start.
        let mut all = ranges.all.iter();
        self.current.clear();
        let extent = |range: &LiveRange| {
            range.place.map_or((Point::default(), 0), |place| (range.span.to, place * file.register_bytes))
        };
        self.current.extend(all.by_ref().take(columns.all.len()).map(|(_, range)| extent(range)));
        let has_splits = all.len() > 0;
        if has_splits {
            self.ahead.reset(2 * program.steps.len());
            all.filter(|(_, it)| !it.span.is_empty()).for_each(|(id, it)| self.ahead.add(it.span.from, id));
        }
        let (mut pending, current) = (&self.pending[..], &mut self.current[..]);
        for ((step, data), operands) in program.steps.iter().zip(program.operands.iter()).skip(1) {
            let (before, start) = (data.inst as usize, addresses.len());
            while let Some((edit, later)) = pending.split_first().filter(|(edit, _)| edit.before == step) {
                edits.push(Edit { before, kind: edit.kind });
                pending = later;
            }
            if has_splits {
                for range in self.ahead.take_until(step.late()).map(|id| &ranges.all[id]) {
                    current[range.column.index()] = extent(range);
                }
            }
            let mut unplaced = 0;
            addresses.extend(operands.iter().map(|operand| {
                let home = columns.homes[operand.first];
                let (end, address) = current[home.column.index()];
                unplaced += usize::from(end <= step.early());
                address + home.byte
            }));
            // A coalesced copy, or a constant that is made again for each reader, needs no register at its own step.
            assert!(unplaced == 0 || unplaced == operands.len(), "a step that runs has a place for each operand");
            let is_dropped = unplaced > 0 || data.kind.is_copy() && addresses[start] == addresses[start + 1];
            if data.kind == StepKind::ParamCopy {
                if let (&[to, from], false) = (&addresses[start..], is_dropped) {
                    let param = program.parts[operands[0].first].reg;
                    edits.push(Edit { before, kind: EditKind::Copy { param, from, to } });
                }
                addresses.truncate(start);
                continue;
            }
            starts.push(start as u32);
            if is_dropped {
                dropped.set(before, true);
            }
        }
        starts.push(addresses.len() as u32);
    }
}

fn first_of_bundle(problem: Problem, column: Column) -> Column {
    let data = &problem.columns.all[column];
    Column::from_u32(column.as_u32() - data.offset / data.size)
}

/// Whether every lane that runs `from` goes on to the later step `to`.
fn always_reaches(problem: Problem, from: Step, to: Step) -> bool {
    let target = problem.program.block_of(to);
    let left = problem.loops_around(from).take_while(|(around, _)| !around.contains(target)).last();
    let earliest: BlockId = left.map_or(problem.program.block_of(from), |(around, _)| around.header);
    problem.cfg.last_bypass(target).is_none_or(|bypass| bypass < earliest)
}

/// Whether what a step writes is dead before any lane leaves the range.
fn dies(problem: Problem, range: &LiveRange, write: Step) -> bool {
    let onwards = Span { from: write.late(), to: range.span.to.next() };
    problem.columns.spans(range.column, onwards).next().is_some_and(|life| {
        let last = Point::from_u32(life.to.as_u32() - 1).step();
        let leaves_block = life.to == problem.program.block_span(problem.program.block_of(last)).to;
        life.to <= range.span.to && !leaves_block && always_reaches(problem, write, last)
    })
}

/// The first step after the loops around `write` that lie within the range, if a spill there can stand for one in them.
fn after_loop(problem: Problem, range: &LiveRange, write: Step) -> Option<Step> {
    let (entered, span) = problem.loop_entered(inside(range.span.from, range.entry), write)?;
    let (exit, step) = (entered.last.next(), span.to.step());
    let is_only_way = problem.program.steps.is_valid(step)
        && problem.cfg.loop_at(exit).is_none()
        && step.early() < problem.region_end(range.span.from.step())
        && always_reaches(problem, write, step);
    is_only_way.then_some(step)
}

/// Extends a spill or a fill by `next`, if that follows on in both the file and memory.
fn absorb(edit: &mut EditKind, next: EditKind) -> bool {
    use EditKind::{Fill, Spill};
    match (edit, next) {
        (Spill { address, slot, bytes }, Spill { address: next_address, slot: next_slot, bytes: more })
        | (Fill { address, slot, bytes }, Fill { address: next_address, slot: next_slot, bytes: more })
            if (*address + *bytes, *slot + *bytes) == (next_address, next_slot) =>
        {
            *bytes += more;
            true
        }
        _ => false,
    }
}
