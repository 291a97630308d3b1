//! Fences and barriers, and how a message is sent for the thread as a whole.

use gen_ir::{Fence, Id, Op};
use gen_isa::payload::{BARRIER_COUNT_BYTES, THREAD_COUNT_BYTE};
use gen_isa::{Instruction, Opcode, Type};
use gen_mir::Message;

use super::Selector;
use crate::builder::{Builder, Value};
use crate::demands::group_items;

/// For how many instructions an unused flag is kept.
const MAX_FLAG_IDLE: usize = 12;

impl Selector<'_> {
    /// Whether a thread may run this block with no lanes, because the one that it is fused with needs it.
    pub(super) fn may_only_follow(&self) -> bool {
        self.out.target.has_fused_eus() && !self.layout.thread.is_convergent(self.layout.of[self.block])
    }

    /// Runs `body` unmasked at `width`. It must be safe to speculate: a thread may run it that has no lane here.
    pub(super) fn speculatively(&mut self, width: u8, body: impl FnOnce(&mut Builder)) {
        self.out.with(|state| state.lanes(width, 0).unmasked(), body);
    }

    /// Runs `body` unmasked at `width`, but not in a thread that has no lane here and only follows the one that it is
    /// fused with (Wa_1407528679).
    pub(super) fn if_any_lane(&mut self, width: u8, body: impl FnOnce(&mut Builder)) {
        let active = self.may_only_follow().then(|| self.active_lanes());
        let any = active.map(|active| self.out.if_any(active));
        self.out.with(|state| any.map_or(state, |any| state.when(any)).lanes(width, 0).unmasked(), body);
    }

    /// A flag with the active lanes' bits. It is made anew where keeping the last would hold a flag for long.
    fn active_lanes(&mut self) -> Value {
        let (block, now) = (self.block, self.out.position());
        let recent = self.last_active.filter(|&(there, then, _)| there == block && now - then <= MAX_FLAG_IDLE);
        let flag = recent.map_or_else(|| self.out.votes(false, Builder::say_yes), |(.., flag)| flag);
        self.last_active = Some((block, self.out.position(), flag));
        flag
    }

    pub(super) fn fence(&mut self, memory: Fence) {
        self.complete_writes(memory);
        self.flush_sampler(memory);
    }

    fn complete_writes(&mut self, memory: Fence) {
        let (target, has_images) = (self.out.target, self.frame.bindings.has_updated_images());
        let (is_separate, is_global) = (target.has_local_fence(), memory >= Fence::Group);
        let has_image_fence = !target.has_data_cache1() || target.has_load_store_cache();
        let global = if memory == Fence::Global { Message::Fence { local: false } } else { Message::GroupFence };
        self.send_and_wait([
            (is_global || memory == Fence::Local && !is_separate, global),
            (is_separate && memory != Fence::None, Message::Fence { local: true }),
            (is_global && has_images && has_image_fence, Message::ImageFence),
        ]);
    }

    /// The sampler's caches do not see writes.
    fn flush_sampler(&mut self, memory: Fence) {
        self.send_and_wait([(
            memory >= Fence::Group && self.frame.bindings.needs_sampler_flush(self.out.target),
            Message::SamplerFlush,
        )]);
    }

    /// Sends r0 as each of the messages that is needed, and waits for all their replies.
    fn send_and_wait<const N: usize>(&mut self, messages: [(bool, Message); N]) {
        let header = self.out.header(0);
        let replies = messages.map(|(is_needed, message)| {
            let reply = is_needed.then(|| self.out.one_register(Type::UD))?;
            self.speculatively(8, |out| out.send(message, reply, &[header]));
            Some(reply)
        });
        for reply in replies.into_iter().flatten() {
            self.speculatively(8, |out| out.mov(Value::null(Type::UD), reply));
        }
    }

    /// Whether one thread runs the whole group. It then has no one to wait for, and IGC too keeps only the fences.
    fn is_whole_group(&self) -> bool {
        self.function.kernel().and_then(group_items).is_some_and(|items| items <= self.out.width.into())
    }

    /// Writes the barriers' payload here, once, if more than one barrier may run.
    pub(super) fn share_barrier_payload(&mut self) {
        let (function, cfg) = (self.function, self.cfg);
        let is_barrier = |&&id: &&Id| matches!(function[id].op(), Op::Barrier(_));
        let runs =
            |&block| function.insts(block).iter().filter(is_barrier).count() * (1 + cfg.loop_depth(block) as usize);
        if !self.is_whole_group() && cfg.order().iter().map(runs).sum::<usize>() > 1 {
            self.barrier_payload = Some(self.new_barrier_payload());
        }
    }

    fn new_barrier_payload(&mut self) -> Value {
        let payload = self.out.one_register(Type::UD);
        if self.out.target.has_counted_barriers() {
            // All of the group's threads signal, and all wait.
            let threads = self.out.header(0).map(|op| op.with_type(Type::UB).offset(THREAD_COUNT_BYTE));
            self.speculatively(8, |out| out.mov(payload, 0u32.into()));
            self.speculatively(2, |out| {
                out.mov(payload.map(|op| op.with_type(Type::UB).at(BARRIER_COUNT_BYTES)), threads)
            });
            return payload;
        }
        let sources = [self.out.header(2), self.out.target.barrier_id_mask().into()];
        self.speculatively(8, |out| out.op(Opcode::And, payload, sources));
        payload
    }

    pub(super) fn barrier(&mut self, memory: Fence) {
        // Where local memory is part of the L3 cache, the barrier is enough to order it.
        if memory != Fence::Local || self.out.target.has_local_fence() {
            self.complete_writes(memory);
        }
        if !self.is_whole_group() {
            self.wait_for_group();
        }
        self.flush_sampler(memory);
    }

    fn wait_for_group(&mut self) {
        self.needs.barrier = true;
        let payload = self.barrier_payload.unwrap_or_else(|| self.new_barrier_payload());
        self.if_any_lane(1, |out| out.send(Message::Barrier, Value::null(Type::UD), &[payload]));
        let wait = Instruction::barrier_wait(self.out.target);
        self.speculatively(1, |out| out.emit(wait, Value::NONE, &[Value::physical(wait.src[0])]));
    }
}
