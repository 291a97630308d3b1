//! Replays a thread's path through the timing model and the scoreboard check.

use std::collections::BTreeMap;
use std::rc::Rc;

use gen_isa::{MessageOp, Timing};

use crate::code::{Action, Usage};
use crate::error::{Outcome, Site};
use crate::footprint::Footprint;
use crate::job::Job;
use crate::message::Send;
use crate::path::{Computed, Path, Stretch};
use crate::registers::enabled_lanes;
use crate::scoreboard::{Issued, Scoreboard, Touched};
use crate::timing::{Clock, Completion, Demand};
use crate::{Fault, ThreadId};

/// A thread's time from one barrier to the next, were it the last to come to each.
pub(crate) struct Phase {
    /// The index of the instruction that waits at its end.
    pub wait: usize,
    pub cycles: u64,
}

/// What a thread costs.
#[derive(Default)]
pub(crate) struct Cost {
    pub demand: Demand,
    pub phases: Vec<Phase>,
}

pub(crate) struct Pipeline<'a> {
    job: &'a Job<'a>,
    thread: ThreadId,
    usages: &'a [Usage],
    clock: Option<Clock>,
    scoreboard: Option<Scoreboard<'a>>,
    /// The index of the instruction that comes next, unless the thread jumps.
    next: u32,
    /// The cycles at which the last barrier was complete, and the one before it.
    barriers: [u64; 2],
    phases: Vec<Phase>,
}

impl<'a> Pipeline<'a> {
    pub fn new(job: &'a Job<'a>, thread: ThreadId) -> Self {
        Self {
            job,
            thread,
            usages: job.code.usages(),
            clock: job.is_timed.then(|| Clock::new(job.code.target)),
            scoreboard: job.code.has_scoreboard.then(Scoreboard::default),
            next: 0,
            barriers: [0; 2],
            phases: Vec::new(),
        }
    }

    /// The cycle by which the last instruction had issued.
    pub fn now(&self) -> u64 {
        self.clock.as_ref().map_or(0, |clock| clock.now)
    }

    pub fn finish(self) -> Cost {
        self.clock.map_or_else(Cost::default, |clock| Cost { demand: clock.demand(), phases: self.phases })
    }

    /// Goes on along `path`, and adds to each instruction's `stalls`.
    pub fn replay(
        &mut self,
        path: &Path,
        stalls: &mut [u64],
        warnings: &mut BTreeMap<usize, Fault>,
    ) -> Result<(), Box<Fault>> {
        let (code, mut computed) = (self.job.code, path.computed.iter());
        for stretch in &path.stretches {
            if let Some(scoreboard) = self.scoreboard.as_mut().filter(|_| stretch.first != self.next) {
                scoreboard.jump();
            }
            self.next = stretch.end;
            let last = stretch.end as usize - 1;
            for (index, total) in stalls.iter_mut().enumerate().take(last + 1).skip(stretch.first as usize) {
                let is_computed = index == last && code.is_computed(index);
                let stall = self.issue(index, stretch, computed.by_ref().take(is_computed.into()).next(), warnings);
                *total +=
                    stall.map_err(|problem| self.job.fault(Site { thread: self.thread, index, lanes: 0 }, *problem))?;
            }
        }
        Ok(())
    }

    /// Issues one instruction of `stretch`, and returns how long it stalled.
    #[inline(always)]
    fn issue(
        &mut self,
        index: usize,
        stretch: &Stretch,
        computed: Option<&Computed>,
        warnings: &mut BTreeMap<usize, Fault>,
    ) -> Outcome<u64> {
        let (job, usage) = (self.job, &self.usages[index]);
        let (target, op, action) = (job.code.target, &job.code.ops[index], &job.code.actions[index]);
        let is_idle = stretch.is_idle && index + 1 == stretch.end as usize;
        let (footprint, send) = match (computed, action) {
            (Some(Computed::Operands(footprint)), _) => (Touched::Computed(footprint.clone()), None),
            (Some(Computed::Send(send)), _) => {
                (Touched::Computed(Rc::new(Footprint::of_send(&op.instruction, send))), Some(send))
            }
            (None, Action::Send(send)) => (Touched::Fixed(&usage.footprint), send.as_deref()),
            (None, _) => (Touched::Fixed(&usage.footprint), None),
        };
        let send = send.filter(|_| !is_idle);
        let enabled = enabled_lanes(op.instruction.state, stretch.active);
        let issued =
            self.scoreboard.is_some().then(|| Issued::new(target, op, action, footprint.clone(), enabled, is_idle));
        let mut earliest = 0;
        if let Some((scoreboard, issued)) = self.scoreboard.as_mut().zip(issued.as_ref()) {
            earliest = scoreboard.wait(issued);
            if let Some(hazard) = scoreboard.check(target, issued)? {
                let cause = "an earlier wait was dropped, as its instruction had no lane enabled [Wa_1407528679]";
                job.meet_erratum(self.thread, index, warnings, &format_args!("{cause}, so {hazard}"))?;
            }
        }
        let timing = send.map_or(usage.timing, |send| Timing::of_message(target, &send.message, stretch.turns.into()));
        let (completion, stall) = self.time(index, &timing, &footprint, send, earliest);
        if let Some((scoreboard, issued)) = self.scoreboard.as_mut().zip(issued) {
            scoreboard.record(target, issued, completion)?;
        }
        Ok(stall)
    }

    #[inline(always)]
    fn time(
        &mut self,
        index: usize,
        timing: &Timing,
        footprint: &Footprint,
        send: Option<&Send>,
        mut earliest: u64,
    ) -> (Completion, u64) {
        let Some(clock) = &mut self.clock else { return Default::default() };
        if matches!(self.job.code.actions[index], Action::AwaitBarrier) {
            let [last, before] = self.barriers;
            self.phases.push(Phase { wait: index, cycles: last - before });
            earliest = earliest.max(last);
        }
        let (completion, stall) = clock.issue(timing, footprint, earliest);
        if send.is_some_and(|send| send.message.op == MessageOp::Barrier) {
            self.barriers = [completion.written, self.barriers[0]];
        }
        (completion, stall)
    }
}
