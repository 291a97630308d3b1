//! The path that a thread has taken.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::footprint::Footprint;
use crate::message::Send;

/// Instructions that a thread ran one after the other, of which only the last may be other than plain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stretch {
    pub first: u32,
    pub end: u32,
    /// The execution mask, where the scoreboard needs it.
    pub active: u32,
    /// The turns that the last instruction took at memory.
    pub turns: u16,
    /// Whether the last instruction had no lane left after its predicate.
    pub is_idle: bool,
}

impl Hash for Stretch {
    /// One word is enough to tell paths apart.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.active) << 32 | u64::from(self.end ^ u32::from(self.turns) << 16));
    }
}

/// What an instruction turned out to be, where that depends on `a0`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Computed {
    Operands(Rc<Footprint>),
    Send(Send),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Path {
    pub stretches: Vec<Stretch>,
    /// One for each time that such an instruction ran.
    pub computed: Vec<Computed>,
}

impl Path {
    pub fn clear(&mut self) {
        self.stretches.clear();
        self.computed.clear();
    }
}
