//! Data races.
//!
//! Each dword of memory remembers the few accesses that a later one could race with.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::order::{Accessor, Order};
use crate::Cause;
use crate::error::{Outcome, Problem};
use crate::memory::{Location, Memory};

/// The dwords whose records are allocated together.
const PAGE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Read,
    Write,
    /// A write of what is there already. Work-items may well all set one flag.
    Rewrite,
    Atomic,
}

#[derive(Clone, Copy)]
struct Access {
    by: Accessor,
    kind: Kind,
    /// A bit for each byte of the dword.
    bytes: u8,
}

impl Access {
    fn conflicts_with(&self, later: &Self) -> bool {
        use Kind::*;
        let commute = matches!((self.kind, later.kind), (Read, Read) | (Atomic, Atomic) | (Write, Rewrite));
        !commute && self.bytes & later.bytes != 0
    }

    fn covers(&self, other: &Self) -> bool {
        self.kind == other.kind && other.bytes & !self.bytes == 0
    }
}

/// The accesses to one dword that still matter.
#[derive(Clone, Default)]
struct Record(SmallVec<[Access; 2]>);

impl Record {
    /// Whatever races with an access races with a like one after it too. And of many like accesses in no order, two
    /// are enough to catch a race, if they are by different threads where any are.
    fn add(&mut self, mut new: Access, order: &Order) {
        if new.kind == Kind::Rewrite {
            new.kind = Kind::Write;
        }
        self.0.retain(|old| !(new.covers(old) && order.precedes(&old.by, &new.by)));
        let mut like = self.0.iter_mut().filter(|old| old.covers(&new));
        match like.next().zip(like.next()) {
            Some((first, second)) if first.by.thread != new.by.thread => *second = new,
            Some(_) => {}
            None => self.0.push(new),
        }
    }
}

/// By memory and page number.
type Pages = HashMap<(Memory, usize), Vec<Record>>;

/// What has been done to memory in a launch.
pub(crate) struct Races {
    pub order: Order,
    global: Pages,
    local: Pages,
}

impl Races {
    pub fn new(order: Order) -> Self {
        Self { order, global: Pages::new(), local: Pages::new() }
    }

    pub fn start_group(&mut self) {
        self.order.start_group();
        self.local.clear();
    }

    /// Notes an access to `location`, unless it races with an earlier one.
    pub fn access(&mut self, by: Accessor, kind: Kind, location: &Location<'_>) -> Outcome {
        let Location { memory, ref bytes, .. } = *location;
        let pages = if memory == Memory::Local { &mut self.local } else { &mut self.global };
        for dword in bytes.start / 4..bytes.end.div_ceil(4) {
            let touched = (0..4).filter(|byte| bytes.contains(&(4 * dword + byte)));
            let new = Access { by, kind, bytes: touched.map(|byte| 1 << byte).sum() };
            let page = pages.entry((memory, dword / PAGE)).or_insert_with(|| vec![Record::default(); PAGE]);
            let record = &mut page[dword % PAGE];
            if let Some(old) =
                record.0.iter().find(|old| old.conflicts_with(&new) && !self.order.precedes(&old.by, &new.by))
            {
                return Err(race(old, &new, location));
            }
            record.add(new, &self.order);
        }
        Ok(())
    }
}

#[cold]
fn race(old: &Access, new: &Access, location: &Location<'_>) -> Box<Problem> {
    let verb = |access: &Access| match access.kind {
        Kind::Read => "reads",
        Kind::Write | Kind::Rewrite => "writes",
        Kind::Atomic => "updates",
    };
    let other = if old.by.group == new.by.group { "another work-item" } else { "another work-group" };
    let (name, offset) = (location.name, location.bytes.start);
    let text =
        format!("it {} offset {offset} of {name}, which {other} {} with no barrier between", verb(new), verb(old));
    Problem::new(Cause::Race(text)).with("the other access", old.by.site())
}
