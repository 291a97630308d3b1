//! What a thread does as a whole: its start, its fences and barriers, and its end.

use gen_isa::payload::{BARRIER_COUNT_BYTES, THREAD_COUNT_BYTE};
use gen_isa::{ExecState, Instruction, Message, Opcode, Operand, Surface, Target, Type, Workaround};

use super::Encoder;
use crate::errata::{bypasses_l1, remedy};

const HEADER: Operand = Operand::grf(0, Type::UD);
const EIGHT_DWORDS: ExecState = ExecState::new(8).unmasked();

/// The kinds of memory that the code so far may write, some of which the thread must fence before it ends.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Written {
    global: bool,
    local: bool,
    past_l1: bool,
}

impl Written {
    /// A send that comes as an instruction may write anything.
    #[inline]
    pub(super) fn note_unknown(&mut self, instruction: &Instruction) {
        if instruction.opcode.is_send() {
            *self = Self { global: true, local: true, past_l1: true };
        }
    }

    pub(super) fn note(&mut self, target: Target, message: &Message) {
        self.past_l1 |= bypasses_l1(target, message);
        *if message.surface == Surface::Local { &mut self.local } else { &mut self.global } |= message.writes_memory();
    }
}

/// The thread as a whole. These ignore the state, read r0, and overwrite the last register.
impl Encoder {
    /// Does once what a kernel with local memory must do on Haswell, and what each [load](Encoder::load) and store there
    /// would otherwise repeat. It is for the kernel's start.
    #[track_caller]
    pub fn use_local_memory(&mut self) {
        self.called().select_local_memory();
        self.has_local_memory = true;
    }

    /// Waits until other threads can see the thread's writes: those to local memory if `memory` is that, and else those
    /// to all global memory.
    #[track_caller]
    pub fn fence(&mut self, memory: Surface) {
        let is_local = memory == Surface::Local && self.target.has_local_fence();
        self.called().put_fence(Message::fence(is_local));
    }

    /// [Fences](Encoder::fence) each of `memories`, and waits until all threads of the group are here.
    #[track_caller]
    pub fn barrier(&mut self, memories: &[Surface]) {
        let (target, payload) = (self.called().target, self.spare());
        // Where local memory is part of the L3 cache, the barrier is enough to order it.
        if memories.contains(&Surface::Local) && target.has_local_fence() {
            self.put_fence(Message::fence(true));
        }
        if memories.iter().any(|&memory| memory != Surface::Local) {
            self.put_fence(Message::fence(false));
        }
        if target.has_counted_barriers() {
            let byte = |register: Operand, at| register.with_type(Type::UB).at(at);
            self.put(Instruction::mov(EIGHT_DWORDS, payload, 0u32.into()));
            let threads = byte(HEADER, THREAD_COUNT_BYTE).scalar();
            self.put(Instruction::mov(ExecState::new(2).unmasked(), byte(payload, BARRIER_COUNT_BYTES), threads));
        } else {
            let mask = target.barrier_id_mask().into();
            self.put(Instruction::binary(Opcode::And, EIGHT_DWORDS, payload, HEADER.at(2).scalar(), mask));
        }
        if target.needs(Workaround::ResetNotification) {
            self.put(remedy::reset_notification());
        }
        self.put_message(ExecState::SCALAR, Message::BARRIER, Operand::NONE, payload, None);
        self.put(Instruction::barrier_wait(target));
    }

    /// Ends the thread, with the workarounds that the target needs there.
    #[track_caller]
    pub fn end_thread(&mut self) {
        let (target, copy, Written { global, local, past_l1 }) = (self.called().target, self.spare(), self.written);
        let fences = [
            (global && target.needs(Workaround::FenceAtEnd), Message::fence(false)),
            (local && target.needs(Workaround::FenceAtEnd), Message::fence(true)),
            (past_l1 && target.needs(Workaround::FenceUncachedWrites), remedy::UNCACHED_FENCE),
        ];
        fences.into_iter().filter(|&(is_needed, _)| is_needed).for_each(|(_, fence)| self.put_fence(fence));
        if target.needs(Workaround::ReadFlagsAtEnd) {
            (0..target.flag_count() as u8 / 2).for_each(|register| self.put(remedy::read_flags(register)));
        }
        if self.uses_accumulator && target.needs(Workaround::ClearAccumulatorAtEnd) {
            self.put(remedy::clear_accumulator());
        }
        let whole = ExecState::new(target.native_width()).unmasked();
        self.put(Instruction::mov(whole, copy, HEADER));
        if target.needs(Workaround::IdleBeforeLargeEnd) && target.register_count() == 256 {
            self.put(remedy::idle_select(target));
        }
        self.put_message(whole, Message::END_OF_THREAD, Operand::NONE, copy, None);
    }

    fn put_fence(&mut self, fence: Message) {
        self.put_message(EIGHT_DWORDS, fence, self.spare(), HEADER, None);
        self.put(remedy::await_fence(self.spare()));
    }
}
