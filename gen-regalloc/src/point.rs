//! Time in the allocator: steps in layout order, and the two points of each.

use cranelift_entity::entity_impl;

/// An instruction, a copy for a block's parameter, or the function's start.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Step(u32);
entity_impl!(Step, "step");

impl Step {
    /// When it reads its operands.
    #[inline]
    pub(crate) fn early(self) -> Point {
        Point(2 * self.0)
    }

    /// When it writes its results.
    #[inline]
    pub(crate) fn late(self) -> Point {
        Point(2 * self.0 + 1)
    }

    #[inline]
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub(crate) fn previous(self) -> Self {
        Self(self.0 - 1)
    }

    /// Both of its points.
    pub(crate) fn span(self) -> Span {
        Span { from: self.early(), to: self.next().early() }
    }
}

/// A program point: step `i` reads at point `2i` and writes at `2i + 1`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point(u32);
entity_impl!(Point, "point");

impl Point {
    #[inline]
    pub(crate) fn step(self) -> Step {
        Step(self.0 / 2)
    }

    #[inline]
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// The points from `from` up to, and without, `to`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) from: Point,
    pub(crate) to: Point,
}

impl Span {
    pub(crate) fn point(point: Point) -> Self {
        Self { from: point, to: point.next() }
    }

    #[inline]
    pub(crate) fn len(self) -> u32 {
        self.to.0.saturating_sub(self.from.0)
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.to <= self.from
    }

    #[inline]
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.from < other.to && other.from < self.to
    }

    #[inline]
    pub(crate) fn intersection(self, other: Self) -> Self {
        Self { from: self.from.max(other.from), to: self.to.min(other.to) }
    }

    /// The least span that holds both.
    #[inline]
    pub(crate) fn hull(self, other: Self) -> Self {
        Self { from: self.from.min(other.from), to: self.to.max(other.to) }
    }
}
