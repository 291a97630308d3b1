//! The data port's family of messages, from Gen7 to Xe-LP.

use gen_isa::{
    self as isa, Coherence, ExecState, Instruction, MessageError, MessageOp, Operand, Surface, Target, Type,
};

use super::message::{Data, Message, MessageLayout, Operation, Space};

/// The unit in which block messages count.
const OWORD_BYTES: u8 = 16;

pub(super) fn max_lanes(target: Target, message: Message) -> u8 {
    match message {
        Message::Access(Operation::Atomic { .. }, space) if space.address_bytes() == 8 => 8,
        Message::Access(_, space) if space.address_bytes() == 8 && !target.has_a64_simd16() => 8,
        _ => 16,
    }
}

pub(super) fn layout(target: Target, message: Message, lanes: u8) -> MessageLayout {
    let typed = describe(message, lanes);
    let (lengths, is_wide) = (typed.lengths(target), matches!(typed.surface, Surface::A64(_)));
    let counts_owords = matches!(typed.op, MessageOp::BlockRead { aligned: true, .. } | MessageOp::BlockWrite { .. });
    MessageLayout {
        lanes: typed.lanes,
        address: lengths.header + lengths.address,
        data: lengths.data,
        response: lengths.response,
        is_split: lengths.data > 0 && target.has_split_send(),
        address_byte: if is_wide { 0 } else { 8 },
        address_shift: if counts_owords && !is_wide { OWORD_BYTES.ilog2() } else { 0 },
    }
}

pub(super) fn lower(target: Target, message: Message, state: ExecState) -> Result<Instruction, MessageError> {
    if let Message::Access(Operation::LoadBlock(bytes) | Operation::StoreBlock(bytes), _) = message
        && !bytes.is_multiple_of(OWORD_BYTES)
    {
        return Err(MessageError::Invalid("block size"));
    }
    let typed = describe(message, state.width);
    let is_split = target.has_split_send() && typed.lengths(target).data > 0;
    let info = if is_split { typed.split_send_info(target)? } else { typed.send_info(target)? };
    let data = if is_split { Operand::grf(0, Type::UD) } else { Operand::NONE };
    let mut send = Instruction::send(target, state, Operand::null(Type::UD), Operand::NONE, data, info);
    send.src[1] = Operand::NONE;
    Ok(send)
}

fn describe(message: Message, lanes: u8) -> isa::Message {
    let (operation, space) = match message {
        Message::Access(operation, space) => (operation, space),
        Message::Fill { registers, offset } => return isa::Message::scratch_read(registers, offset),
        Message::Spill { registers, offset } => return isa::Message::scratch_write(registers, offset),
        Message::Fence { local } => return isa::Message::fence(local),
        Message::Barrier => return isa::Message::BARRIER,
        Message::EndOfThread => return isa::Message::END_OF_THREAD,
    };
    let channels = |dwords: u8| !u8::MAX.unbounded_shl(dwords.into());
    let op = match operation {
        Operation::Load(Data::Bytes(bytes)) => MessageOp::ByteRead { bytes },
        Operation::Store(Data::Bytes(bytes)) => MessageOp::ByteWrite { bytes },
        Operation::Load(Data::Dwords(count)) => MessageOp::UntypedRead { channels: channels(count) },
        Operation::Store(Data::Dwords(count)) => MessageOp::UntypedWrite { channels: channels(count) },
        Operation::Load(Data::Channels(channels)) => MessageOp::UntypedRead { channels },
        Operation::Store(Data::Channels(channels)) => MessageOp::UntypedWrite { channels },
        Operation::Atomic { op, returns } => MessageOp::Atomic { op, bytes: 4, returns },
        Operation::LoadBlock(bytes) => {
            MessageOp::BlockRead { owords: bytes / OWORD_BYTES, aligned: space == Space::Local, constant: false }
        }
        Operation::StoreBlock(bytes) => MessageOp::BlockWrite { owords: bytes / OWORD_BYTES },
    };
    let surface = match space {
        Space::Surface(index) => Surface::Bound(index),
        Space::Local => Surface::Local,
        Space::Flat32 => Surface::Stateless(Coherence::Coherent),
        Space::Flat64 | Space::Near64 => Surface::A64(Coherence::Coherent),
    };
    isa::Message::new(op, surface, lanes)
}
