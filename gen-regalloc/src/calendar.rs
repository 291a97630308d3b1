//! The live ranges that a sweep has yet to reach. Unlike a heap, this takes constant time for each.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::point::Point;
use crate::ranges::RangeId;

#[derive(Default)]
pub(crate) struct Calendar {
    /// A linked list of the ranges that start at each point, the one added last first.
    first: SecondaryMap<Point, PackedOption<RangeId>>,
    next: SecondaryMap<RangeId, PackedOption<RangeId>>,
    /// The lists before this are empty.
    now: Point,
}

impl Calendar {
    pub(crate) fn reset(&mut self, points: usize) {
        self.first.clear();
        self.first.resize(points + 1);
        self.now = Point::new(0);
    }

    /// Adds a range that starts at `from`, which the sweep has not passed.
    pub(crate) fn add(&mut self, from: Point, id: RangeId) {
        debug_assert!(from >= self.now);
        self.next[id] = core::mem::replace(&mut self.first[from], id.into());
    }

    /// Takes out those that start at `point` or before, by their starts.
    pub(crate) fn take_until(&mut self, point: Point) -> impl Iterator<Item = RangeId> {
        core::iter::from_fn(move || {
            while self.first[self.now].is_none() && self.now < point {
                self.now = self.now.next();
            }
            let id = self.first[self.now].expand()?;
            self.first[self.now] = self.next[id];
            Some(id)
        })
    }
}
