//! One thread, timed as if it had an EU to itself.

use gen_isa::{Target, Timing, Unit};

use super::{ByUnit, Demand};
use crate::footprint::{ACCUMULATOR_SLOT, ADDRESS_SLOT, FIRST_FLAG_SLOT, Footprint, Part, SLOTS};

/// The cycles at which an instruction has read its sources, and is complete.
#[derive(Clone, Copy, Default)]
pub(crate) struct Completion {
    pub read: u64,
    pub written: u64,
}

/// The time line of one thread.
pub(crate) struct Clock {
    /// When it can issue its next instruction.
    pub now: u64,
    /// When each register has been written, and read by the last send that uses it.
    written: [u64; SLOTS],
    read: [u64; SLOTS],
    free: ByUnit,
    busy: ByUnit,
    /// The first slot whose dependencies the hardware tracks.
    first_tracked: u16,
}

impl Clock {
    pub fn new(target: Target) -> Self {
        let first_tracked = if target.has_software_scoreboard() { ADDRESS_SLOT } else { 0 };
        Self {
            now: 0,
            written: [0; SLOTS],
            read: [0; SLOTS],
            free: ByUnit::default(),
            busy: ByUnit::default(),
            first_tracked,
        }
    }

    pub fn demand(&self) -> Demand {
        Demand { elapsed: self.now, busy: self.busy }
    }

    /// Issues an instruction, no sooner than `earliest`. Returns also how long it stalled.
    #[inline]
    pub fn issue(&mut self, timing: &Timing, footprint: &Footprint, earliest: u64) -> (Completion, u64) {
        let mut start = self.now.max(earliest);
        for &Part { slot, .. } in footprint.reads.parts.iter().filter(|part| part.slot >= self.first_tracked) {
            start = start.max(self.written[usize::from(slot)]);
        }
        for &Part { slot, .. } in
            footprint.writes.parts.iter().filter(|part| (self.first_tracked..FIRST_FLAG_SLOT).contains(&part.slot))
        {
            start = start.max(self.written[usize::from(slot)]).max(self.read[usize::from(slot)]);
        }
        let (before, mut begins) = (self.now, start + u64::from(timing.issue));
        self.now = begins;
        if timing.unit != Unit::None {
            let unit = timing.unit;
            begins = begins.max(self.free[unit]);
            self.free[unit] = begins + u64::from(timing.occupancy);
            self.busy[unit] += u64::from(timing.occupancy);
            // Messages queue behind the thread's back; the pipes hold it up.
            if !unit.serves_messages() {
                self.now = begins;
            }
        }
        let after = |latency: u32| begins + u64::from(latency);
        let completion = Completion { read: after(timing.read_latency), written: after(timing.latency) };
        if timing.read_latency > 0 {
            footprint.reads.parts.iter().for_each(|part| self.read[usize::from(part.slot)] = completion.read);
        }
        for &Part { slot, .. } in &footprint.writes.parts {
            self.written[usize::from(slot)] = match slot {
                ..FIRST_FLAG_SLOT => completion.written,
                ACCUMULATOR_SLOT.. => after(timing.accumulator_latency),
                _ => after(timing.flag_latency),
            };
        }
        (completion, self.now - before - u64::from(timing.issue))
    }
}
