//! A work-group: its threads take turns, and meet at barriers.

use crate::thread::{Shared, Status, Thread};
use crate::{Cause, Fault, ThreadId};

/// The instructions that a thread runs before the next gets a turn, so that one can spin on what another writes.
const TURN: u64 = 1 << 14;

/// Runs work-group number `group` to its end.
pub(crate) fn run<'a>(
    shared: &mut Shared<'a, '_>,
    group: u64,
    threads: &mut Vec<Thread<'a>>,
) -> Result<(), Box<Fault>> {
    let job = shared.job;
    shared.local.reset(job.local_bytes);
    let mut memories: Vec<_> = threads.drain(..).map(|thread| thread.memory).collect();
    for thread in 0..job.masks.len() as u32 {
        threads.push(job.dispatch(ThreadId { group, thread }, memories.pop().unwrap_or_default()));
    }
    if job.simulator.fuses_threads && job.code.target.has_fused_eus() {
        threads.as_chunks_mut::<2>().0.as_flattened_mut().iter_mut().for_each(|thread| thread.is_fused = true);
    }
    let mut left = job.simulator.step_limit;
    while threads.iter().any(|thread| thread.status != Status::Ended) {
        for thread in threads.iter_mut().filter(|thread| thread.can_run()) {
            left -= thread.run(shared, TURN.min(left))?;
            if left == 0 && thread.can_run() {
                return Err(thread.fault(job.code, Cause::StepLimit(job.simulator.step_limit)));
            }
        }
        for [first, second] in threads.as_chunks_mut().0 {
            first.agree_with(second, job).map_err(|cause| first.fault(job.code, *cause))?;
        }
        complete_barrier(threads);
        check_progress(threads).map_err(|(thread, cause)| thread.fault(job.code, cause))?;
    }
    threads.iter().for_each(|thread| shared.tally.demand.add(&thread.clock.demand()));
    Ok(())
}

/// Notifies the threads if all have signalled.
fn complete_barrier(threads: &mut [Thread<'_>]) {
    let last = threads.iter().try_fold(0, |last, thread| match thread.status {
        Status::Signalled(cycle) | Status::Waiting(cycle) => Some(cycle.max(last)),
        _ => None,
    });
    if let Some(cycle) = last {
        threads.iter_mut().for_each(|thread| thread.status = Status::Notified(cycle));
    }
}

/// A barrier counts every thread of the group, so one that has ended leaves the others waiting for ever.
fn check_progress<'t, 'a>(threads: &'t [Thread<'a>]) -> Result<(), (&'t Thread<'a>, Cause)> {
    let waiting = threads.iter().find(|thread| matches!(thread.status, Status::Waiting(_)));
    match waiting.zip(threads.iter().find(|thread| thread.status == Status::Ended)) {
        Some((waiting, ended)) => {
            Err((waiting, Cause::Barrier(format!("it cannot complete, as thread {} has ended", ended.id.thread))))
        }
        None => Ok(()),
    }
}
