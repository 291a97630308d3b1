//! One hardware thread, a stretch of instructions at a time.

use std::ops::Range;
use std::rc::Rc;

use fearless_simd::Simd;
use gen_isa::{Arf, Instruction, MessageOp, Opcode, Surface, Workaround};

use crate::alu::{Alu, Modes};
use crate::check::barriers;
use crate::check::order::{Accessor, Order};
use crate::check::races::Races;
use crate::code::{Action, Op};
use crate::error::{Outcome, Problem, Site, fault};
use crate::flow::{Branch, Flow};
use crate::footprint::Footprint;
use crate::history::{History, Memo};
use crate::job::{Job, Kind};
use crate::memory::{Buffer, Port, Ram, ThreadMemory};
use crate::message::{Patterns, Send, Simple, Transfer, Watch, is_for_images};
use crate::path::{Computed, Stretch};
use crate::pipeline::Cost;
use crate::registers::{ENABLES, POINTER, Registers, STATE, TIME};
use crate::report::Tally;
use crate::{Cause, Fault, Step, ThreadId};

/// What the threads of a group have in common.
pub(crate) struct Shared<'a, 's, 'b> {
    pub job: &'a Job<'a>,
    pub buffers: &'s mut [Buffer<'b>],
    pub local: Ram,
    pub tally: &'s mut Tally,
    pub memo: Memo,
    pub patterns: Patterns,
    pub races: Option<Races>,
}

impl<'a, 's, 'b> Shared<'a, 's, 'b> {
    pub fn new(job: &'a Job<'a>, buffers: &'s mut [Buffer<'b>], tally: &'s mut Tally) -> Self {
        let races = job.simulator.checks.races.then(|| Races::new(Order::new(job.masks.len(), job.trusts_lock_step())));
        Self { job, buffers, local: Ram::default(), tally, memo: Memo::default(), patterns: Patterns::default(), races }
    }
}

#[inline(always)]
fn port<'a, 'b>(
    job: &'a Job<'_>,
    buffers: &'a mut [Buffer<'b>],
    local: &'a mut Ram,
    own: &'a mut ThreadMemory,
) -> Port<'a, 'b> {
    Port { surfaces: job.surfaces, buffers, local, own, checks_stray_writes: job.simulator.checks.stray_writes }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    /// It has signalled the barrier, and runs on.
    Signalled,
    /// It has signalled the barrier, and waits for it.
    Waiting,
    /// The barrier has completed, and it has yet to wait for it.
    Notified,
    Ended,
}

pub(crate) struct Thread<'a> {
    pub registers: Registers,
    pub id: ThreadId,
    pub status: Status,
    pub memory: ThreadMemory,
    /// Whether it follows one path with a partner.
    pub is_fused: bool,
    pub is_traced: bool,
    /// The instructions that are left of its turn.
    pub turn: u32,
    /// What it cost, once it has ended.
    pub cost: Option<Rc<Cost>>,
    /// The index of its next instruction.
    next: usize,
    /// Where it would go from the branch that it has just run, while it waits to agree on that with its partner.
    wish: Option<u32>,
    /// The index of the instruction with which it last signalled the barrier.
    signal: usize,
    /// How many barriers it has passed.
    barriers: u32,
    /// r0 as it was dispatched.
    header: [u32; 8],
    flow: Flow,
    history: History<'a>,
}

/// What an instruction that is not plain has done.
struct Effect {
    /// The lanes that took part.
    lanes: u32,
    /// Whether it had none left after its predicate.
    is_idle: bool,
    /// The turns that it took at memory.
    turns: u32,
    /// The offset at which the thread goes on, if that need not be the next instruction's.
    target: Option<u32>,
}

impl<'a> Thread<'a> {
    /// Room for a thread.
    pub fn new() -> Self {
        Self {
            registers: Registers::default(),
            id: ThreadId::default(),
            status: Status::Ended,
            memory: ThreadMemory::default(),
            is_fused: false,
            is_traced: false,
            turn: 0,
            cost: None,
            next: 0,
            wish: None,
            signal: 0,
            barriers: 0,
            header: [0; 8],
            flow: Flow::default(),
            history: History::default(),
        }
    }

    /// Starts as thread `id`, with the registers and the memory that it has been given.
    pub fn start(&mut self, job: &Job<'_>, id: ThreadId) {
        self.is_traced = job.simulator.tracer.is_some_and(|(traced, _)| traced == id);
        self.header = std::array::from_fn(|dword| self.registers.dword(4 * dword).bits);
        (self.id, self.status, self.next, self.flow) = (id, Status::Running, job.entry, Flow::default());
        (self.barriers, self.registers.checks_definedness) = (0, job.simulator.checks.undefined_values);
        self.memory.stale_texels.clear();
    }

    #[inline(always)]
    pub fn can_run(&self) -> bool {
        self.wish.is_none() && !matches!(self.status, Status::Waiting | Status::Ended)
    }

    /// Once two fused threads have both run a branch, sends both to the earlier of the places that they want. The
    /// lanes of the one that wanted the later wait there.
    pub fn agree_with(&mut self, partner: &mut Self, job: &Job<'_>) -> Outcome {
        let (Some(ours), Some(theirs)) = (self.wish, partner.wish) else { return Ok(()) };
        let op = &job.code.ops[self.next];
        match op.instruction.opcode {
            _ if ours == theirs => {}
            Opcode::Jmpi => fault!(ControlFlow, "fused threads disagree on a jump"),
            Opcode::Call | Opcode::Calla | Opcode::Ret => fault!(Unsupported, "fused threads that disagree on a call"),
            _ => {}
        }
        for (thread, wish) in [(self, ours), (partner, theirs)] {
            thread.wish = None;
            thread.flow.park(wish, thread.registers.active, &mut thread.registers);
            thread.jump(job, ours.min(theirs))?;
        }
        Ok(())
    }

    /// Its enabled lanes, at its next instruction.
    pub fn site(&self) -> Site {
        Site { thread: self.id, index: self.next, lanes: self.registers.active }
    }

    /// Where it last signalled the barrier.
    pub fn signal(&self) -> Site {
        Site { index: self.signal, ..self.site() }
    }

    /// Some of its lanes that wait elsewhere.
    fn parked(&self, job: &Job<'_>) -> Option<Site> {
        let (offset, lanes) = self.flow.parked()?;
        Some(Site { thread: self.id, index: job.code.index(offset)?, lanes })
    }

    /// A fault at the thread's next instruction.
    #[cold]
    pub fn fault(&self, job: &Job<'_>, problem: Problem) -> Box<Fault> {
        let (site, state) = (self.site(), job.code.ops[self.next].instruction.state);
        let lanes = match problem.lanes {
            _ if matches!(problem.cause, Cause::Erratum(_)) => 0,
            Some(lanes) if !state.no_mask => lanes << state.offset,
            _ => site.lanes,
        };
        job.fault(Site { lanes, ..site }, problem)
    }

    /// The index of the instruction that it would run now, if it can and its turn is not over.
    #[inline(always)]
    pub fn ready_at(&self) -> Option<usize> {
        (self.turn > 0 && self.can_run()).then_some(self.next)
    }

    /// Wakes the lanes that wait at its next instruction.
    #[inline(always)]
    pub fn arrive(&mut self, op: &Op) {
        self.flow.arrive(op.offset, &mut self.registers);
    }

    /// Completes a stretch of which it has run the `plain` instructions: with the one after them, if that `belongs`.
    #[inline(always)]
    pub fn finish_stretch<S: Simd>(
        &mut self,
        simd: S,
        shared: &mut Shared<'a, '_, '_>,
        plain: Range<usize>,
        belongs: bool,
    ) -> Result<(), Box<Fault>> {
        let (job, active, mut effect) =
            (shared.job, self.registers.active, Effect { lanes: 0, is_idle: false, turns: 0, target: None });
        self.next = plain.end - usize::from(!belongs);
        if belongs {
            if job.code.ops[self.next].is_introspective {
                self.update_own_state(&job.code.ops[self.next], shared)?;
            }
            self.step(simd, shared, &mut effect).map_err(|problem| self.fault(job, *problem))?;
        }
        self.record_stretch(shared, plain.start, active, effect)
    }

    /// Completes a stretch with the `message` after its `plain` instructions, and returns whether it could.
    #[inline(always)]
    pub fn finish_with_message<S: Simd>(
        &mut self,
        simd: S,
        shared: &mut Shared<'a, '_, '_>,
        plain: Range<usize>,
        message: Simple,
    ) -> Result<bool, Box<Fault>> {
        let job = shared.job;
        let port = port(job, shared.buffers, &mut shared.local, &mut self.memory);
        let Some(turns) = message.serve(simd, &mut self.registers, port, &mut shared.patterns, job.is_timed) else {
            return Ok(false);
        };
        self.next = plain.end;
        let effect = Effect { lanes: message.lanes, is_idle: false, turns, target: None };
        self.record_stretch(shared, plain.start, self.registers.active, effect).map(|()| true)
    }

    /// Notes the stretch from `first` to the instruction that has just run, which began with the lanes of `active`.
    /// Then it moves on.
    #[inline(always)]
    fn record_stretch(
        &mut self,
        shared: &mut Shared<'a, '_, '_>,
        first: usize,
        active: u32,
        effect: Effect,
    ) -> Result<(), Box<Fault>> {
        let (job, first, end) = (shared.job, first as u32, self.next as u32 + 1);
        self.turn = self.turn.saturating_sub(end - first);
        if job.keeps_history() {
            let active = if job.code.has_scoreboard { active } else { 0 };
            self.history.path.stretches.push(Stretch {
                first,
                end,
                active,
                turns: effect.turns as u16,
                is_idle: effect.is_idle,
            });
        }
        if self.is_traced || self.history.is_long() {
            self.catch_up(shared, effect.lanes)?;
        }
        self.advance(job, effect.target).map_err(|problem| self.fault(job, *problem))?;
        if self.status == Status::Ended && job.keeps_history() {
            self.cost = Some(self.history.finish(job, self.id, &mut shared.memo, shared.tally)?);
        }
        Ok(())
    }

    /// Replays the thread's path so far, and tells any tracer of the last instruction, which had `lanes`.
    #[cold]
    fn catch_up(&mut self, shared: &mut Shared<'a, '_, '_>, lanes: u32) -> Result<(), Box<Fault>> {
        let cycle = self.history.catch_up(shared.job, self.id, shared.tally)?;
        if let Some((_, tracer)) = shared.job.simulator.tracer.filter(|_| self.is_traced) {
            tracer(&Step::new(shared.job.code, self.next, lanes, cycle, &self.registers));
        }
        Ok(())
    }

    /// Sets the registers that change without being written.
    #[cold]
    fn update_own_state(&mut self, op: &Op, shared: &mut Shared<'a, '_, '_>) -> Result<(), Box<Fault>> {
        self.registers.set_dword(POINTER, op.offset);
        self.registers.set_dword(ENABLES, self.registers.active);
        if op.reads_time() {
            let now = self.history.catch_up(shared.job, self.id, shared.tally)?;
            self.registers.set_dword(TIME, now as u32);
        }
        Ok(())
    }

    /// Moves on from the instruction that has just run: to `target`, or else to the next.
    #[inline(always)]
    fn advance(&mut self, job: &Job<'_>, target: Option<u32>) -> Outcome {
        match target {
            _ if self.status == Status::Ended => {}
            Some(_) if self.is_fused && matches!(job.code.actions[self.next], Action::Branch(_)) => self.wish = target,
            None if self.next + 1 < job.code.ops.len() => self.go_to(job, self.next + 1),
            _ => self.jump(job, target.unwrap_or_else(|| job.code.ops[self.next].next()))?,
        }
        Ok(())
    }

    #[inline(always)]
    fn go_to(&mut self, job: &Job<'_>, index: usize) {
        self.next = index;
        if self.status == Status::Signalled && matches!(job.code.actions[index], Action::AwaitBarrier) {
            self.status = Status::Waiting;
        }
    }

    #[inline(always)]
    fn jump(&mut self, job: &Job<'_>, offset: u32) -> Outcome {
        match job.code.index(offset) {
            Some(index) => self.go_to(job, index),
            None if matches!(job.kind, Kind::Fragment)
                && job.code.ops.last().is_some_and(|last| last.next() == offset) =>
            {
                self.flow.arrive(offset, &mut self.registers);
                self.status = Status::Ended;
            }
            None => {
                fault!(ControlFlow, "the thread goes on at offset {:#x}, where no instruction starts", offset as i32)
            }
        }
        Ok(())
    }

    /// Runs the next instruction, whatever it is.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, shared: &mut Shared<'a, '_, '_>, effect: &mut Effect) -> Outcome {
        let job = shared.job;
        let op = &job.code.ops[self.next];
        if let Some(erratum) = &op.erratum {
            job.meet_erratum(self.id, self.next, &mut shared.tally.warnings, erratum)?;
        }
        match &job.code.actions[self.next] {
            Action::Alu(alu) => self.compute(simd, job, alu, effect),
            Action::Branch(branch) => self.branch(job, &op.instruction, branch, effect),
            Action::Send(Some(send)) => self.send(simd, &op.instruction, send, shared, effect),
            Action::Send(None) => {
                let Some(send) = Send::new(job.code.target, &op.instruction, Some(&self.registers))? else {
                    return Ok(());
                };
                if job.keeps_history() {
                    self.history.path.computed.push(Computed::Send(send));
                }
                self.send(simd, &op.instruction, &send, shared, effect)
            }
            Action::Matrices(matrices) => {
                effect.lanes = self.registers.enabled(op.instruction.state);
                matrices.multiply(&mut self.registers);
                Ok(())
            }
            Action::AwaitBarrier if self.status != Status::Notified => {
                fault!(Barrier, "the thread waits without having signalled")
            }
            Action::AwaitBarrier => {
                self.status = Status::Running;
                self.barriers += 1;
                Ok(())
            }
            Action::Nothing => Ok(()),
            Action::Fault(problem) => Err(problem.clone()),
        }
    }

    #[inline(never)]
    fn compute<S: Simd>(&mut self, simd: S, job: &Job<'_>, alu: &Alu, effect: &mut Effect) -> Outcome {
        let op = &job.code.ops[self.next];
        if op.is_indirect && job.keeps_history() {
            let footprint = Footprint::of_alu(job.code.target, &op.instruction, &alu.plan, Some(&self.registers));
            self.history.path.computed.push(Computed::Operands(Rc::new(footprint)));
        }
        effect.lanes = alu.plan.lanes(&self.registers).bits;
        effect.is_idle = job.code.has_scoreboard && self.is_dropped(&op.instruction);
        alu.execute_staged(simd, Modes::of(job.code.target, &self.registers), &mut [&mut self.registers])?;
        if effect.lanes != 0 && op.instruction.dst.arf_register() == Some(Arf::IP) {
            let target = self.registers.dword(POINTER);
            if self.registers.doubts(target.undefined) != 0 {
                fault!(Undefined, "a jump");
            }
            effect.target = Some(target.bits);
        }
        Ok(())
    }

    /// Whether no lane can pass the predicate of `instruction`.
    #[inline(always)]
    fn is_dropped(&self, instruction: &Instruction) -> bool {
        let predicate = self.registers.predicate(instruction.state);
        instruction.opcode != Opcode::Sel
            && self.registers.enabled(instruction.state) & (predicate.bits | predicate.undefined) == 0
    }

    #[inline(always)]
    fn branch(&mut self, job: &Job<'_>, instruction: &Instruction, branch: &Branch, effect: &mut Effect) -> Outcome {
        let Instruction { opcode, state, .. } = *instruction;
        effect.is_idle = job.code.has_scoreboard && self.is_dropped(instruction);
        if matches!(job.kind, Kind::Raw)
            && opcode == Opcode::Jmpi
            && state.predicate.group() > 1
            && instruction.jip() < 0
        {
            // Beignet lets lanes that are outside a loop vote on going round it. Either way is right, as the loop's
            // head leaves again if no lane is there.
            self.registers.accept_flag(state.flag);
        }
        effect.target = Some(self.flow.branch(instruction, branch, &mut self.registers)?);
        effect.lanes = self.registers.active;
        Ok(())
    }

    #[inline(always)]
    fn send<S: Simd>(
        &mut self,
        simd: S,
        instruction: &Instruction,
        send: &Send,
        shared: &mut Shared<'a, '_, '_>,
        effect: &mut Effect,
    ) -> Outcome {
        let (enabled, predicate) =
            (self.registers.enabled(instruction.state), self.registers.predicate(instruction.state));
        if enabled & self.registers.doubts(predicate.undefined) != 0 {
            fault!(Undefined in enabled & predicate.undefined, "the lanes of a message");
        }
        effect.lanes = enabled & predicate.bits;
        effect.is_idle = effect.lanes == 0;
        match send.message.op {
            MessageOp::EndOfThread if !instruction.ends_thread() => fault!(Unsupported, "spawning threads"),
            MessageOp::EndOfThread => self.check_last_message(send, shared.job)?,
            MessageOp::Other { .. } => send.ask(shared.job.simulator.unit, &mut self.registers, effect.lanes)?,
            _ if effect.is_idle => {}
            MessageOp::Barrier => self.signal_barrier(send, shared.job)?,
            _ => effect.turns = self.transfer(simd, send, shared, effect.lanes)?,
        }
        if instruction.ends_thread() {
            self.end(send)?;
        }
        Ok(())
    }

    /// Serves a message to memory, and returns the turns that it took there.
    #[inline(always)]
    fn transfer<S: Simd>(&mut self, simd: S, send: &Send, shared: &mut Shared<'a, '_, '_>, lanes: u32) -> Outcome<u32> {
        let (job, surface) = (shared.job, send.message.surface);
        if surface == Surface::Local && job.code.target.has_manual_slm_index() {
            self.check_local_index()?;
        }
        if matches!(surface, Surface::A64(_))
            && job.code.target.needs(Workaround::SameHighAddress)
            && send.has_several_high_addresses(job.code.target, &self.registers, lanes)
        {
            let erratum = "the lanes' addresses differ in bits 47:32 [Wa_14010595310]";
            job.meet_erratum(self.id, self.next, &mut shared.tally.warnings, &erratum)?;
        }
        let watch = shared.races.as_mut().map(|races| self.watch(job, send, races));
        let port = port(job, shared.buffers, &mut shared.local, &mut self.memory);
        let mut transfer = Transfer {
            send,
            registers: &mut self.registers,
            port,
            patterns: &mut shared.patterns,
            index: self.next,
            first_lane: 0,
            watch,
            counts_turns: job.is_timed,
            turns: 0,
        };
        match is_for_images(send.message.op) {
            true => transfer.run_on_image(job.code.target, job.images, lanes)?,
            false => transfer.run(simd, lanes)?,
        }
        if job.simulator.is_strict && job.code.target.needs(Workaround::ResponseInAllLanes) {
            transfer.spoil_disabled_lanes(job.code.target, lanes);
        }
        if let Some(Watch { races, first }) = transfer.watch {
            races.order.finish_message(first, send.message.op, send.response.length > 0);
        }
        Ok(if job.is_timed { transfer.turns } else { 0 })
    }

    /// Has the accesses of the next instruction checked for `races`.
    fn watch<'r>(&self, job: &Job<'_>, send: &Send, races: &'r mut Races) -> Watch<'r> {
        let state = job.code.ops[self.next].instruction.state;
        let first = Accessor {
            group: self.id.group as u32,
            thread: self.id.thread as u8,
            lane: (!state.no_mask && send.message.lanes != 0).then_some(state.offset),
            index: self.next as u32,
            barriers: self.barriers,
            time: races.order.now,
        };
        Watch { races, first }
    }

    fn end(&mut self, send: &Send) -> Outcome {
        if send.message.op != MessageOp::EndOfThread {
            fault!(Illegal, "a compute thread must end with a message that asks for that");
        }
        if self.status != Status::Running {
            fault!(Barrier, "the thread ends without waiting for the barrier that it signalled");
        }
        self.status = Status::Ended;
        self.flow.finish()
    }

    /// The spawner frees the thread's resources by the handle and the id that it finds in the message.
    fn check_last_message(&self, send: &Send, job: &Job<'_>) -> Outcome {
        for dword in [0, 5] {
            if send.header(&self.registers, dword, "which thread ends")? != self.header[dword]
                && !matches!(job.kind, Kind::Fragment)
            {
                fault!(Illegal, "the message that ends the thread is not a copy of r0");
            }
        }
        Ok(())
    }

    fn signal_barrier(&mut self, send: &Send, job: &Job<'_>) -> Outcome {
        let (mask, threads) = (job.code.target.barrier_id_mask(), job.masks.len() as u32);
        let (given, wanted) = (send.header(&self.registers, 2, "the barrier id")?, self.header[2] & mask);
        let is_counted = job.code.target.has_counted_barriers();
        match self.status {
            _ if !job.has_barrier => fault!(Barrier, "the kernel's description asks for none"),
            // Bit 8 leaves out the threads that have ended.
            _ if is_counted && given & !0x100 != threads * 0x0101_0000 => {
                fault!(Barrier, "the message has {given:#010x} in dword 2, and the group has {threads} threads")
            }
            _ if !is_counted && given != wanted => {
                fault!(Barrier, "the message has {given:#x} for an id, not r0.2 & {mask:#x} = {wanted:#x}")
            }
            Status::Running => (self.status, self.signal) = (Status::Signalled, self.next),
            _ => fault!(Barrier, "the thread signals twice without waiting"),
        }
        if job.simulator.checks.divergent_barriers { barriers::check_lanes(self.parked(job)) } else { Ok(()) }
    }

    fn check_local_index(&self) -> Outcome {
        if self.registers.dword(STATE + 4).bits >> 8 & 15 != self.header[0] >> 24 & 15 {
            fault!(Access, "local memory is another group's until r0.0 bits 27:24 are copied to sr0.1 bits 11:8");
        }
        Ok(())
    }
}
