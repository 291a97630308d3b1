//! Where an undefined value came from.
//!
//! Keeping track of that would slow every launch. So a launch that has failed runs again, with the thread traced.

use std::sync::Mutex;

use crate::code::Op;
use crate::error::Site;
use crate::footprint::{ADDRESS_SLOT, Bytes, Footprint, SLOTS};
use crate::job::Job;
use crate::memory::Buffer;
use crate::registers::{SLOT, lanes_of};
use crate::{Fault, Related, Simulator, Step, parallel};

/// The instruction that brought in the undefined bits which caused `fault`, unless the faulting one did.
pub(crate) fn find(job: &Job<'_>, buffers: &mut [Buffer<'_>], fault: &Fault) -> Option<Related> {
    let lane = lanes_of(fault.context.lanes).next()?;
    let origins = Mutex::new(Origins { job, lane, by_byte: vec![None; SLOTS * SLOT] });
    let tracer = |step: &Step<'_>| origins.lock().into_iter().for_each(|mut origins| origins.follow(step));
    let simulator = Simulator { progress: None, ..*job.simulator }.trace(fault.thread, &tracer);
    buffers.iter_mut().for_each(Buffer::undo);
    let again = parallel::run_groups(&Job { simulator: &simulator, ..*job }, buffers).err()?;
    let origins = origins.lock().ok().filter(|_| again.cause == fault.cause)?;
    let index = origins.first_in(&origins.footprint(job.code.index(fault.offset)?).reads)?;
    Some(job.related("the value comes from", Site { thread: fault.thread, index, lanes: 1 << lane }))
}

/// The undefined bytes in the registers of one lane.
struct Origins<'a> {
    job: &'a Job<'a>,
    lane: usize,
    /// The index of the instruction from which each came.
    by_byte: Vec<Option<usize>>,
}

impl Origins<'_> {
    /// An undefined result has the origin of its sources. If they have none, it was read from memory or from a register
    /// that nothing has written.
    fn follow(&mut self, step: &Step<'_>) {
        let code = self.job.code;
        let Some(index) = code.index(step.offset()) else { return };
        let op = &code.ops[index];
        if step.lanes() & self.own_lanes(op) == 0 {
            return;
        }
        let Footprint { reads, writes } = self.footprint(index);
        let inherited = self.first_in(&reads).filter(|_| !op.instruction.opcode.is_send());
        for at in positions(&writes) {
            self.by_byte[at] = match step.registers().undefined().get(at) {
                Some(0) => None,
                Some(_) => inherited.or(Some(index)),
                None => inherited,
            };
        }
    }

    /// The lanes of an instruction that work for ours: all, if it ignores the mask.
    fn own_lanes(&self, op: &Op) -> u32 {
        let state = op.instruction.state;
        if state.no_mask { !0 } else { 1 << self.lane >> state.offset }
    }

    /// What the instruction with this index touches for the lane.
    fn footprint(&self, index: usize) -> Footprint {
        let code = self.job.code;
        let (op, action) = (&code.ops[index], &code.actions[index]);
        let whole = &code.usages()[index].footprint;
        let Some(mut own) = op.footprint_of_lanes(code.target, action, self.own_lanes(op)) else {
            return whole.clone();
        };
        for (own, whole) in [(&mut own.reads, &whole.reads), (&mut own.writes, &whole.writes)] {
            own.parts.extend(whole.parts.iter().copied().filter(|part| part.slot >= ADDRESS_SLOT));
        }
        own
    }

    fn first_in(&self, bytes: &Bytes) -> Option<usize> {
        positions(bytes).find_map(|at| self.by_byte[at])
    }
}

fn positions(bytes: &Bytes) -> impl Iterator<Item = usize> {
    bytes.parts.iter().flat_map(|part| lanes_of(part.bytes).map(|byte| usize::from(part.slot) * SLOT + byte))
}
