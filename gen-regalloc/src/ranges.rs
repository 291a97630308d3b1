//! Live ranges, and how they are split.
//!
//! A live range is a stretch of the layout in which a column stays in one place. Each column starts as one range.
//! Evicting it at some step replaces that by ranges around its accesses before and after, with the column in memory
//! between them.
//!
//! Spills and fills move all lanes, and the thread's jumps have no room for code. So a range is always a region with
//! one entry: the thread cannot get into it without passing its start, and if it holds a loop's header it holds the
//! whole loop. Then nothing is left to do on any edge.

use alloc::vec::Vec;

use cranelift_entity::{EntityList, EntityRef, ListPool, PrimaryMap, SecondaryMap, entity_impl};

use crate::cfg::{Cfg, Loop};
use crate::columns::{Column, Columns};
use crate::point::{Point, Span, Step};
use crate::program::{Program, StepKind};
use crate::table::Lists;
use crate::{File, Reg, Role};

/// What is settled once the columns are known.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub(crate) file: &'a File,
    pub(crate) cfg: &'a Cfg,
    pub(crate) program: &'a Program,
    pub(crate) columns: &'a Columns,
}

impl Problem<'_> {
    /// The loops that hold a step, the innermost first, each with its span.
    pub(crate) fn loops_around(&self, step: Step) -> impl Iterator<Item = (Loop, Span)> {
        self.cfg.loops_around(self.program.block_of(step)).map(|around| (around, self.program.loop_span(around)))
    }

    /// The outermost loop around `step` that starts at `from` or later.
    pub(crate) fn loop_entered(&self, from: Point, step: Step) -> Option<(Loop, Span)> {
        self.loops_around(step).take_while(|(_, span)| span.from >= from).last()
    }

    /// How far a region with one entry that starts at `step` can reach.
    pub(crate) fn region_end(&self, step: Step) -> Point {
        let side_entry = self.program.first_step(self.cfg.next_side_entry(self.program.block_of(step))).early();
        self.loops_around(step).next().map_or(side_entry, |(_, around)| side_entry.min(around.to))
    }

    /// The client's instruction that a step is, or goes before.
    pub(crate) fn inst(&self, step: Step) -> usize {
        self.program.steps[step].inst as usize
    }

    /// The client's names for a step and a column, for an error.
    pub(crate) fn names(&self, step: Step, column: Column) -> (usize, Reg) {
        (self.inst(step), self.program.parts[self.columns.all[column].part].reg)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RangeId(u32);
entity_impl!(RangeId, "range");

/// How a column comes to be in a range's place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    /// Its life begins here.
    Born,
    /// It is filled or rematerialised, if it has a value that is needed.
    Reloaded,
    /// From the register where the range before has it. A move may take the place that an earlier one has left, so
    /// they run in the `order` in which they were made, however their ranges are split later.
    Moved { from: u32, order: u32 },
}

#[derive(Clone, Copy)]
pub(crate) struct LiveRange {
    pub(crate) column: Column,
    /// It takes its place where the column is live or held in this span. One that has been replaced has none.
    pub(crate) span: Span,
    pub(crate) entry: Entry,
    /// Its first register, once it is assigned.
    pub(crate) place: Option<u32>,
}

impl LiveRange {
    /// Whether it starts with a fill or a rematerialisation.
    pub(crate) fn needs_reload(&self, problem: Problem) -> bool {
        self.entry == Entry::Reloaded && problem.columns.is_needed(self.column, self.span.from)
    }
}

/// A step that needs a column in a register.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) step: Step,
    /// The point after the last at which it does.
    end: Point,
    pub(crate) writes: bool,
}

#[derive(Clone, Copy, Default)]
struct Writes {
    /// The last step that writes a column, and whether that is the only one and can be run again.
    last: Option<Step>,
    is_recipe: bool,
}

#[derive(Default)]
pub(crate) struct LiveRanges {
    /// The first ones have their columns' numbers.
    pub(crate) all: PrimaryMap<RangeId, LiveRange>,
    /// The ranges of each column that has been split, in order.
    of_column: SecondaryMap<Column, EntityList<RangeId>>,
    lists: ListPool<RangeId>,
    /// Found at the first eviction, as most functions have none.
    accesses: Lists<Column, Access>,
    writes: SecondaryMap<Column, Writes>,
    has_accesses: bool,
    scratch: Vec<(Column, Access)>,
}

impl LiveRanges {
    pub(crate) fn reset(&mut self, problem: Problem) {
        self.all.clear();
        self.of_column.clear();
        self.lists.clear();
        self.has_accesses = false;
        for column in problem.columns.all.keys() {
            self.all.push(LiveRange { column, span: problem.columns.hull(column), entry: Entry::Born, place: None });
        }
    }

    /// Must come before any question about accesses.
    pub(crate) fn find_accesses(&mut self, Problem { program, columns, .. }: Problem) {
        if core::mem::replace(&mut self.has_accesses, true) {
            return;
        }
        self.scratch.clear();
        for step in program.steps.keys().filter(|&step| !columns.is_coalesced(program, step)) {
            let first = self.scratch.len();
            for (part, role) in program.operands[step].iter().flat_map(|it| it.iter().map(|part| (part, it.role))) {
                let (column, writes) = (columns.homes[part].column, matches!(role, Role::Def | Role::Update));
                let end = if role == Role::Read { step.late() } else { step.next().early() };
                match self.scratch[first..].iter_mut().find(|known| known.0 == column) {
                    Some((_, known)) => (known.end, known.writes) = (known.end.max(end), known.writes | writes),
                    None => self.scratch.push((column, Access { step, end, writes })),
                }
            }
        }
        self.accesses.group(columns.all.len(), &self.scratch);
        for column in columns.all.keys() {
            let mut writes = self.accesses[column].iter().filter(|access| access.writes).map(|access| access.step);
            let (last, is_only) = (writes.next_back(), writes.next().is_none());
            let is_recipe = is_only && last.is_some_and(|step| program.steps[step].kind == StepKind::Rematerialisable);
            self.writes[column] = Writes { last, is_recipe };
        }
    }

    /// The accesses of a column by the steps that overlap `window`.
    pub(crate) fn accesses(&self, column: Column, window: Span) -> &[Access] {
        let all = &self.accesses[column];
        let later = &all[all.partition_point(|access| access.step < window.from.step())..];
        &later[..later.partition_point(|access| access.step.early() < window.to)]
    }

    pub(crate) fn is_accessed(&self, column: Column, step: Step) -> bool {
        !self.accesses(column, step.span()).is_empty()
    }

    pub(crate) fn last_write(&self, column: Column) -> Option<Step> {
        self.writes[column].last
    }

    /// The step that rematerialises a column.
    pub(crate) fn recipe(&self, column: Column) -> Option<Step> {
        let Writes { last, is_recipe } = self.writes[column];
        last.filter(|_| is_recipe)
    }

    pub(crate) fn may_evict(&self, problem: Problem, column: Column) -> bool {
        problem.file.may_spill || self.recipe(column).is_some()
    }

    #[inline]
    pub(crate) fn is_split(&self, column: Column) -> bool {
        self.all[RangeId::new(column.index())].span.is_empty()
    }

    /// The ranges of all columns that have been split, column by column and in order.
    pub(crate) fn of_split_columns(&self) -> impl Iterator<Item = &LiveRange> {
        self.of_column.values().flat_map(|list| list.as_slice(&self.lists)).map(|&id| &self.all[id])
    }

    /// The steps that need a fill, and the last write of each range of a split column, which mostly needs a spill.
    pub(crate) fn transfers(&self, problem: Problem) -> impl Iterator<Item = Step> {
        self.of_split_columns().filter(|range| self.recipe(range.column).is_none()).flat_map(move |range| {
            let write = self.accesses(range.column, range.span).iter().rfind(|access| access.writes);
            range.needs_reload(problem).then(|| range.span.from.step()).into_iter().chain(write.map(|it| it.step))
        })
    }

    /// The range that has a column during `step`.
    #[inline]
    pub(crate) fn at(&self, column: Column, step: Step) -> Option<RangeId> {
        if !self.is_split(column) {
            return Some(RangeId::new(column.index()));
        }
        let &id = self.starting_by(column, step).last()?;
        self.all[id].span.overlaps(step.span()).then_some(id)
    }

    /// A split column's ranges that start at `step` or before.
    #[inline]
    fn starting_by(&self, column: Column, step: Step) -> &[RangeId] {
        let all = self.of_column[column].as_slice(&self.lists);
        let has_started = |&id: &RangeId| self.all[id].span.from.step() <= step;
        // The spiller works at the end of the list.
        if all.last().is_none_or(has_started) { all } else { &all[..all.partition_point(has_started)] }
    }

    fn add(&mut self, range: LiveRange) -> RangeId {
        let (index, id) = (self.starting_by(range.column, range.span.from.step()).len(), self.all.push(range));
        self.of_column[range.column].insert(index, id, &mut self.lists);
        id
    }

    fn remove(&mut self, id: RangeId) -> LiveRange {
        let range = self.all[id];
        if let Some(index) = self.starting_by(range.column, range.span.from.step()).len().checked_sub(1) {
            self.of_column[range.column].remove(index, &mut self.lists);
        }
        self.all[id].span = Span::default();
        range
    }

    /// Takes a range out of its register before `step`. It is replaced by ranges that end there, which keep its place,
    /// and ranges from its next access on, which have none. Gives them all, in order.
    pub(crate) fn evict(&mut self, problem: Problem, id: RangeId, step: Step) -> impl Iterator<Item = RangeId> + use<> {
        let (old, first_new) = (self.remove(id), self.all.len());
        let resumes = if self.is_accessed(old.column, step) { step } else { step.next() };
        self.carve(problem, LiveRange { span: Span { to: step.early().min(old.span.to), ..old.span }, ..old });
        let span = Span { from: resumes.early().max(old.span.from.step().early()), ..old.span };
        self.carve(problem, LiveRange { column: old.column, span, entry: Entry::Reloaded, place: None });
        (first_new..self.all.len()).map(RangeId::new)
    }

    /// Covers the accesses in the span of `window` with as few ranges as have one entry each.
    fn carve(&mut self, problem: Problem, mut window: LiveRange) {
        while !window.span.is_empty()
            && let Some(first) = self.accesses(window.column, window.span).first()
        {
            let (from, entry) = start(problem, &window, first.step);
            let limit = if entry == Entry::Born { window.span.to } else { problem.region_end(from.step()) };
            let span = self.trim(problem, window.column, Span { from, to: limit.min(window.span.to) }, entry);
            // A constant that is reloaded for all its readers needs no first definition.
            let is_idle = self.recipe(window.column).is_some()
                && self.accesses(window.column, span).iter().all(|access| access.writes);
            if !is_idle {
                self.add(LiveRange { span, entry, ..window });
            }
            // A range that ends between a step's two points has served that step.
            (window.span.from, window.entry) = (span.to.next().step().early(), Entry::Reloaded);
        }
    }

    /// Ends `span` after its last access, or after the loop around that, or else before that loop.
    fn trim(&self, problem: Problem, column: Column, mut span: Span, entry: Entry) -> Span {
        while let Some(last) = self.accesses(column, span).last() {
            match problem.loop_entered(inside(span.from, entry), last.step) {
                None => return Span { to: last.end, ..span },
                Some((_, entered)) if entered.to <= span.to => return Span { to: entered.to, ..span },
                Some((_, entered)) => span.to = entered.from,
            }
        }
        span
    }

    /// Whether a range can go on in another place from `step` on: the rest of it has no other entry, and no operand
    /// ties it to a neighbour.
    pub(crate) fn may_move(&self, problem: Problem, id: RangeId, step: Step) -> bool {
        let LiveRange { column, span, entry, .. } = self.all[id];
        let rest = Span { from: step.early(), ..span };
        let is_tied = |left: Column| problem.columns.ties(left, rest).next().is_some();
        span.from < step.early()
            && problem.columns.is_needed(column, step.early())
            && span.to <= problem.region_end(step)
            && problem.loop_entered(inside(span.from, entry), step).is_none()
            && !(is_tied(column) || problem.columns.all[column].offset > 0 && is_tied(column.left()))
    }

    /// Splits a placed range before `step`, where it moves to `place`. Gives the two halves.
    pub(crate) fn move_to(&mut self, id: RangeId, step: Step, place: u32) -> [RangeId; 2] {
        let old = self.remove(id);
        let entry = old.place.map_or(old.entry, |from| Entry::Moved { from, order: self.all.len() as u32 });
        let before = LiveRange { span: Span { to: step.early(), ..old.span }, ..old };
        let after = LiveRange { span: Span { from: step.early(), ..old.span }, entry, place: Some(place), ..old };
        [self.add(before), self.add(after)]
    }
}

/// The first point at which a loop can start and still lie within a range. The edit that starts a range at a loop's
/// first step runs in every iteration, but a column that is born there is held from one iteration to the next.
pub(crate) fn inside(from: Point, entry: Entry) -> Point {
    if entry == Entry::Born { from } else { from.next() }
}

/// Where the first range of `window` starts, if its first access is at `first`. A reload leaves the loops that the
/// window holds whole.
fn start(problem: Problem, window: &LiveRange, first: Step) -> (Point, Entry) {
    let LiveRange { span, entry, .. } = *window;
    let entered = problem.loop_entered(inside(span.from, entry), first);
    if entry != Entry::Reloaded && entered.is_none_or(|(_, entered)| entered.to <= span.to) {
        return (span.from, entry);
    }
    let before = |(around, whole): (Loop, Span)| {
        let end_of_preheader = problem.cfg.preheader(around).map(|_| whole.from.step().previous());
        end_of_preheader.filter(|step| span.from <= step.early() && whole.to <= span.to)
    };
    (problem.loops_around(first).map_while(before).last().unwrap_or(first).early(), Entry::Reloaded)
}
