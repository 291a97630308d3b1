//! The data port's family of messages, from Gen7 to Xe-LP.

use gen_isa::{
    self as isa, Coherence, ExecState, Instruction, MessageError, MessageOp, Operand, Surface, Target, Type,
};

use super::message::{Data, ImageOperation, Message, MessageLayout, Operation, Space};

/// The unit in which block messages count.
const OWORD_BYTES: u8 = 16;

pub(super) fn max_lanes(target: Target, message: Message) -> u8 {
    match message {
        Message::Access(Operation::Atomic { .. }, space) if space.address_bytes() == 8 => 8,
        Message::Access(_, space) if space.address_bytes() == 8 && !target.has_a64_simd16() => 8,
        Message::Image(ImageOperation::Write { .. }, _) => 8,
        _ => 16,
    }
}

pub(super) fn layout(target: Target, message: Message, lanes: u8) -> MessageLayout {
    let typed = describe(target, message, lanes);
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
    let typed = describe(target, message, state.width);
    let is_split = target.has_split_send() && typed.lengths(target).data > 0;
    let info = if is_split { typed.split_send_info(target)? } else { typed.send_info(target)? };
    let data = if is_split { Operand::grf(0, Type::UD) } else { Operand::NONE };
    let mut send = Instruction::send(target, state, Operand::null(Type::UD), Operand::NONE, data, info);
    send.src[1] = Operand::NONE;
    Ok(send)
}

fn describe(target: Target, message: Message, lanes: u8) -> isa::Message {
    let (operation, space) = match message {
        Message::Access(operation, space) => (operation, space),
        Message::Fill { registers, offset } => return isa::Message::scratch_read(registers, offset),
        Message::Spill { registers, offset } => return isa::Message::scratch_write(registers, offset),
        Message::Fence { local } => return isa::Message::fence(local),
        Message::Image(operation, index) => return describe_image(target, operation, index, lanes),
        Message::ImageFence => return isa::Message::new(MessageOp::ImageFence, Surface::Bound(0), 0),
        Message::SamplerFlush => return isa::Message::new(MessageOp::SamplerFlush, Surface::Bound(0), 0),
        Message::Other { sfid, descriptor } => {
            return isa::Message::new(MessageOp::Other { sfid, desc: descriptor, data: 0 }, Surface::Bound(0), 0);
        }
        Message::Barrier => return isa::Message::BARRIER,
        Message::EndOfThread => return isa::Message::END_OF_THREAD,
    };
    let op = match operation {
        Operation::Load(Data::Bytes(bytes)) => MessageOp::ByteRead { bytes },
        Operation::Store(Data::Bytes(bytes)) => MessageOp::ByteWrite { bytes },
        Operation::Load(Data::Dwords(count)) => MessageOp::UntypedRead { channels: first_channels(count) },
        Operation::Store(Data::Dwords(count)) => MessageOp::UntypedWrite { channels: first_channels(count) },
        Operation::Load(Data::Channels(channels)) => MessageOp::UntypedRead { channels },
        Operation::Store(Data::Channels(channels)) => MessageOp::UntypedWrite { channels },
        Operation::Atomic { op, bytes, returns } => MessageOp::Atomic { op, bytes, returns },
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

fn describe_image(target: Target, operation: ImageOperation, index: u8, lanes: u8) -> isa::Message {
    let op = match operation {
        ImageOperation::Sample { lookup, sampler, parameters, channels } => {
            MessageOp::Sample { lookup, sampler, parameters, channels }
        }
        ImageOperation::Write { coordinates, channels } => {
            MessageOp::TypedWrite { coordinates, channels: first_channels(channels), high_slots: false }
        }
        ImageOperation::ReadBlock(registers) => MessageOp::MediaRead { registers },
        ImageOperation::WriteBlock(registers) => MessageOp::MediaWrite { registers },
    };
    let message = isa::Message::new(op, Surface::Bound(index), lanes);
    if matches!(op, MessageOp::TypedWrite { .. }) && target.needs_typed_header() {
        message.with_header()
    } else {
        message
    }
}

fn first_channels(count: u8) -> u8 {
    !u8::MAX.unbounded_shl(count.into())
}
