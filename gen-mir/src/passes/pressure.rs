//! How hard a function presses on the registers, for whoever chooses its width.

use gen_regalloc::{Demand, Function as _};

use super::listing::Described;
use crate::function::Function;

/// The instructions that run in the time for which a message holds the data port.
const INSTRUCTIONS_PER_MESSAGE: i64 = 10;
/// A loop is taken to run 2 to the power of this many times, in up to so many levels.
const LOG2_TRIPS: usize = 3;
const MAX_DEPTH: usize = 8;

/// What a function asks of the general registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pressure {
    /// The most that are live at once.
    pub live: u32,
    /// How many there are to give.
    pub available: u32,
    /// Whether the spills and fills, if there are any, are few enough to hide behind the arithmetic.
    pub hides_spills: bool,
}

impl Pressure {
    pub(super) fn new(function: &Function, described: &Described, demand: &Demand, available: u32) -> Self {
        let (mut transfers, mut spare) = (&demand.transfers[..], 0);
        for (block, listed) in function.blocks().zip(described.listing.blocks()) {
            let here;
            (here, transfers) = transfers.split_at(transfers.partition_point(|&inst| inst < listed.insts().end));
            // The function's own messages hold the port too, and nothing hides behind what they take.
            let sends = function.insts(block).filter(|inst| inst.machine.opcode.is_send()).count();
            let idle = (function.insts(block).len() as i64 - INSTRUCTIONS_PER_MESSAGE * sends as i64).max(0);
            let weight = LOG2_TRIPS * function.thread.loop_depth(block).min(MAX_DEPTH);
            spare += (idle - INSTRUCTIONS_PER_MESSAGE * here.len() as i64) << weight;
        }
        Self { live: demand.registers, available, hides_spills: spare >= 0 }
    }
}
