//! A work-group: its threads take turns, and meet at barriers.

use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::Ordering;

use crate::check::barriers;
use crate::check::races::Races;
use crate::job::{self, Job};
use crate::memory::Buffer;
use crate::pipeline::Cost;
use crate::report::Tally;
use crate::thread::{Shared, Status, Thread};
use crate::{Cause, Fault, Registers, ThreadId, gang};

/// The instructions after which a worker reports its progress, though no group has ended.
const PROGRESS_INSTRUCTIONS: u64 = 1 << 20;

/// Runs `groups` one after the other.
pub(crate) fn run_all<'a>(
    job: &'a Job<'a>,
    groups: Range<u64>,
    buffers: &mut [Buffer<'_>],
    status: &job::Status,
    tally: &mut Tally,
) -> Result<(), Box<Fault>> {
    if groups.is_empty() {
        return Ok(());
    }
    let shared = Shared::new(job, buffers, tally);
    let mut group = Group { shared, threads: job.masks.iter().map(|_| Thread::new()).collect() };
    let mut reported = 0;
    for number in groups {
        let is_wanted = |instructions| {
            if let Some(progress) = job.simulator.progress.filter(|_| instructions > reported + PROGRESS_INSTRUCTIONS) {
                progress(status.finished.load(Ordering::Relaxed), job.groups);
                reported = instructions;
            }
            status.abandoned.load(Ordering::Relaxed) > number
        };
        group.dispatch(number);
        if !group.run(is_wanted)? {
            break;
        }
        reported = group.shared.tally.instructions;
        group.settle_costs();
        if let Some(progress) = job.simulator.progress {
            progress(status.finished.fetch_add(1, Ordering::Relaxed) + 1, job.groups);
        }
    }
    group.shared.memo.settle(group.shared.tally);
    Ok(())
}

/// Runs loose instructions as one thread with these `registers`.
pub(crate) fn run_fragment<'a>(job: &'a Job<'a>, registers: &mut Registers) -> Result<(), Box<Fault>> {
    let mut tally = Tally::new(job.code);
    let shared = Shared::new(job, &mut [], &mut tally);
    let mut group = Group { shared, threads: vec![Thread::new()] };
    group.threads[0].registers.clone_from(registers);
    group.threads[0].start(job, ThreadId::default());
    let outcome = group.run(|_| true);
    registers.clone_from(&group.threads[0].registers);
    outcome.map(drop)
}

/// The threads of one group after another, and what they share.
struct Group<'a, 's, 'b> {
    shared: Shared<'a, 's, 'b>,
    threads: Vec<Thread<'a>>,
}

impl Group<'_, '_, '_> {
    /// Makes the threads those of work-group `group`.
    fn dispatch(&mut self, group: u64) {
        let job = self.shared.job;
        self.shared.local.reset(job.local_bytes);
        self.shared.races.iter_mut().for_each(Races::start_group);
        let fused =
            if job.simulator.fuses_threads && job.code.target.has_fused_eus() { job.masks.len() & !1 } else { 0 };
        for (index, (thread, &mask)) in self.threads.iter_mut().zip(job.masks).enumerate() {
            let id = ThreadId { group, thread: index as u32 };
            thread.registers.reset(job.code.target.register_file_bytes() as usize, mask);
            thread.memory.scratch.reset(job.scratch_bytes);
            thread.memory.private.reset(job.private_bytes);
            (job.dispatcher)(id, &mut thread.registers, &mut thread.memory);
            thread.start(job, id);
            thread.is_fused = index < fused;
        }
    }

    /// Runs the threads for as long as the group `is_wanted`, and returns whether they ended. That is asked between
    /// turns, with the instructions that have issued.
    fn run(&mut self, mut is_wanted: impl FnMut(u64) -> bool) -> Result<bool, Box<Fault>> {
        let job = self.shared.job;
        let last_step = self.shared.tally.instructions.saturating_add(job.simulator.step_limit);
        while self.threads.iter().any(|thread| thread.status != Status::Ended) {
            self.check_interrupt()?;
            if !is_wanted(self.shared.tally.instructions) {
                return Ok(false);
            }
            for threads in self.threads.chunks_mut(gang::size(job)) {
                gang::take_turn(threads, &mut self.shared, last_step)?;
            }
            for [first, second] in self.threads.as_chunks_mut().0 {
                first.agree_with(second, job).map_err(|problem| first.fault(job, *problem))?;
            }
            self.complete_barrier()?;
            check_progress(job, &self.threads)?;
        }
        Ok(true)
    }

    /// Notifies the threads if all have signalled.
    fn complete_barrier(&mut self) -> Result<(), Box<Fault>> {
        if self.threads.iter().all(|thread| matches!(thread.status, Status::Signalled | Status::Waiting)) {
            if self.shared.job.simulator.checks.divergent_barriers {
                check_places(self.shared.job, &self.threads)?;
            }
            self.threads.iter_mut().for_each(|thread| thread.status = Status::Notified);
        }
        Ok(())
    }

    /// Tells where each thread is, if the launch has been told to stop.
    fn check_interrupt(&self) -> Result<(), Box<Fault>> {
        let job = self.shared.job;
        let mut running = self.threads.iter().filter(|thread| thread.status != Status::Ended);
        let is_interrupted = job.simulator.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed));
        let Some(first) = running.find(|_| is_interrupted) else { return Ok(()) };
        let mut fault = first.fault(job, Cause::Interrupted.into());
        fault.related.extend(running.map(|thread| job.related(Job::ALSO_RUNNING, thread.site())));
        Err(fault)
    }

    /// Adds up what the threads cost. At each barrier, all have waited for the slowest.
    fn settle_costs(&mut self) {
        let costs: Vec<Rc<Cost>> = self.threads.iter_mut().filter_map(|thread| thread.cost.take()).collect();
        let tally = &mut *self.shared.tally;
        costs.iter().for_each(|cost| tally.demand.add(&cost.demand));
        for number in 0..costs.first().map_or(0, |cost| cost.phases.len()) {
            let phases = || costs.iter().filter_map(|cost| cost.phases.get(number));
            let slowest = phases().map(|phase| phase.cycles).fold(0, u64::max);
            for phase in phases() {
                tally.stalls[phase.wait] += slowest - phase.cycles;
                tally.demand.elapsed += slowest - phase.cycles;
            }
        }
    }
}

/// All threads must have signalled with one instruction. A chip takes any.
fn check_places(job: &Job<'_>, threads: &[Thread<'_>]) -> Result<(), Box<Fault>> {
    match threads.iter().zip(&threads[1..]).find(|(ours, theirs)| ours.signal().index != theirs.signal().index) {
        Some((ours, theirs)) => Err(job.fault(ours.signal(), *barriers::signalled_elsewhere(theirs.signal()))),
        None => Ok(()),
    }
}

/// A barrier counts every thread of the group, so one that has ended leaves the others waiting for ever.
fn check_progress(job: &Job<'_>, threads: &[Thread<'_>]) -> Result<(), Box<Fault>> {
    let with = |status| threads.iter().find(|thread| thread.status == status);
    match with(Status::Waiting).zip(with(Status::Ended)) {
        Some((waiting, ended)) => Err(waiting.fault(job, *barriers::never_completes(ended.site()))),
        None => Ok(()),
    }
}
