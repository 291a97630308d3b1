//! Neighbouring threads of a group run as a gang: those that are at the same place go through its instructions in lock
//! step, and so share the work of interpreting them.

use std::ops::Range;

use fearless_simd::Simd;
use smallvec::SmallVec;

use crate::alu::Modes;
use crate::code::Action;
use crate::error::Site;
use crate::job::Job;
use crate::message::Simple;
use crate::registers::CONTROL;
use crate::thread::{Shared, Thread};
use crate::vector::{self, Vectorized};
use crate::{Cause, Fault, Registers};

const MAX_THREADS: usize = 8;
/// The instructions that a thread runs before others get a turn, so that one can spin on what another writes.
const TURN: u32 = 1 << 14;

/// The threads in a gang. Lock step would hide a missing barrier, so threads that work together form two gangs or more.
pub(crate) fn size(job: &Job<'_>) -> usize {
    let gangs = if job.has_barrier || job.local_bytes > 0 { 2 } else { 1 };
    job.masks.len().div_ceil(gangs).min(MAX_THREADS)
}

/// Gives each thread a turn. It is a fault if that takes the launch's count of instructions past `last_step`.
pub(crate) fn take_turn<'a>(
    threads: &mut [Thread<'a>],
    shared: &mut Shared<'a, '_, '_>,
    last_step: u64,
) -> Result<(), Box<Fault>> {
    threads.iter_mut().for_each(|thread| thread.turn = TURN);
    vector::dispatch(Turn { threads, shared, last_step })
}

struct Turn<'t, 'a, 's, 'b> {
    threads: &'t mut [Thread<'a>],
    shared: &'t mut Shared<'a, 's, 'b>,
    last_step: u64,
}

impl Vectorized for Turn<'_, '_, '_, '_> {
    type Output = Result<(), Box<Fault>>;

    /// The threads that are farthest behind go first, which lets those that have parted meet again.
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { threads, shared, last_step } = self;
        let job = shared.job;
        simd.vectorize(
            #[inline(always)]
            || {
                while let Some(first) = farthest_behind(threads) {
                    let mut rest = &mut *threads;
                    while let Some(peers) = next_peers(job, &mut rest, first) {
                        let mut next = Some(first);
                        while let Some(index) = next {
                            next = run_stretch(simd, peers, shared, index)?;
                        }
                        if shared.tally.instructions > last_step {
                            return Err(peers[0].fault(job, Cause::StepLimit(job.simulator.step_limit).into()));
                        }
                    }
                }
                Ok(())
            },
        )
    }
}

/// The lowest index of an instruction that one of `threads` is ready to run.
#[inline(always)]
fn farthest_behind(threads: &[Thread<'_>]) -> Option<usize> {
    let mut lowest = usize::MAX;
    for thread in threads {
        lowest = lowest.min(thread.ready_at().unwrap_or(usize::MAX));
    }
    (lowest != usize::MAX).then_some(lowest)
}

/// Takes the next few `threads` that are at instruction `index` with the same execution mask and float modes.
#[inline(always)]
fn next_peers<'t, 'a>(job: &Job<'_>, threads: &mut &'t mut [Thread<'a>], index: usize) -> Option<&'t mut [Thread<'a>]> {
    threads.split_off_mut(..threads.iter().position(|thread| thread.ready_at() == Some(index))?)?;
    let (mut count, mut common) = (0, None);
    for thread in threads.iter_mut().take_while(|thread| thread.ready_at() == Some(index)) {
        thread.arrive(&job.code.ops[index]);
        let state = (thread.registers.active, thread.registers.dword(CONTROL).bits, thread.is_traced);
        if *common.get_or_insert(state) != state {
            break;
        }
        count += 1;
    }
    threads.split_off_mut(..count)
}

/// Runs the plain instructions from `first` on, and the one after them unless it is a leader. Returns where all
/// `peers` go on, if nothing can have parted them.
#[inline(always)]
fn run_stretch<'a, S: Simd>(
    simd: S,
    peers: &mut [Thread<'a>],
    shared: &mut Shared<'a, '_, '_>,
    first: usize,
) -> Result<Option<usize>, Box<Fault>> {
    let (job, code) = (shared.job, shared.job.code);
    let mut plain_end = code.ops[first].plain_end as usize;
    // A tracer sees each instruction, so each becomes a stretch of its own.
    let is_traced = peers[0].is_traced;
    if plain_end > first && !is_traced {
        plain_end = first + run_plain(simd, job, peers, &code.actions[first..plain_end])?;
    }
    let has_last = plain_end == first || code.ops.get(plain_end).is_some_and(|op| !op.is_leader);
    let end = plain_end + usize::from(has_last);
    shared.tally.count(first..end, peers.len() as u64);
    let is_simple = has_last && code.ops[plain_end].is_simple_send && !is_traced && shared.races.is_none();
    let served = if is_simple { send_together(simd, peers, shared, first..plain_end)? } else { 0 };
    for thread in &mut peers[served..] {
        for index in if is_traced { first..end } else { plain_end..plain_end + 1 } {
            thread.finish_stretch(simd, shared, if is_traced { index } else { first }..index, index < end)?;
        }
    }
    Ok((has_last && code.ops[plain_end].keeps_peers).then_some(end))
}

/// Completes a stretch with the simple message after its `plain` instructions. Returns for how many of the first
/// `peers` it could.
#[inline(never)]
fn send_together<'a, S: Simd>(
    simd: S,
    peers: &mut [Thread<'a>],
    shared: &mut Shared<'a, '_, '_>,
    plain: Range<usize>,
) -> Result<usize, Box<Fault>> {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (job, index) = (shared.job, plain.end);
            let Action::Send(Some(send)) = &job.code.actions[index] else { return Ok(0) };
            let lanes = peers[0].registers.enabled(job.code.ops[index].instruction.state);
            let Some(message) = Simple::new(send, index, lanes, job.surfaces) else { return Ok(0) };
            for (served, thread) in peers.iter_mut().enumerate() {
                if !thread.finish_with_message(simd, shared, plain.clone(), message)? {
                    return Ok(served);
                }
            }
            Ok(peers.len())
        },
    )
}

/// Returns how many `actions` it ran. A scoreboard must learn of an instruction with no lanes, so it stops before one.
#[inline(never)]
fn run_plain<S: Simd>(
    simd: S,
    job: &Job<'_>,
    peers: &mut [Thread<'_>],
    actions: &[Action],
) -> Result<usize, Box<Fault>> {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (site, modes) = (peers[0].site(), Modes::of(job.code.target, &peers[0].registers));
            let mut gang = SmallVec::<[&mut Registers; MAX_THREADS]>::new();
            peers.iter_mut().for_each(|thread| gang.push(&mut thread.registers));
            let (gang, has_scoreboard) = (&mut gang[..], job.code.has_scoreboard);
            for (done, action) in actions.iter().enumerate() {
                let Action::Alu(alu) = action else { continue };
                if has_scoreboard && alu.is_idle_in(gang) {
                    return Ok(done);
                }
                // A plain instruction faults only if its opcode does not take its types.
                alu.execute(simd, modes, gang)
                    .map_err(|problem| job.fault(Site { index: site.index + done, ..site }, *problem))?;
            }
            Ok(actions.len())
        },
    )
}
