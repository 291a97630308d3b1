//! The things that get a place: *columns*, runs of whole registers that are spilled and moved as one.
//!
//! A column is a web of coalesced parts, or one register into which small webs are packed. The columns of
//! neighbouring webs are numbered in a row, and make up a *bundle*.

use alloc::collections::{BinaryHeap, VecDeque};
use alloc::vec::Vec;
use core::cmp::Reverse;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::File;
use crate::coalesce::Coalescer;
use crate::liveness::{Liveness, Segment};
use crate::point::{Point, Span, Step};
use crate::program::{Part, Program};
use crate::table::Lists;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Column(u32);
entity_impl!(Column, "column");

impl Column {
    pub(crate) fn right(self) -> Self {
        Self(self.0 + 1)
    }

    pub(crate) fn left(self) -> Self {
        Self(self.0 - 1)
    }
}

/// Sizes and places count registers.
#[derive(Clone, Copy)]
pub(crate) struct ColumnData {
    /// One of the parts in it.
    pub(crate) part: Part,
    pub(crate) size: u32,
    /// How far it lies from its bundle's start, which is a multiple of `align`.
    pub(crate) offset: u32,
    pub(crate) align: u32,
    /// Where it is at the function's start.
    pub(crate) fixed: Option<u32>,
}

/// Where a part lies.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Home {
    pub(crate) column: Column,
    pub(crate) byte: u32,
}

#[derive(Default)]
pub(crate) struct Columns {
    pub(crate) all: PrimaryMap<Column, ColumnData>,
    pub(crate) homes: PrimaryMap<Part, Home>,
    /// When each column is live or held, in order. The list of a part that nothing mentions is empty.
    spans: Lists<Column, Span>,
    /// The steps at which an operand covers a column and the next, which must then lie side by side. Sorted.
    ties: Vec<(Column, Step)>,
    /// Each web's next in its column.
    next_web: SecondaryMap<Part, PackedOption<Part>>,
    packer: Packer,
    scratch: Vec<Span>,
}

impl Columns {
    pub(crate) fn collect(&mut self, program: &Program, liveness: &Liveness, webs: &Coalescer, file: &File) {
        self.all.clear();
        self.next_web.clear();
        self.next_web.resize(program.parts.len());
        self.homes.clear();
        self.homes.extend(core::iter::repeat_n(Home::default(), program.parts.len()));
        for first in webs.runs() {
            let shape = program.parts[first].shape;
            if shape.part_bytes < file.register_bytes && shape.fixed.is_none() {
                let hull = |list: &[Segment]| Some(list.first()?.span.hull(list.last()?.span));
                let [live, held] = webs.segments(liveness, first);
                if let Some(live) = hull(live) {
                    self.packer.small.push((hull(held).map_or(live, |held| live.hull(held)), first));
                }
                continue;
            }
            let (size, align) = (file.registers_for(shape.part_bytes), file.registers_for(shape.align));
            for (n, part) in (0..).zip(webs.rightwards(first)) {
                let (offset, fixed) = (n * size, shape.fixed.map(|address| file.registers_for(address) + n * size));
                let column = self.all.push(ColumnData { part, size, offset, align, fixed });
                self.homes[part] = Home { column, byte: 0 };
            }
        }
        self.pack(program, file);
        for &(child, root) in webs.merges().iter().rev() {
            self.homes[child] = self.homes[root];
        }
        self.gather_spans(liveness, webs);
        self.find_ties(program);
    }

    /// Packs the small webs into shared registers, each of which holds one size.
    fn pack(&mut self, program: &Program, file: &File) {
        let Packer { small, free, taken } = &mut self.packer;
        small.sort_unstable();
        free.resize_with(file.register_bytes.ilog2() as usize, VecDeque::new);
        free.iter_mut().for_each(VecDeque::clear);
        taken.clear();
        for (hull, part) in small.drain(..) {
            while let Some(&Reverse((until, class, home))) = taken.peek()
                && until <= hull.from
            {
                taken.pop();
                free[class].push_back(home);
            }
            let bytes = program.parts[part].shape.part_bytes;
            let class = bytes.ilog2() as usize;
            let home = match free[class].pop_front() {
                Some(home) => {
                    self.next_web[part] = core::mem::replace(&mut self.all[home.column].part, part).into();
                    home
                }
                None => {
                    let column = self.all.push(ColumnData { part, size: 1, offset: 0, align: 1, fixed: None });
                    free[class]
                        .extend((bytes..file.register_bytes).step_by(bytes as usize).map(|byte| Home { column, byte }));
                    Home { column, byte: 0 }
                }
            };
            self.homes[part] = home;
            taken.push(Reverse((hull.to, class, home)));
        }
    }

    fn gather_spans(&mut self, liveness: &Liveness, webs: &Coalescer) {
        self.spans.clear();
        for data in self.all.values() {
            if let ([[only], []], true) = (webs.segments(liveness, data.part), self.next_web[data.part].is_none()) {
                self.spans.push([only.span]);
                continue;
            }
            self.scratch.clear();
            for web in core::iter::successors(Some(data.part), |&web| self.next_web[web].expand()) {
                webs.segments(liveness, web)
                    .into_iter()
                    .for_each(|it| self.scratch.extend(it.iter().map(|it| it.span)));
            }
            if self.scratch.len() > 1 {
                self.scratch.sort_unstable_by_key(|span| span.from);
                self.scratch.dedup_by(|next, span| {
                    let touches = next.from <= span.to;
                    span.to = if touches { span.to.max(next.to) } else { span.to };
                    touches
                });
            }
            self.spans.push(self.scratch.iter().copied());
        }
    }

    fn find_ties(&mut self, program: &Program) {
        self.ties.clear();
        for &step in &program.wide {
            for operand in program.operands[step].iter().filter(|operand| operand.count > 1) {
                if !self.is_coalesced(program, step) {
                    let all_but_last = operand.iter().take(usize::from(operand.count) - 1);
                    self.ties.extend(all_but_last.map(|part| (self.homes[part].column, step)));
                }
            }
        }
        self.ties.sort_unstable();
    }

    /// Whether a step is a copy whose sides have one home. It is dropped, and so needs no register.
    #[inline]
    pub(crate) fn is_coalesced(&self, program: &Program, step: Step) -> bool {
        let home = |side: usize| self.homes[program.operands[step][side].first];
        program.steps[step].kind.is_copy() && home(0) == home(1)
    }

    /// From when a column is first live or held to when it last is.
    #[inline]
    pub(crate) fn hull(&self, column: Column) -> Span {
        let spans = &self.spans[column];
        spans.first().zip(spans.last()).map_or(Span::default(), |(first, &last)| first.hull(last))
    }

    /// When a column is live or held.
    #[inline(always)]
    pub(crate) fn all_spans(&self, column: Column) -> &[Span] {
        &self.spans[column]
    }

    /// When a column is live or held, within `window`.
    #[inline(always)]
    pub(crate) fn spans(&self, column: Column, window: Span) -> impl DoubleEndedIterator<Item = Span> + Clone {
        let mut spans = &self.spans[column];
        if let [first, .., last] = spans
            && (first.from < window.from || window.to < last.to)
        {
            spans = overlapping(spans, window);
        }
        spans.iter().map(move |span| span.intersection(window)).filter(|span| !span.is_empty())
    }

    /// Whether a column is live or held at `point`.
    pub(crate) fn is_needed(&self, column: Column, point: Point) -> bool {
        self.spans(column, Span::point(point)).next().is_some()
    }

    /// The steps within `window` at which `column` and the one to its right are one operand.
    #[inline]
    pub(crate) fn ties(&self, column: Column, window: Span) -> impl Iterator<Item = Step> {
        let first = self.ties.partition_point(|&tie| tie < (column, window.from.step()));
        let own = self.ties[first..].iter().take_while(move |tie| tie.0 == column && tie.1.early() < window.to);
        own.map(|&(_, step)| step)
    }

    /// Whether a column's bundle has another to the right of it.
    #[inline]
    pub(crate) fn has_right(&self, column: Column) -> bool {
        self.all.get(column.right()).is_some_and(|next| next.offset > 0)
    }
}

#[inline(never)]
fn overlapping(sorted: &[Span], window: Span) -> &[Span] {
    let later = &sorted[sorted.partition_point(|span| span.to <= window.from)..];
    &later[..later.partition_point(|span| span.from < window.to)]
}

/// The memory of [`Columns::pack`]. A *class* is the logarithm of a size.
#[derive(Default)]
struct Packer {
    /// The webs that are smaller than a register.
    small: Vec<(Span, Part)>,
    /// By class. Places are reused in turn, so that a value seldom has to wait for the reader of the one before it.
    free: Vec<VecDeque<Home>>,
    /// Until when, the class, and the place.
    taken: BinaryHeap<Reverse<(Point, usize, Home)>>,
}
