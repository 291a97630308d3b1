//! The simulator's settings.

use std::fmt;
use std::sync::atomic::AtomicBool;

use gen_isa::Target;

use crate::check::Checks;
use crate::message::SharedFunction;
use crate::{Check, MathAccuracy, Step, ThreadId};

type Tracer<'a> = &'a (dyn Fn(&Step<'_>) + Sync);
type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// Runs machine code for one target. It holds settings only, so it is cheap to make and to copy.
#[derive(Clone, Copy)]
#[must_use]
pub struct Simulator<'a> {
    pub(crate) target: Target,
    pub(crate) step_limit: u64,
    pub(crate) math: MathAccuracy,
    pub(crate) workers: Option<usize>,
    pub(crate) is_strict: bool,
    pub(crate) checks: Checks,
    pub(crate) is_timed: bool,
    pub(crate) fuses_threads: bool,
    pub(crate) generates_local_ids: bool,
    pub(crate) tracer: Option<(ThreadId, Tracer<'a>)>,
    pub(crate) progress: Option<Progress<'a>>,
    pub(crate) interrupt: Option<&'a AtomicBool>,
    pub(crate) unit: Option<SharedFunction<'a>>,
}

impl fmt::Debug for Simulator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut settings = f.debug_struct("Simulator");
        settings.field("target", &self.target).field("step_limit", &self.step_limit).field("math", &self.math);
        settings
            .field("is_strict", &self.is_strict)
            .field("checks", &self.checks)
            .field("is_timed", &self.is_timed)
            .field("workers", &self.workers)
            .field("fuses_threads", &self.fuses_threads)
            .field("generates_local_ids", &self.generates_local_ids)
            .finish_non_exhaustive()
    }
}

impl<'a> Simulator<'a> {
    /// The instructions that a work-group may issue unless [`Simulator::step_limit`] says otherwise.
    pub const DEFAULT_STEP_LIMIT: u64 = 100_000_000;

    /// A simulator of `target`, with exact `math` and the default step limit.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            step_limit: Self::DEFAULT_STEP_LIMIT,
            math: MathAccuracy::Exact,
            workers: None,
            is_strict: false,
            checks: Checks::DEFAULT,
            is_timed: true,
            fuses_threads: false,
            generates_local_ids: true,
            tracer: None,
            progress: None,
            interrupt: None,
            unit: None,
        }
    }

    /// Sets how many instructions the threads of one work-group may issue before that counts as a hang.
    pub fn step_limit(self, step_limit: u64) -> Self {
        Self { step_limit, ..self }
    }

    /// Makes an erratum a fault. By default it is a [warning](crate::Report::warnings), as shipping code has some.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Turns one of the checks for mistakes in a kernel's source on or off.
    pub fn check(self, check: Check, is_on: bool) -> Self {
        Self { checks: self.checks.with(check, is_on), ..self }
    }

    /// Turns the timing model on or off. It is on by default, and costs time where threads take many different paths.
    pub fn timing(self, is_timed: bool) -> Self {
        Self { is_timed, ..self }
    }

    /// Sets how exact the math unit is.
    pub fn math(self, math: MathAccuracy) -> Self {
        Self { math, ..self }
    }

    /// Sets the most host threads to use; by default, and at most, those of rayon's pool. Results never depend on it.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// On a target with fused EUs, makes each two neighbouring threads of a group follow one path. A thread then runs
    /// through the blocks that only its partner needs, NoMask instructions included (Intel's workaround 1407528679).
    pub fn fuse_threads(self, fuses_threads: bool) -> Self {
        Self { fuses_threads, ..self }
    }

    /// Where a kernel loads its own payload: whether the hardware makes the local ids if it can, which is the default, or
    /// the kernel always starts at its first entry and loads them.
    pub fn generate_local_ids(self, generates_local_ids: bool) -> Self {
        Self { generates_local_ids, ..self }
    }

    /// Calls `tracer` after each instruction of `thread`.
    pub fn trace(self, thread: ThreadId, tracer: Tracer<'a>) -> Self {
        Self { tracer: Some((thread, tracer)), ..self }
    }

    /// Calls `progress` with the work-groups that are done and their total: as each ends, and now and then in a
    /// long one.
    pub fn progress(self, progress: Progress<'a>) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Lets `unit` answer the messages that the simulator does not know. It gets a [`Request`](crate::Request) and the
    /// reply to fill in, and returns whether it knows the message. It may be asked the same twice, and in any order.
    pub fn shared_function(self, unit: SharedFunction<'a>) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// Stops a launch soon after `flag` is set, with a [fault](crate::Cause::Interrupted) that tells where each running
    /// thread was.
    pub fn interrupt(self, flag: &'a AtomicBool) -> Self {
        Self { interrupt: Some(flag), ..self }
    }
}
