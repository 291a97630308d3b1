//! Giving the two sides of a copy one place, where they do not interfere.
//!
//! Parts that are to share a place form a *web*, a set in a union-find forest. The parts of one register lie side by
//! side, so their webs are linked as neighbours, and two webs merge only if all their neighbours can. That is how a
//! value comes to be computed right in a message's payload.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;
use core::{iter, mem};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::cfg::Cfg;
use crate::liveness::{Liveness, Segment};
use crate::point::Step;
use crate::program::{Part, Parts, Program};
use crate::{File, Shape};

/// The most webs that coalescing may line up, beyond what one register has. Longer runs are hard to place.
const MAX_RUN: usize = 4;
const FEW_SEGMENTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
struct UnionId(u32);
entity_impl!(UnionId);

/// The liveness of a web of several parts.
#[derive(Clone, Default)]
struct Union {
    live: Vec<Segment>,
    held: Vec<Segment>,
}

/// A part's node in the forest. All but `parent` hold only for a root.
#[derive(Clone, Copy)]
struct Web {
    parent: Part,
    left: PackedOption<Part>,
    right: PackedOption<Part>,
    union: PackedOption<UnionId>,
    /// The lane layout that all its parts share, or 0.
    layout: u8,
}

#[derive(Default)]
pub(crate) struct Coalescer {
    webs: PrimaryMap<Part, Web>,
    /// Those from `union_count` on are left from earlier functions, for their memory.
    unions: SecondaryMap<UnionId, Union>,
    union_count: u32,
    merges: Vec<(Part, Part)>,
    /// The loop depth of each, inverted, above its step.
    copies: Vec<u64>,
}

impl Coalescer {
    /// Takes the copies in the deepest loops first.
    pub(crate) fn coalesce(&mut self, program: &Program, cfg: &Cfg, liveness: &Liveness, file: &File) {
        self.webs.clear();
        self.merges.clear();
        self.union_count = 0;
        self.webs.extend(program.parts.iter().map(|(part, data)| {
            let left = (data.index > 0).then(|| Part::from_u32(part.as_u32() - 1)).into();
            let right = (!data.is_last).then(|| part.plus(1)).into();
            Web { parent: part, left, right, union: None.into(), layout: data.shape.layout }
        }));
        let mut copies = mem::take(&mut self.copies);
        let key = |&step: &Step| u64::from(!cfg.loop_depth(program.block_of(step))) << 32 | u64::from(step.as_u32());
        copies.extend(program.copies.iter().map(key));
        copies.sort_unstable();
        for step in copies.drain(..).map(|key| Step::from_u32(key as u32)) {
            let &[Parts { first: to, .. }, Parts { first: from, .. }] = &program.operands[step] else { continue };
            if may_share(file, &program.parts[to].shape, &program.parts[from].shape) {
                let (to, from) = (self.find(to), self.find(from));
                self.try_merge(liveness, to, from);
            }
        }
        self.copies = copies;
    }

    /// The root of a part's web.
    #[inline]
    fn find(&mut self, mut part: Part) -> Part {
        while self.webs[part].parent != part {
            let grandparent = self.webs[self.webs[part].parent].parent;
            self.webs[part].parent = grandparent;
            part = grandparent;
        }
        part
    }

    /// Each web that has been added to another, with that one, in the order in which they were.
    pub(crate) fn merges(&self) -> &[(Part, Part)] {
        &self.merges
    }

    /// The first web of each run of neighbours.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Part> {
        self.webs.iter().filter(|&(part, web)| web.parent == part && web.left.is_none()).map(|(part, _)| part)
    }

    /// A web and its neighbours to the right.
    #[inline]
    pub(crate) fn rightwards(&self, root: Part) -> impl Iterator<Item = Part> {
        iter::successors(Some(root), |&web| self.webs[web].right.expand())
    }

    fn leftwards(&self, root: Part) -> impl Iterator<Item = Part> {
        iter::successors(Some(root), |&web| self.webs[web].left.expand())
    }

    /// Where a web is live, and where it is held.
    #[inline(always)]
    pub(crate) fn segments<'a>(&'a self, liveness: &'a Liveness, root: Part) -> [&'a [Segment]; 2] {
        match self.webs[root].union.expand() {
            Some(union) => [&self.unions[union].live, &self.unions[union].held],
            None => liveness.segments(root),
        }
    }

    fn try_merge(&mut self, liveness: &Liveness, a: Part, b: Part) {
        let is_alone = |web: Part| self.webs[web].left.is_none() && self.webs[web].right.is_none();
        if is_alone(a) && is_alone(b) {
            if a != b && !self.interfere(liveness, a, b) {
                self.merge(liveness, a, b);
            }
            return;
        }
        let before = [self.leftwards(a).count() - 1, self.leftwards(b).count() - 1];
        let after = [self.rightwards(a).count(), self.rightwards(b).count()];
        let longest = MAX_RUN.max(before[0] + after[0]).max(before[1] + after[1]);
        if self.leftwards(a).last() == self.leftwards(b).last()
            || before[0].max(before[1]) + after[0].max(after[1]) > longest
        {
            return;
        }
        let (a, b) = self.leftwards(a).zip(self.leftwards(b)).last().unwrap_or((a, b));
        if self.rightwards(a).zip(self.rightwards(b)).any(|(a, b)| self.interfere(liveness, a, b)) {
            return;
        }
        let mut left = self.webs[a].left.expand().or(self.webs[b].left.expand());
        let mut pair = (Some(a), Some(b));
        while let (Some(a), Some(b)) = pair {
            pair = (self.webs[a].right.expand(), self.webs[b].right.expand());
            let root = self.merge(liveness, a, b);
            self.link(left, Some(root));
            left = Some(root);
        }
        self.link(left, pair.0.or(pair.1));
    }

    fn link(&mut self, left: Option<Part>, right: Option<Part>) {
        left.into_iter().for_each(|left| self.webs[left].right = right.into());
        right.into_iter().for_each(|right| self.webs[right].left = left.into());
    }

    fn interfere(&self, liveness: &Liveness, a: Part, b: Part) -> bool {
        let ([a_live, a_held], [b_live, b_held]) = (self.segments(liveness, a), self.segments(liveness, b));
        // A write that keeps to the active lanes cannot touch what waiting lanes hold in the same layout.
        let is_by_lane = self.webs[a].layout != 0 && self.webs[a].layout == self.webs[b].layout;
        conflict(a_live, b_live)
            || !is_by_lane && (conflict(a_held, b_live) || conflict(a_live, b_held) || conflict(a_held, b_held))
    }

    /// Adds the smaller web to the larger, and gives the root.
    fn merge(&mut self, liveness: &Liveness, a: Part, b: Part) -> Part {
        let size = |web| self.segments(liveness, web)[0].len();
        let (root, child) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        let id = self.webs[root].union.expand().unwrap_or_else(|| {
            let id = UnionId(self.union_count);
            self.union_count += 1;
            let ([live, held], union) = (liveness.segments(root), &mut self.unions[id]);
            live.clone_into(&mut union.live);
            held.clone_into(&mut union.held);
            id
        });
        let mut union = mem::take(&mut self.unions[id]);
        let [live, held] = self.segments(liveness, child);
        add_all(&mut union.live, live);
        add_all(&mut union.held, held);
        self.unions[id] = union;
        let layout = if self.webs[a].layout == self.webs[b].layout { self.webs[a].layout } else { 0 };
        self.webs[root] = Web { union: id.into(), layout, ..self.webs[root] };
        self.webs[child].parent = root;
        self.merges.push((child, root));
        root
    }
}

/// Whether any part of the one can lie where any part of the other does.
fn may_share(file: &File, a: &Shape, b: &Shape) -> bool {
    let is_free = |shape: &Shape| shape.fixed.is_none() && shape.align <= shape.part_bytes.max(file.register_bytes);
    is_free(a) && is_free(b) && a.align == b.align && a.part_bytes.is_multiple_of(a.align)
}

/// The segments of a sorted list that overlap `with`.
fn overlapping(sorted: &[Segment], with: Segment) -> core::ops::Range<usize> {
    let first = sorted.partition_point(|segment| segment.span.to <= with.span.from);
    first..first + sorted[first..].iter().take_while(|segment| segment.span.from < with.span.to).count()
}

#[inline]
fn conflict(a: &[Segment], b: &[Segment]) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.iter().any(|&one| long[overlapping(long, one)].iter().any(|it| one.value != it.value || one.value.is_none()))
}

/// Adds sorted segments to a sorted list. Few are inserted one by one, and many are merged with those that
/// they lie among.
#[inline]
fn add_all(sorted: &mut Vec<Segment>, new: &[Segment]) {
    if new.len() <= FEW_SEGMENTS {
        new.iter().for_each(|&segment| insert(sorted, segment));
    } else {
        add_many(sorted, new);
    }
}

fn add_many(sorted: &mut Vec<Segment>, new: &[Segment]) {
    let hull = new[0].span.hull(new[new.len() - 1].span);
    let window =
        sorted.partition_point(|old| old.span.to < hull.from)..sorted.partition_point(|old| old.span.from <= hull.to);
    let mut merged = [&sorted[window.clone()], new].concat();
    merged.sort_by_key(|segment| segment.span.from);
    merged.dedup_by(|next, segment| absorb(segment, next));
    sorted.splice(window, merged);
}

/// Joins a segment to its neighbours where it can, as that moves none of the rest.
fn insert(sorted: &mut Vec<Segment>, mut new: Segment) {
    let mut first = sorted.partition_point(|segment| segment.span.from < new.span.from);
    first -= usize::from(first > 0 && absorb(&mut new, &sorted[first - 1]));
    let count = sorted[first..].iter().take_while(|old| absorb(&mut new, old)).count();
    if count == 0 {
        return sorted.insert(first, new);
    }
    sorted[first] = new;
    if count > 1 {
        sorted.drain(first + 1..first + count);
    }
}

/// Extends a segment by another that overlaps it, or that touches it and has the same value.
fn absorb(segment: &mut Segment, other: &Segment) -> bool {
    let (ours, theirs) = (segment.span, other.span);
    let joins =
        ours.overlaps(theirs) || (ours.to == theirs.from || theirs.to == ours.from) && segment.value == other.value;
    segment.span = if joins { ours.hull(theirs) } else { ours };
    joins
}
