//! The timing model, which `docs/simulator.md` explains.
//!
//! Each thread is timed as if it had an EU to itself. What the threads of an EU then cost each other, and hide of each
//! other's stalls, follows from their totals.

mod clock;
mod fetch;
mod occupancy;
mod profile;
mod queues;

use std::fmt;
use std::ops::{Index, IndexMut};

pub(crate) use clock::{Clock, Completion};
pub(crate) use fetch::add_fetch_stalls;
use gen_isa::Unit;
pub use occupancy::Limit;
pub(crate) use occupancy::Occupancy;
pub use profile::Profiled;
pub(crate) use queues::Load;

/// What keeps a launch from being faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// The arithmetic pipes are busy.
    Arithmetic,
    /// The math pipe is busy.
    Math,
    /// The matrix unit is busy.
    Matrix,
    /// The data port is busy.
    DataPort,
    /// Local memory is busy, where it has a port of its own.
    LocalMemory,
    /// The sampler is busy.
    Sampler,
    /// No unit is busy, as threads wait for results.
    Latency,
    /// No unit is busy, as threads wait at barriers.
    Barriers,
    /// No unit is busy, as threads wait for code that does not fit the cache.
    InstructionCache,
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Arithmetic => "arithmetic",
            Self::Math => "the math pipe",
            Self::Matrix => "the matrix unit",
            Self::DataPort => "the data port",
            Self::LocalMemory => "local memory",
            Self::Sampler => "the sampler",
            Self::Latency => "latency",
            Self::Barriers => "barriers",
            Self::InstructionCache => "the instruction cache",
        })
    }
}

/// A number of cycles for each unit.
#[derive(Clone, Copy, Default)]
pub(crate) struct ByUnit([u64; Unit::None as usize]);

impl Index<Unit> for ByUnit {
    type Output = u64;

    #[inline]
    fn index(&self, unit: Unit) -> &u64 {
        &self.0[unit as usize]
    }
}

impl IndexMut<Unit> for ByUnit {
    #[inline]
    fn index_mut(&mut self, unit: Unit) -> &mut u64 {
        &mut self.0[unit as usize]
    }
}

/// What threads ask of an EU, in cycles.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    /// From their starts to their ends, were each alone.
    pub elapsed: u64,
    pub busy: ByUnit,
}

impl Demand {
    pub fn add(&mut self, other: &Self) {
        self.elapsed += other.elapsed;
        self.busy.0.iter_mut().zip(other.busy.0).for_each(|(busy, more)| *busy += more);
    }
}
