//! Rules about sends.

use core::ops::Range;

use super::{Rule, Rules};
use crate::{
    Flush, Generation, Instruction, Message, MessageOp, Operand, Options, Place, SendInfo, Surface, Target, Workaround,
};

/// The registers of a payload or response. An unknown length counts as one register.
fn registers(target: Target, operand: &Operand, length: Option<u32>) -> Range<u32> {
    match operand.place(target) {
        Place::Grf { number, .. } => number.into()..u32::from(number) + length.unwrap_or(1),
        _ => 0..0,
    }
}

fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

#[inline(never)]
pub(super) fn check(target: Target, instruction: &Instruction, info: SendInfo, broken: &mut Rules) {
    let (dst, [src0, src1, _]) = (&instruction.dst, &instruction.src);
    let is_whole = |operand: &Operand| operand.is_grf() && operand.byte_in_register(target) == 0;
    // IGT's kernels name an accumulator where there is no response.
    let is_unused = dst.is_null() || dst.is_accumulator() && info.response_registers() == Some(0);
    let is_gathered = instruction.gathers_payload() && src1.is_null() && target.has_gather_send();
    let are_placed =
        (is_whole(src0) || is_gathered) && (is_whole(dst) || is_unused) && (is_whole(src1) || src1.is_null());
    broken.flag(Rule::SendOperands, !are_placed || !src1.is_null() && !target.has_split_send());

    let (sent, more, received) = (info.src0_registers(), info.src1_registers(), info.response_registers());
    let (first, second) = (registers(target, src0, sent), registers(target, src1, more));
    let response = registers(target, dst, received.map(|_| target.registers_for(instruction.bytes_written(target))));
    let leaves_file = first.end.max(second.end).max(response.end) > target.register_count();
    let lacks_second = src1.is_null() && more.is_some_and(|length| length > 0);
    broken.flag(
        Rule::SendLengths,
        leaves_file || lacks_second || sent == Some(0) || received > Some(16) && !target.has_load_store_cache(),
    );
    if let (Some(message), Some(sent), Some(more)) = (Message::of(target, instruction), sent, more) {
        let lengths = message.lengths(target);
        // A load with no response only prefetches.
        let prefetches = message.uses_load_store_cache(target) && received == Some(0) && dst.is_null();
        let responds = received == Some(lengths.response.min(31)) || prefetches;
        broken.flag(Rule::MessageLengths, sent + more != lengths.payload() || !responds);
        check_message(target, instruction, &message, lengths.response, broken);
    }

    broken.flag(Rule::PayloadOverlap, overlap(&first, &second) && target.generation() < Generation::XeHpg);
    let overwrites = overlap(&first, &response) || overlap(&second, &response);
    broken.flag(Rule::ResponseOverlap, overwrites && target.needs(Workaround::SeparateResponse));
    let has_bad_bits = info.ex_desc.bits().is_some_and(|bits| bits >> 12 & 15 == 0xb);
    broken.flag(Rule::DescriptorBits, has_bad_bits && target.needs(Workaround::AvoidDescriptorBits));
    let is_fragile = first.start == 2 || overwrites;
    let may_be_preempted = target.generation() == Generation::Gen11 && !instruction.options.has(Options::NO_PREEMPT);
    broken.flag(Rule::SendPreemption, is_fragile && may_be_preempted);
    let reaches_last = response.end == target.register_count() && target.generation() >= Generation::Gen8;
    broken.flag(Rule::LastRegisterResponse, reaches_last && !info.end_of_thread && overlap(&first, &response));
    let is_low = |payload: &Range<u32>| !payload.is_empty() && payload.start < target.first_end_of_thread_register();
    let (ends_low, is_bound) =
        (info.end_of_thread && (is_low(&first) || is_low(&second)), target.generation() < Generation::Xe2);
    broken.flag(Rule::EndOfThread, ends_low && is_bound || info.end_of_thread && received > Some(0));
    broken.flag(Rule::EndOfThreadRegisters, ends_low && !is_bound);
}

fn check_message(target: Target, instruction: &Instruction, message: &Message, response: u32, broken: &mut Rules) {
    broken.flag(Rule::MessageWidth, message.lanes != 0 && instruction.state.width > message.lanes);
    let is_optional = matches!(message.op, MessageOp::Atomic { .. }) || message.uses_load_store_cache(target);
    let needs_response = response > 0 && !is_optional;
    let discards = matches!(message.op, MessageOp::ScopedFence { flush: Flush::Discard, .. });
    broken.flag(Rule::FenceDiscard, discards && target.needs(Workaround::AvoidDescriptorBits));
    broken.flag(Rule::SendOperands, needs_response && instruction.dst.is_null());
    if matches!(message.surface, Surface::Stateless(_)) {
        let moves_bytes = matches!(message.op, MessageOp::ByteRead { .. } | MessageOp::ByteWrite { .. });
        broken.flag(Rule::StatelessHeader, !message.header && target.needs(Workaround::StatelessHeader));
        broken.flag(Rule::StatelessBytes, moves_bytes && target.needs(Workaround::NoStatelessByteMessages));
    }
}
