//! The live ranges that a sweep has yet to reach. Unlike a heap, this takes constant time for each.

use alloc::vec::Vec;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::point::Point;
use crate::ranges::RangeId;

#[derive(Default)]
pub(crate) struct Calendar {
    /// A linked list of the ranges that start at each point, the one added last first.
    first: Vec<PackedOption<RangeId>>,
    next: SecondaryMap<RangeId, PackedOption<RangeId>>,
    /// The lists before this are empty.
    now: Point,
}

impl Calendar {
    pub(crate) fn reset(&mut self, points: usize) {
        self.first.clear();
        self.first.resize(points + 1, None.into());
        self.now = Point::new(0);
    }

    /// Adds a range that starts at `from`, which the sweep has not passed.
    #[inline]
    pub(crate) fn add(&mut self, from: Point, id: RangeId) {
        debug_assert!(from >= self.now);
        self.next[id] = core::mem::replace(&mut self.first[from.index()], id.into());
    }

    /// Takes out the one that starts first, and tells when that is.
    #[inline]
    pub(crate) fn take_next(&mut self) -> Option<(Point, RangeId)> {
        let id = self.take_until(Point::new(self.first.len() - 1)).next()?;
        Some((self.now, id))
    }

    /// Takes out those that start at `point` or before, by their starts.
    pub(crate) fn take_until(&mut self, point: Point) -> impl Iterator<Item = RangeId> {
        core::iter::from_fn(move || {
            while self.first[self.now.index()].is_none() && self.now < point {
                self.now = self.now.next();
            }
            let id = self.first[self.now.index()].expand()?;
            self.first[self.now.index()] = self.next[id];
            Some(id)
        })
    }
}
