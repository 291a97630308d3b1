//! What a launch cost.

use std::collections::BTreeMap;
use std::ops::Range;

use gen_zebin::printf::Printed;

use crate::Fault;
use crate::code::{Action, Code};
use crate::job::Job;
use crate::timing::{self, Bound, Demand, Limit, Load, Occupancy, Profiled};

/// The counts that build up while groups run.
pub(crate) struct Tally {
    pub instructions: u64,
    /// For each instruction, how many more times it issued than the one before it, modulo 2^64.
    count_steps: Vec<u64>,
    /// For each instruction, how long it stalled.
    pub stalls: Vec<u64>,
    pub demand: Demand,
    /// The first erratum of each instruction that has one.
    pub warnings: BTreeMap<usize, Fault>,
}

impl Tally {
    pub fn new(code: &Code) -> Self {
        Self {
            instructions: 0,
            count_steps: vec![0; code.ops.len() + 1],
            stalls: vec![0; code.ops.len()],
            demand: Demand::default(),
            warnings: BTreeMap::new(),
        }
    }

    /// Counts an issue of each of these instructions by so many `threads`.
    #[inline(always)]
    pub fn count(&mut self, indices: Range<usize>, threads: u64) {
        self.instructions += indices.len() as u64 * threads;
        self.count_steps[indices.start] = self.count_steps[indices.start].wrapping_add(threads);
        self.count_steps[indices.end] = self.count_steps[indices.end].wrapping_sub(threads);
    }

    fn profile(&self, code: &Code) -> Vec<Profiled> {
        let mut count = 0u64;
        let lines = code.ops.iter().zip(&self.count_steps).zip(&self.stalls).map(|((op, &step), &stall_cycles)| {
            count = count.wrapping_add(step);
            Profiled { offset: op.offset, instruction: op.instruction, count, stall_cycles }
        });
        lines.collect()
    }

    /// What threads waited for most, given how long they waited for code.
    fn longest_wait(&self, code: &Code, fetch_cycles: u64) -> Bound {
        let waits = self.stalls.iter().zip(&code.actions).filter(|(_, action)| matches!(action, Action::AwaitBarrier));
        let at_barriers: u64 = waits.map(|(stall, _)| stall).sum();
        let for_results = self.stalls.iter().sum::<u64>() - at_barriers;
        match for_results.max(at_barriers).max(fetch_cycles) {
            longest if longest == for_results => Bound::Latency,
            longest if longest == at_barriers => Bound::Barriers,
            _ => Bound::InstructionCache,
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.instructions += other.instructions;
        self.demand.add(&other.demand);
        for (&index, warning) in &other.warnings {
            self.warnings.entry(index).or_insert_with(|| warning.clone());
        }
        self.count_steps
            .iter_mut()
            .zip(&other.count_steps)
            .for_each(|(ours, &theirs)| *ours = ours.wrapping_add(theirs));
        self.stalls.iter_mut().zip(&other.stalls).for_each(|(ours, theirs)| *ours += theirs);
    }
}

/// What a launch cost, and what was doubtful in it. It depends on the machine code and the inputs alone. With
/// [timing](crate::Simulator::timing) off, every number of cycles is 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The instructions issued, over all hardware threads.
    pub instructions: u64,
    /// The timing model's estimate of the cycles in which one EU would run the whole launch.
    pub cycles: u64,
    /// What keeps that from being less. `None` with timing off.
    pub bound: Option<Bound>,
    /// The hardware threads that ran.
    pub threads: u64,
    /// How many of them the model has on the EU at a time.
    pub resident_threads: u32,
    /// Why those are fewer than it could hold, if they are.
    pub resident_limit: Option<Limit>,
    /// The cycles that the threads would take one after the other, with nothing to hide their stalls.
    pub thread_cycles: u64,
    /// The cycles for which the arithmetic pipes are busy.
    pub alu_cycles: u64,
    /// The cycles for which the math pipe is busy.
    pub math_cycles: u64,
    /// The cycles for which the data port is busy.
    pub memory_cycles: u64,
    /// The cycles for which local memory is busy. Before Gen11 it lies behind the data port, and counts there.
    pub local_memory_cycles: u64,
    /// The cycles for which the sampler is busy.
    pub sampler_cycles: u64,
    /// The part of `thread_cycles` that goes into waiting for code.
    pub fetch_cycles: u64,
    /// Every instruction of the code, in order.
    pub profile: Vec<Profiled>,
    /// The errata that threads met, one for each instruction at most, in the order of the code.
    pub warnings: Vec<Fault>,
    /// What the kernel's `printf` made.
    pub printed: Printed,
    /// By argument, or in a raw launch by buffer.
    pub(crate) undefined: Vec<Vec<Range<usize>>>,
}

impl Report {
    pub(crate) fn new(job: &Job<'_>, tally: &Tally) -> Self {
        let (code, is_timed) = (job.code, tally.demand.elapsed > 0);
        let mut profile = tally.profile(code);
        let fetch_cycles = if is_timed { timing::add_fetch_stalls(&mut profile) } else { 0 };
        let thread_cycles = tally.demand.elapsed + fetch_cycles;
        let (load, occupancy) = (Load::new(code.target, &tally.demand), Occupancy::of(job));
        let cycles = if is_timed { load.cycles(thread_cycles, occupancy.threads) } else { 0 };
        Self {
            instructions: tally.instructions,
            cycles,
            bound: is_timed.then(|| load.saturated(cycles).unwrap_or_else(|| tally.longest_wait(code, fetch_cycles))),
            threads: job.groups * job.masks.len() as u64,
            resident_threads: occupancy.threads.round() as u32,
            resident_limit: occupancy.limit,
            thread_cycles,
            alu_cycles: load.arithmetic,
            math_cycles: load.math,
            memory_cycles: load.data_port,
            local_memory_cycles: load.local_memory,
            sampler_cycles: load.sampler,
            fetch_cycles,
            profile,
            warnings: tally.warnings.values().cloned().collect(),
            printed: Printed::default(),
            undefined: Vec::new(),
        }
    }

    /// The bytes in which the launch left undefined bits, in order: those of the argument with this index, or in a raw
    /// launch of the buffer. They were stored from registers or memory that nothing had written.
    pub fn undefined(&self, index: usize) -> &[Range<usize>] {
        self.undefined.get(index).map_or(&[], Vec::as_slice)
    }
}
