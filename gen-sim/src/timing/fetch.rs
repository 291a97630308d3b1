//! The instruction cache.
//!
//! Many threads share it, so it is taken to hold the lines that run most often. Any other line misses each time.

use std::cmp::Reverse;

use super::profile::Profiled;

const LINE_BYTES: u32 = 64;
const CACHE_LINES: usize = (48 << 10) / LINE_BYTES as usize;
/// The latency of a hit in L3.
const MISS_CYCLES: u64 = 146;

/// Adds the wait for each line that misses to its busiest instruction, and returns the sum.
pub(crate) fn add_fetch_stalls(profile: &mut [Profiled]) -> u64 {
    if profile.last().is_none_or(|last| ((last.offset / LINE_BYTES) as usize) < CACHE_LINES) {
        return 0;
    }
    let lines = profile.chunk_by_mut(|a, b| a.offset / LINE_BYTES == b.offset / LINE_BYTES);
    let mut busiest: Vec<_> = lines.filter_map(|line| line.iter_mut().min_by_key(|it| Reverse(it.count))).collect();
    busiest.sort_by_key(|instruction| Reverse(instruction.count));
    let stall = |instruction: &mut Profiled| {
        instruction.stall_cycles += MISS_CYCLES * instruction.count;
        MISS_CYCLES * instruction.count
    };
    busiest.into_iter().skip(CACHE_LINES).map(stall).sum()
}
