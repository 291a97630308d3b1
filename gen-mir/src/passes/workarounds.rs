//! The published workarounds that touch compute code on production parts, as a pass over the final instructions.
//!
//! Those that concern one instruction are rules in `gen_isa::rules`, which the splitter obeys. The encoder applies
//! those of the scoreboard. Those that concern the choice of messages, and the NoMask sends of fused EUs
//! (Wa_1407528679), are part of selection. Each other [`Workaround`] has a method here.

use alloc::vec::Vec;

use gen_encode::errata::{self, remedy};
use gen_isa::{
    self as isa, Arf, ExecState, Instruction, MathFn, Opcode, Operand, Pipe, Sfid, Surface, Target, Type, Workaround,
};

use super::reserved::{header, idle_matrix};
use super::split::Splitter;
use crate::error::Error;
use crate::function::{Cursor, Function};
use crate::id::Block;
use crate::inst::{Inst, Kind};
use crate::memory::Message;

/// What the kernel does anywhere, which decides what it must do first and last.
#[derive(Clone, Copy, Default)]
struct Survey {
    has_lane_addresses: bool,
    writes_global: bool,
    writes_local: bool,
    writes_past_l1: bool,
    writes_accumulator: bool,
    /// A bit for each flag register, set if a block ends with a write to it that nothing has read.
    unread_flags: u32,
}

impl Survey {
    fn new(function: &Function) -> Self {
        let (target, mut survey, mut unread) = (function.target, Self::default(), 0u32);
        for block in function.blocks() {
            for Inst { machine: inst, kind, .. } in function.insts(block) {
                survey.has_lane_addresses |= inst.src[0].region().vertical().is_none();
                survey.writes_accumulator |= inst.dst.is_accumulator() || inst.writes_accumulator_implicitly();
                if target.needs(Workaround::ReadFlagsAtEnd) {
                    survey.follow_flags(inst, &mut unread);
                }
                if inst.opcode.is_send() {
                    survey.note_send(target, inst, kind);
                }
            }
        }
        survey
    }

    /// `unread` has a bit for each flag register whose last write nothing has read.
    #[inline]
    fn follow_flags(&mut self, inst: &Instruction, unread: &mut u32) {
        let bit = |register: u8| 1u32.unbounded_shl(register.into());
        let named = |operand: &Operand| operand.arf_register().filter(|it| it.kind() == Arf::F0).map(Arf::index);
        let flag = inst.state.flag.register();
        if inst.state.is_predicated() {
            *unread &= !bit(flag);
        }
        *unread &= !named(&inst.src[0]).map_or(0, bit);
        *unread |= if inst.writes_flag() { bit(flag) } else { named(&inst.dst).map_or(0, bit) };
        if inst.opcode.is_branch() || inst.ends_thread() {
            self.unread_flags |= *unread;
        }
    }

    fn note_send(&mut self, target: Target, send: &Instruction, kind: &Kind) {
        // Decoding takes long, and most sends are plain loads.
        if matches!(kind, Kind::Message(message @ Message::Access(..)) if !message.writes_memory()) {
            return;
        }
        let (fences_writes, fences_uncached) =
            (target.needs(Workaround::FenceAtEnd), target.needs(Workaround::FenceUncachedWrites));
        self.writes_global |= fences_writes && matches!(kind, Kind::Message(Message::Other { .. }));
        let Some(message) = (fences_writes || fences_uncached).then(|| isa::Message::of(target, send)).flatten() else {
            return;
        };
        if fences_writes && message.writes_memory() {
            *if message.surface == Surface::Local { &mut self.writes_local } else { &mut self.writes_global } = true;
        }
        self.writes_past_l1 |= fences_uncached && errata::bypasses_l1(target, &message);
    }
}

struct Patcher {
    target: Target,
    survey: Survey,
    /// What must go before the present instruction.
    added: Vec<Inst>,
    /// Whether the last instruction was `math.pow` or `math.fdiv`.
    follows_long_math: bool,
    /// Whether there is no instruction yet.
    is_at_start: bool,
    /// The last instruction of the integer pipe, where that matters.
    last_integer: Option<Instruction>,
    /// The last `dpas` since any branch or label.
    last_product: Option<Instruction>,
}

impl Patcher {
    #[cold]
    fn push(&mut self, inst: impl Into<Inst>) {
        self.added.push(inst.into());
        self.is_at_start = false;
    }

    fn reset_addresses(&mut self) {
        if self.survey.has_lane_addresses && self.target.needs(Workaround::ResetAddresses) {
            let state = ExecState::new(self.target.address_registers() as u8).unmasked();
            self.push(Instruction::mov(state, Operand::arf(Arf::A0, Type::UW), 0u16.into()));
        }
    }

    fn start_with_lanes(&mut self, first: &Instruction) {
        let may_have_none = || first.state.is_predicated() || !first.state.no_mask && first.state.offset != 0;
        if self.is_at_start && may_have_none() && self.target.needs(Workaround::StartWithLanes) {
            self.push(Instruction::mov(ExecState::new(8).unmasked(), Operand::null(Type::UD), 0u32.into()));
        }
        self.is_at_start = false;
    }

    fn reset_notification(&mut self, send: &Instruction) {
        let is_barrier = || {
            send.send_info().is_some_and(|info| info.sfid == Sfid::GATEWAY)
                && isa::Message::of(self.target, send) == Some(isa::Message::BARRIER)
        };
        if self.target.needs(Workaround::ResetNotification) && is_barrier() {
            self.push(remedy::reset_notification());
        }
    }

    fn separate_from_long_math(&mut self, next: &Instruction) {
        let end = || next.dst.byte_in_register(self.target) + next.dst.extent(next.state.width);
        if self.follows_long_math && next.opcode.is_alu() && !next.dst.is_null() && end() > self.target.register_bytes()
        {
            self.push(Instruction::NOP);
        }
        self.follows_long_math = matches!(next.math_function(), Some(MathFn::Pow | MathFn::Fdiv))
            && self.target.needs(Workaround::SeparateFromLongMath);
    }

    fn drop_kept_sources(&mut self, next: &Instruction) {
        let diverges = matches!(next.opcode, Opcode::If | Opcode::Goto | Opcode::Break | Opcode::While);
        let loads = next.opcode.is_send() && !next.dst.is_null();
        if self.target.needs(Workaround::DropKeptSources) && next.state.is_predicated() && (diverges || loads) {
            self.push(remedy::idle_select(self.target));
        }
    }

    #[inline(always)]
    fn separate_multiplies(&mut self, next: &Instruction) {
        if self.target.needs(Workaround::SeparateMultiplies)
            && next.pipe(self.target) == Some(Pipe::Integer)
            && let Some(last) = self.last_integer.replace(*next)
            && errata::gets_kept_factor(self.target, &last, next)
        {
            let null = Operand::null(Type::UD);
            self.push(Instruction::binary(Opcode::Add, ExecState::SCALAR, null, header().scalar(), 0u32.into()));
        }
    }

    fn drop_kept_matrix(&mut self, next: &Instruction) {
        if !self.target.needs(Workaround::DropKeptMatrix) {
            return;
        }
        if errata::gets_kept_matrix(self.last_product.as_ref(), next) {
            let (sums, halves) = (idle_matrix(self.target), idle_matrix(self.target).with_type(Type::HF));
            self.push(Instruction::dpas(next.control(), next.state, sums, Operand::null(Type::F), halves, halves));
        }
        if next.opcode.is_branch() || next.opcode == Opcode::Dpas {
            self.last_product = Some(*next).filter(|_| !next.opcode.is_branch());
        }
    }

    fn complete_uncached_writes(&mut self, payload: Operand) {
        if self.survey.writes_past_l1
            && let Ok(info) = remedy::UNCACHED_FENCE.send_info(self.target)
        {
            self.push(Instruction::send(self.target, ExecState::SCALAR, header(), payload, Operand::NONE, info));
            self.push(remedy::await_fence(header()));
        }
    }

    fn read_flags(&mut self) {
        for register in 0..self.target.flag_count() as u8 / 2 {
            if self.survey.unread_flags >> register & 1 != 0 && self.target.needs(Workaround::ReadFlagsAtEnd) {
                self.push(remedy::read_flags(register));
            }
        }
    }

    fn complete_writes(&mut self, payload: Operand) {
        let (state, response) = (ExecState::new(8).unmasked(), header());
        for (local, is_written) in [(false, self.survey.writes_global), (true, self.survey.writes_local)] {
            let fence =
                || Inst::message(self.target, Message::Fence { local }, state, response.into(), &[payload.into()]);
            if is_written && let Ok(fence) = fence() {
                // Nothing is live any more. The second fence's response waits for the first's.
                self.push(fence);
            }
        }
        if self.survey.writes_global || self.survey.writes_local {
            self.push(remedy::await_fence(response));
        }
    }

    fn clear_accumulator(&mut self) {
        if self.survey.writes_accumulator && self.target.needs(Workaround::ClearAccumulatorAtEnd) {
            self.push(remedy::clear_accumulator());
        }
    }

    #[inline(always)]
    fn before(&mut self, inst: &Instruction) {
        self.start_with_lanes(inst);
        if inst.opcode.is_alu() {
            self.separate_multiplies(inst);
        } else {
            self.before_other(inst);
        }
        self.separate_from_long_math(inst);
    }

    /// For what is no arithmetic.
    #[inline(never)]
    fn before_other(&mut self, inst: &Instruction) {
        if inst.ends_thread() {
            self.read_flags();
            self.clear_accumulator();
            self.complete_writes(inst.src[0]);
            self.complete_uncached_writes(inst.src[0]);
            if self.target.needs(Workaround::IdleBeforeLargeEnd) && self.target.register_count() == 256 {
                self.push(remedy::idle_select(self.target));
            }
        }
        self.separate_multiplies(inst);
        self.drop_kept_matrix(inst);
        self.reset_notification(inst);
        self.drop_kept_sources(inst);
    }
}

pub(crate) fn run(function: &mut Function, splitter: &mut Splitter) -> Result<(), Error> {
    let (target, survey) = (function.target, Survey::new(function));
    let mut patcher = Patcher {
        target,
        survey,
        added: Vec::new(),
        follows_long_math: false,
        is_at_start: true,
        last_integer: None,
        last_product: None,
    };
    function.rewrite(|cursor: &mut Cursor| {
        if (cursor.block, cursor.index) == (Block::ENTRY, 0) {
            patcher.reset_addresses();
        }
        match cursor.inst().kind {
            Kind::Label(_) => patcher.last_product = None,
            _ => patcher.before(&cursor.inst().machine),
        }
        if !patcher.added.is_empty() {
            patcher.added.drain(..).try_for_each(|inst| splitter.add(cursor, inst))?;
        }
        cursor.keep();
        Ok(())
    })
}
