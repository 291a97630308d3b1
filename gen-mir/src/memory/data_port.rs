//! The data port's family of messages, from Gen7 to Xe3.

use gen_isa::{self as isa, Coherence, MessageOp, Surface, Target};

use super::message::{Data, ImageOperation, Message, Operation, Space};
use super::{OWORD_BYTES, SCRATCH_DWORD};

pub(super) fn max_lanes(target: Target, message: Message) -> u8 {
    match message {
        Message::Access(Operation::Atomic { .. }, space) if space.address_bytes() == 8 => 8,
        Message::Access(_, space) if space.address_bytes() == 8 && !target.has_a64_simd16() => 8,
        Message::Image(ImageOperation::Read { .. } | ImageOperation::Write { .. }, _) => 8,
        _ => 16,
    }
}

pub(super) fn describe(target: Target, message: Message, lanes: u8) -> isa::Message {
    let (operation, space) = match message {
        Message::Access(operation, space) => (operation, space),
        Message::Fill { registers, offset } => return isa::Message::scratch_read(registers, offset),
        Message::Spill { registers, offset } => return isa::Message::scratch_write(registers, offset),
        Message::Fence { local } => return isa::Message::fence(local),
        Message::GroupFence => return isa::Message::fence(false),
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
        Operation::LoadRectangle { bytes, transposed, packed, registers } => {
            MessageOp::Block2dRead { bytes, transposed, packed, registers }
        }
        Operation::StoreRectangle { bytes, registers } => MessageOp::Block2dWrite { bytes, registers },
    };
    isa::Message::new(op, surface(space), lanes)
}

pub(super) fn surface(space: Space) -> Surface {
    match space {
        Space::Surface(index) => Surface::Bound(index),
        Space::Scratch => Surface::Scratch(SCRATCH_DWORD),
        Space::Local => Surface::Local,
        Space::Flat32 => Surface::Stateless(Coherence::Coherent),
        Space::Flat64 | Space::Near64 => Surface::A64(Coherence::Coherent),
    }
}

fn describe_image(target: Target, operation: ImageOperation, index: u8, lanes: u8) -> isa::Message {
    let op = match operation {
        ImageOperation::Sample { lookup, sampler, parameters, channels } => {
            MessageOp::Sample { lookup, sampler, parameters, channels }
        }
        ImageOperation::Read { coordinates, channels } => {
            MessageOp::TypedRead { coordinates, channels: first_channels(channels) }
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
