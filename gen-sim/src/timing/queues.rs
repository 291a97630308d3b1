//! Threads queue for the units of their EU.

use gen_isa::{Generation, Target, Unit};

use super::{Bound, Demand};

/// A unit bounds a launch if it is busy for this share of the time.
const SATURATION: f64 = 0.75;

/// The cycles for which each of an EU's units is busy.
pub(crate) struct Load {
    /// The average over the arithmetic pipes, or that of the only one which takes integers, if that is more. Of separate
    /// pipes, it is the busier.
    pub arithmetic: u64,
    pub math: u64,
    pub matrix: u64,
    pub data_port: u64,
    pub local_memory: u64,
    pub sampler: u64,
}

impl Load {
    /// Before Gen12 there are two pipes, which take instructions of different threads. One of them does the math too.
    pub fn new(target: Target, Demand { busy, .. }: &Demand) -> Self {
        let arithmetic = match target.generation() {
            // They take a register of lanes in a cycle each, and the front end feeds both.
            _ if target.has_separate_pipes() => busy[Unit::Alu].max(busy[Unit::Integer]),
            Generation::Gen12 => busy[Unit::Alu],
            _ => (busy[Unit::Alu] + busy[Unit::Integer] + busy[Unit::Math]).div_ceil(2).max(busy[Unit::Integer]),
        };
        Self {
            arithmetic,
            math: busy[Unit::Math],
            matrix: busy[Unit::Matrix],
            data_port: busy[Unit::DataPort],
            local_memory: busy[Unit::LocalMemory],
            sampler: busy[Unit::Sampler],
        }
    }

    fn by_bound(&self) -> [(u64, Bound); 6] {
        [
            (self.arithmetic, Bound::Arithmetic),
            (self.math, Bound::Math),
            (self.matrix, Bound::Matrix),
            (self.data_port, Bound::DataPort),
            (self.local_memory, Bound::LocalMemory),
            (self.sampler, Bound::Sampler),
        ]
    }

    /// The busiest unit, if it bounds a launch of so many `cycles`.
    pub fn saturated(&self, cycles: u64) -> Option<Bound> {
        let (busy, unit) = self.by_bound().into_iter().max_by_key(|&(busy, _)| busy)?;
        (busy as f64 >= SATURATION * cycles as f64).then_some(unit)
    }

    /// The cycles in which an EU that holds `resident` threads on average runs threads whose own times add up to
    /// `elapsed`.
    pub fn cycles(&self, elapsed: u64, resident: f64) -> u64 {
        let [fewer, more] =
            [resident.floor(), resident.ceil()].map(|threads| self.cycles_with(elapsed, threads as u32));
        (1.0 / ((1.0 - resident.fract()) / fewer + resident.fract() / more)).round() as u64
    }

    /// This is mean-value analysis (Reiser and Lavenberg, 1980): a thread that comes to a unit finds there the queue
    /// that one thread fewer would make on average.
    fn cycles_with(&self, elapsed: u64, resident: u32) -> f64 {
        let busy = self.by_bound().map(|(busy, _)| busy as f64);
        let (floor, mut queues, mut cycles) = (busy.into_iter().fold(1.0, f64::max), busy.map(|_| 0.0), 0.0);
        for threads in 1..=resident {
            let waiting: f64 = busy.iter().zip(queues).map(|(busy, queue)| busy * queue).sum();
            cycles = floor.max((elapsed as f64 + waiting) / f64::from(threads));
            queues.iter_mut().zip(busy).for_each(|(queue, busy)| *queue = busy / cycles * (1.0 + *queue));
        }
        cycles
    }
}
