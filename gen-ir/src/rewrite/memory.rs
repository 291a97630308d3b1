//! What memory is known to hold, so that a load can be replaced by a value that was loaded or stored before.
//!
//! Writes are logged in the order in which they are written to the function. The log between two accesses then holds
//! every write on any path between them, but for paths round a loop: nothing that can change is carried into one.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::KEPT_ENTRIES;
use crate::analysis::alias::{Location, Region};
use crate::{Block, Id};

/// The most writes that a value is carried past. It keeps the rewriter linear.
const MAX_WRITES: usize = 64;

/// The value last read or written at an address.
#[derive(Clone, Copy, Debug)]
struct Content {
    value: Id,
    block: Block,
    /// The header of the innermost loop around `block`.
    in_loop: Option<Block>,
    /// How much of its region's log is known to have left it alone.
    checked: usize,
}

#[derive(Debug, Default)]
pub(super) struct KnownMemory {
    contents: HashMap<Location, Content>,
    /// For each [`Region`], the writes that may have gone there.
    logs: [Vec<Location>; Region::ALL.len()],
    /// The headers of the loops that are being written.
    open_loops: Vec<Block>,
}

impl KnownMemory {
    pub(super) fn reset(&mut self, locations: usize) {
        self.contents.clear();
        self.contents.shrink_to(locations.max(KEPT_ENTRIES));
        self.contents.reserve(locations);
        self.logs.iter_mut().for_each(Vec::clear);
    }

    pub(super) fn enter_loop(&mut self, header: Block) {
        self.open_loops.push(header);
    }

    pub(super) fn leave_loop(&mut self) {
        self.open_loops.pop();
    }

    /// Notes that anything may have been written at `location`.
    #[inline]
    pub(super) fn clobber(&mut self, location: Location) {
        match location.region() {
            Some(region) => self.logs[region as usize].push(location),
            None => self.logs.iter_mut().for_each(|log| log.push(location)),
        }
    }

    /// Notes that `location` holds `value` from here in `block` on.
    #[inline]
    pub(super) fn remember(&mut self, location: Location, value: Id, block: Block) {
        let Some(region) = location.region() else { return };
        let (checked, in_loop) = (self.logs[region as usize].len(), self.open_loops.last().copied());
        self.contents.insert(location, Content { value, block, in_loop, checked });
    }

    /// The value at `location`, if that was noted in a block that `dominates` the current one and cannot have changed.
    ///
    /// No value is carried out of a loop: if work-items leave that at different times, it would no longer be uniform.
    pub(super) fn recall(&mut self, location: Location, dominates: impl Fn(Block) -> bool) -> Option<Id> {
        let known = self.contents.get_mut(&location)?;
        let log = &self.logs[location.region()? as usize];
        let is_intact = if location.is_constant() {
            known.in_loop.is_none_or(|header| self.open_loops.contains(&header))
        } else {
            known.in_loop == self.open_loops.last().copied()
                && log.len() - known.checked <= MAX_WRITES
                && !log[known.checked..].iter().any(|write| write.may_alias(&location))
        };
        (is_intact && dominates(known.block)).then(|| {
            known.checked = log.len();
            known.value
        })
    }
}
