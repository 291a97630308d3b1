//! Running groups on several host threads, with the outcome of running them in order.
//!
//! Each worker gets a run of groups, and its own view of memory. A run counts only if it read nothing that an earlier
//! one wrote.

use std::sync::atomic::{AtomicU64, Ordering};

use gen_isa::{MessageOp, Surface};

use crate::job::{Job, Status};
use crate::memory::{Buffer, Changes, Space};
use crate::message::{Send, is_for_images};
use crate::report::Tally;
use crate::{Cause, Fault, Related, group};

/// Less work than this many instructions is not worth waking host threads for.
const PARALLEL_INSTRUCTIONS: u64 = 100_000;
/// A guess at how many times each instruction runs, in code that has a loop.
const LOOP_TRIPS: u64 = 8;

/// What came of one worker's groups.
struct Run {
    outcome: Result<Tally, Box<Fault>>,
    /// By buffer.
    changes: Vec<Changes>,
}

/// Runs all groups. The outcome is always that of running them in order.
pub(crate) fn run_groups(job: &Job<'_>, buffers: &mut [Buffer<'_>]) -> Result<Tally, Box<Fault>> {
    let status = Status { finished: AtomicU64::new(0), abandoned: AtomicU64::new(u64::MAX) };
    let mut tally = Tally::new(job.code);
    let next = run_first(job, buffers, &status, &mut tally)?;
    status.finished.store(next, Ordering::Relaxed);
    status.abandoned.store(u64::MAX, Ordering::Relaxed);
    group::run_all(job, next..job.groups, buffers, &status, &mut tally)?;
    Ok(tally)
}

/// Runs as many of the first groups as is worth it, and returns the first that is left.
fn run_first(job: &Job<'_>, buffers: &mut [Buffer<'_>], status: &Status, tally: &mut Tally) -> Result<u64, Box<Fault>> {
    let simulator = job.simulator;
    let is_serial =
        simulator.workers.is_some_and(|workers| workers < 2) || simulator.tracer.is_some() || simulator.checks.races;
    if job.groups < 2 || is_serial || has_global_atomics(job) {
        return Ok(0);
    }
    // Unless the launch looks long enough, the first group shows how long it is.
    let (mut first, trips) = (0, if job.code.has_loop() { LOOP_TRIPS } else { 1 });
    if job.groups * trips * (job.masks.len() * job.code.ops.len()) as u64 <= PARALLEL_INSTRUCTIONS {
        group::run_all(job, 0..1, buffers, status, tally)?;
        first = 1;
        if tally.instructions.saturating_mul(job.groups - 1) < PARALLEL_INSTRUCTIONS {
            return Ok(first);
        }
    }
    let workers = rayon::current_num_threads().min(simulator.workers.unwrap_or(usize::MAX)) as u64;
    let workers = workers.min(job.groups - first);
    if workers < 2 {
        return Ok(first);
    }
    let starts: Vec<_> = (0..=workers).map(|worker| first + (job.groups - first) * worker / workers).collect();
    let runs = speculate(job, &starts, buffers, status);
    if let Some(interruption) = interruption(&runs) {
        return Err(interruption);
    }
    for (worker, Run { outcome, changes }) in runs.iter().enumerate() {
        let depends_on =
            |earlier: &Run| changes.iter().zip(&earlier.changes).any(|(ours, theirs)| ours.depend_on(theirs));
        if runs[..worker].iter().any(depends_on) {
            return Ok(starts[worker]);
        }
        tally.add(outcome.as_ref().map_err(Clone::clone)?);
        changes.iter().zip(&mut *buffers).for_each(|(changes, buffer)| buffer.apply(changes));
    }
    Ok(job.groups)
}

/// Runs the groups from each of `starts` to the next at the same time. The calling thread takes the first.
fn speculate(job: &Job<'_>, starts: &[u64], buffers: &[Buffer<'_>], status: &Status) -> Vec<Run> {
    let work = |groups: &[u64], run: &mut Option<Run>| {
        let view = |(index, buffer): (usize, _)| Buffer::view(buffer, may_write(job, index));
        let (mut views, mut tally) = (buffers.iter().enumerate().map(view).collect::<Vec<_>>(), Tally::new(job.code));
        let outcome = group::run_all(job, groups[0]..groups[1], &mut views, status, &mut tally);
        if outcome.as_ref().is_err_and(|fault| fault.cause != Cause::Interrupted) {
            status.abandoned.fetch_min(groups[1], Ordering::Relaxed);
        }
        let changes = views.into_iter().map(Buffer::into_changes).collect();
        *run = Some(Run { outcome: outcome.map(|()| tally), changes });
    };
    let mut runs: Vec<_> = starts.windows(2).map(|_| None).collect();
    rayon::in_place_scope(|scope| {
        let mut tasks = starts.windows(2).zip(&mut runs);
        let own = tasks.next();
        tasks.for_each(|(groups, run)| scope.spawn(|_| work(groups, run)));
        own.into_iter().for_each(|(groups, run)| work(groups, run));
    });
    runs.into_iter().flatten().collect()
}

/// Where the threads of all workers were, if the launch was told to stop.
fn interruption(runs: &[Run]) -> Option<Box<Fault>> {
    let faults = runs.iter().filter_map(|run| run.outcome.as_ref().err());
    faults.filter(|fault| fault.cause == Cause::Interrupted).cloned().reduce(|mut all, more| {
        let Fault { thread, offset, instruction, context, related, .. } = *more;
        all.related.push(Related { role: Job::ALSO_RUNNING, thread, offset, instruction, context });
        all.related.extend(related);
        all
    })
}

/// Whether the order in which groups run is likely to show: they may update global memory atomically.
fn has_global_atomics(job: &Job<'_>) -> bool {
    let mut messages = job.code.sends().flatten().map(|send| send.message);
    messages.any(|message| matches!(message.op, MessageOp::Atomic { .. }) && message.surface != Surface::Local)
}

/// Whether the code has a message that could write the buffer with this index.
fn may_write(job: &Job<'_>, buffer: usize) -> bool {
    let reaches = |Send { message, .. }: &Send| match (message.op, message.surface) {
        _ if !message.writes_memory() => false,
        (MessageOp::ScratchWrite { .. } | MessageOp::Other { .. }, _) | (_, Surface::Local) => false,
        (op, Surface::Bound(index)) if is_for_images(op) => {
            job.images.surface(index).is_ok_and(|image| image.buffer == buffer)
        }
        (_, Surface::Bound(index)) => {
            !matches!(job.surfaces[usize::from(index)], Some(Space::Buffer(other)) if other != buffer)
        }
        _ => true,
    };
    job.code.sends().any(|send| send.is_none_or(reaches))
}
