//! Machine code, decoded and checked once for all threads.

use std::sync::OnceLock;

use gen_isa::{Arf, ExecState, Format, Instruction, Opcode, Pipe, SyncFn, Target, Timing};

use crate::alu::Alu;
use crate::error::{Outcome, Problem, fault};
use crate::flow::Branch;
use crate::footprint::Footprint;
use crate::matrix::Matrices;
use crate::message::Send;
use crate::{Cause, MathAccuracy};

/// What running an instruction means.
#[repr(align(64))]
pub(crate) enum Action {
    Alu(Alu),
    Branch(Branch),
    /// `None` if a descriptor is in a register.
    Send(Option<Box<Send>>),
    Matrices(Box<Matrices>),
    AwaitBarrier,
    Nothing,
    /// Code may hold anything where no thread goes, so a bad instruction faults only when it is reached.
    Fault(Box<Problem>),
}

const _: () = assert!(size_of::<Action>() == 64, "an action fits a cache line");

/// An instruction in its place.
pub(crate) struct Op {
    pub offset: u32,
    /// `illegal` if the bytes could not be decoded.
    pub instruction: Instruction,
    pub pipe: Option<Pipe>,
    /// The pipes in which its distance counts, a bit each.
    pub awaited_pipes: u8,
    pub is_out_of_order: bool,
    /// The first erratum that the code itself shows here.
    pub erratum: Option<Box<str>>,
    /// Whether what it touches depends on `a0`.
    pub is_indirect: bool,
    /// Whether it names `ip`, `ce` or `tm0`, which change without being written.
    pub is_introspective: bool,
    /// Whether a stretch must start here: lanes may rejoin, or the thread may have to wait or to know the time.
    pub is_leader: bool,
    /// The end of the *plain* instructions from here to the next leader. Those only compute on registers, so the
    /// thread runs them with no bookkeeping in between.
    pub plain_end: u32,
    /// Whether it is a send that no leader follows. Threads that ran it together then stay together.
    pub keeps_peers: bool,
    /// Whether it sends a [simple](crate::message::Simple) message with all enabled lanes, and does nothing else.
    pub is_simple_send: bool,
}

/// What an instruction asks of the pipeline, as far as the code tells.
pub(crate) struct Usage {
    pub footprint: Footprint,
    pub timing: Timing,
}

impl Usage {
    fn new(target: Target, instruction: &Instruction, action: &Action) -> Self {
        let footprint = match action {
            Action::Alu(alu) => Footprint::of_alu(target, instruction, &alu.plan, None),
            Action::Send(Some(send)) => Footprint::of_send(instruction, send),
            Action::Matrices(matrices) => Footprint::of_matrices(matrices),
            Action::Branch(_) => Footprint::of_flags(instruction),
            _ => Footprint::default(),
        };
        let timed = if matches!(action, Action::Fault(_) | Action::Send(_)) { &Instruction::NOP } else { instruction };
        Self { footprint, timing: Timing::of(target, timed) }
    }
}

pub(crate) struct Code {
    pub target: Target,
    /// Whether threads must keep to a software scoreboard.
    pub has_scoreboard: bool,
    pub ops: Vec<Op>,
    /// One for each op, apart from them so that plain ones lie close together.
    pub actions: Vec<Action>,
    /// For each multiple of 8 bytes, the index of the instruction that starts there.
    starts: Vec<u32>,
    usages: OnceLock<Vec<Usage>>,
}

const NO_START: u32 = u32::MAX;

impl Code {
    /// Decodes `bytes`, and holds each instruction to the target's rules.
    pub fn decode(target: Target, accuracy: MathAccuracy, bytes: &[u8]) -> Self {
        let (mut program, mut undecodable, mut at) = (Vec::with_capacity(bytes.len() / 8), Vec::new(), 0);
        while at < bytes.len() {
            let instruction = gen_encode::decode(target, &bytes[at..]).unwrap_or_else(|error| {
                undecodable.push((program.len(), error));
                Instruction::new(Opcode::Illegal, ExecState::SCALAR)
            });
            program.push((at, instruction));
            let is_compacted = bytes.get(at + 3).is_some_and(|byte| byte & 0x20 != 0);
            at += if is_compacted { 8 } else { 16 };
        }
        let mut code = Self { has_scoreboard: target.has_software_scoreboard(), ..Self::place(target, &program) };
        for index in 0..program.len() {
            let action = code.check(index).and_then(|()| code.action(accuracy, index));
            code.actions.push(action.unwrap_or_else(Action::Fault));
        }
        for (index, error) in undecodable {
            code.actions[index] = Action::Fault(Problem::new(Cause::Illegal(error.to_string())));
        }
        for found in gen_encode::errata::check(target, &program) {
            if let Some(index) = code.index(found.offset as u32) {
                code.ops[index].erratum.get_or_insert_with(|| found.error.to_string().into());
            }
        }
        code.with_stretches()
    }

    /// Takes instructions as they are, legal or not.
    pub fn unchecked(target: Target, accuracy: MathAccuracy, instructions: &[Instruction]) -> Self {
        let mut end = 0;
        let placed = instructions.iter().map(|&instruction| {
            end += instruction.encoded_bytes();
            (end - instruction.encoded_bytes(), instruction)
        });
        let mut code = Self::place(target, &placed.collect::<Vec<_>>());
        code.actions =
            (0..instructions.len()).map(|index| code.action(accuracy, index).unwrap_or_else(Action::Fault)).collect();
        code.with_stretches()
    }

    /// The code of instructions at their offsets, with no actions yet.
    fn place(target: Target, program: &[(usize, Instruction)]) -> Self {
        let mut starts = vec![NO_START; program.last().map_or(0, |last| last.0 / 8 + 1)];
        (0..).zip(program).for_each(|(index, (offset, _))| starts[offset / 8] = index);
        let ops = program.iter().map(|(offset, instruction)| Op::new(target, *offset as u32, instruction)).collect();
        Self {
            target,
            has_scoreboard: false,
            ops,
            actions: Vec::with_capacity(program.len()),
            starts,
            usages: OnceLock::new(),
        }
    }

    /// Refuses an instruction that breaks a rule, and notes its first erratum.
    fn check(&mut self, index: usize) -> Outcome {
        let op = &mut self.ops[index];
        let objections = gen_isa::rules::objections(self.target, &op.instruction);
        op.erratum = objections.iter().find(|rule| rule.is_erratum()).map(|rule| rule.to_string().into());
        match objections.without_errata().iter().next() {
            Some(rule) => fault!(Illegal, "{rule}"),
            None => Ok(()),
        }
    }

    fn action(&self, accuracy: MathAccuracy, index: usize) -> Outcome<Action> {
        let (target, Op { offset, instruction, .. }) = (self.target, &self.ops[index]);
        let (opcode, state) = (instruction.opcode, instruction.state);
        if !state.width.is_power_of_two() || u32::from(state.width) + u32::from(state.offset) > 32 {
            fault!(Illegal, "{} lanes from lane {} do not fit a thread", state.width, state.offset);
        }
        let size_at = |offset| self.index(offset).map(|index| self.ops[index].instruction.encoded_bytes() as u32);
        Ok(match (opcode, instruction.sync_function()) {
            (Opcode::Illegal, _) => fault!(Illegal, "opcode 0, as in memory that holds no code"),
            (Opcode::Wait, _) | (_, Some(SyncFn::Barrier)) => Action::AwaitBarrier,
            (_, Some(SyncFn::Host)) => fault!(Unsupported, "waiting for the host"),
            (Opcode::Nop | Opcode::Sync, _) => Action::Nothing,
            _ if opcode.is_send() => Action::Send(Send::new(target, instruction, None)?.map(Box::new)),
            _ if let Some(shape) = instruction.matrix_shape() => {
                let next = self.ops.get(index + 1).map(|next| &next.instruction);
                Action::Matrices(Box::new(Matrices::new(target, instruction, shape, next)?))
            }
            _ if opcode.format() == Format::Branch => {
                Action::Branch(Branch::new(target, instruction, *offset, size_at)?)
            }
            _ => Action::Alu(Alu::new(target, accuracy, instruction)?),
        })
    }

    fn with_stretches(mut self) -> Self {
        for index in 0..self.ops.len() {
            match &self.actions[index] {
                Action::AwaitBarrier => self.ops[index].is_leader = true,
                Action::Branch(branch) => {
                    for target in branch.targets() {
                        self.index(target).into_iter().for_each(|index| self.ops[index].is_leader = true);
                    }
                }
                _ => {}
            }
        }
        let (mut end, mut is_before_leader) = (self.ops.len() as u32, true);
        for (index, (op, action)) in self.ops.iter_mut().zip(&self.actions).enumerate().rev() {
            op.plain_end = if op.is_plain(action) { end } else { index as u32 };
            op.keeps_peers =
                !is_before_leader && matches!(action, Action::Send(Some(_))) && !op.instruction.ends_thread();
            op.is_simple_send = op.sends_simply(self.target, action);
            (end, is_before_leader) = (if op.is_leader { index as u32 } else { op.plain_end }, op.is_leader);
        }
        self
    }

    /// The index of the instruction that starts at `offset`.
    #[inline]
    pub fn index(&self, offset: u32) -> Option<usize> {
        let index = self.starts.get(offset as usize / 8).filter(|_| offset.is_multiple_of(8));
        index.filter(|&&index| index != NO_START).map(|&index| index as usize)
    }

    /// What each op asks of the pipeline. Not every launch needs it.
    pub fn usages(&self) -> &[Usage] {
        let usage = |(op, action): (&Op, &Action)| Usage::new(self.target, &op.instruction, action);
        self.usages.get_or_init(|| self.ops.iter().zip(&self.actions).map(usage).collect())
    }

    /// Every send, with `None` for one whose message only a thread can tell.
    pub fn sends(&self) -> impl Iterator<Item = Option<&Send>> {
        self.actions
            .iter()
            .filter_map(|action| if let Action::Send(send) = action { Some(send.as_deref()) } else { None })
    }

    /// Whether `a0` decides the operands or the message of the op with this index.
    #[inline]
    pub fn is_computed(&self, index: usize) -> bool {
        match self.actions[index] {
            Action::Alu(_) => self.ops[index].is_indirect,
            ref other => matches!(other, Action::Send(None)),
        }
    }

    pub fn has_barrier(&self) -> bool {
        self.actions.iter().any(|action| matches!(action, Action::AwaitBarrier))
    }

    pub fn has_loop(&self) -> bool {
        self.actions.iter().any(|action| matches!(action, Action::Branch(branch) if branch.goes_back()))
    }

    pub fn reads_time(&self) -> bool {
        self.ops.iter().any(Op::reads_time)
    }
}

impl Op {
    fn new(target: Target, offset: u32, instruction: &Instruction) -> Self {
        let operands = || instruction.sources().iter().chain([&instruction.dst]);
        let is_introspective = operands().any(|it| matches!(it.arf_register(), Some(Arf::IP | Arf::CE | Arf::TM0)));
        Self {
            offset,
            instruction: *instruction,
            pipe: instruction.pipe(target),
            awaited_pipes: Pipe::ALL.iter().map(|&pipe| u8::from(instruction.awaits(target, pipe)) << pipe as u8).sum(),
            is_out_of_order: instruction.is_out_of_order(target),
            erratum: None,
            is_indirect: operands().any(|operand| operand.is_indirect()),
            is_introspective,
            is_leader: is_introspective,
            plain_end: 0,
            keeps_peers: false,
            is_simple_send: false,
        }
    }

    pub fn reads_time(&self) -> bool {
        self.is_introspective && self.instruction.sources().iter().any(|source| source.is_arf(Arf::TM0))
    }

    /// What only some of its lanes touch of the general registers, if the code itself tells.
    pub fn footprint_of_lanes(&self, target: Target, action: &Action, lanes: u32) -> Option<Footprint> {
        match action {
            Action::Alu(alu) if !self.is_indirect && alu.plan.side.is_none() => {
                Some(Footprint::of_alu_lanes(&alu.plan, lanes))
            }
            Action::Send(Some(send)) => Some(Footprint::of_send_lanes(target, send, lanes)),
            _ => None,
        }
    }

    fn is_watched(&self) -> bool {
        self.erratum.is_some() || self.is_indirect || self.is_introspective
    }

    fn is_plain(&self, action: &Action) -> bool {
        matches!(action, Action::Alu(_) | Action::Nothing)
            && !self.is_watched()
            && !self.instruction.dst.is_arf(Arf::CR0)
    }

    fn sends_simply(&self, target: Target, action: &Action) -> bool {
        let does_more = self.is_watched() || self.instruction.state.is_predicated() || self.instruction.ends_thread();
        matches!(action, Action::Send(Some(send)) if send.is_simple(target)) && !does_more
    }

    #[inline]
    pub fn next(&self) -> u32 {
        self.offset + self.instruction.encoded_bytes() as u32
    }
}
