//! How many threads an EU holds at a time.

use std::fmt;

use gen_isa::Generation;

use crate::job::Job;

/// A subslice has these for every 8 lanes of its EUs.
const LOCAL_BYTES_PER_8_LANES: u32 = 8 << 10;
const BARRIERS_PER_8_LANES: u32 = 2;

/// Why an EU holds fewer threads than it could.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The launch has no more.
    Launch,
    /// Groups must lie within a subslice, and do not fill it evenly.
    GroupSize,
    /// A subslice has local memory for no more groups.
    LocalMemory,
    /// A subslice has barriers for no more groups.
    Barriers,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Launch => "the size of the launch",
            Self::GroupSize => "the size of a group",
            Self::LocalMemory => "local memory",
            Self::Barriers => "the number of barriers",
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Occupancy {
    /// On average, and at least one.
    pub threads: f64,
    pub limit: Option<Limit>,
}

impl Occupancy {
    pub fn of(job: &Job<'_>) -> Self {
        let (target, group) = (job.code.target, job.masks.len() as u32);
        let (generation, eus, resident) = (target.generation(), target.eus_per_subslice(), target.threads_per_eu());
        let eights = eus * u32::from(target.native_width()) / 8;
        let (has_barrier, has_local_memory) = (job.code.has_barrier(), job.local_bytes > 0);
        let allocation =
            job.local_bytes.next_power_of_two().max(if generation >= Generation::Gen9 { 1024 } else { 4096 });
        let with_groups = |groups: u32| f64::from(groups.max(1) * group) / f64::from(eus);
        let limits = [
            (Limit::Launch, Some(job.groups as f64 * f64::from(group))),
            (Limit::GroupSize, (has_barrier || has_local_memory).then(|| with_groups(resident * eus / group))),
            (Limit::LocalMemory, has_local_memory.then(|| with_groups(LOCAL_BYTES_PER_8_LANES * eights / allocation))),
            (Limit::Barriers, has_barrier.then(|| with_groups(BARRIERS_PER_8_LANES * eights))),
        ];
        let full = Self { threads: resident.into(), limit: None };
        limits.into_iter().fold(full, |least, (limit, threads)| match threads {
            Some(threads) if threads < least.threads => Self { threads: threads.max(1.0), limit: Some(limit) },
            _ => least,
        })
    }
}
