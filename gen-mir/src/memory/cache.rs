//! The load/store cache's family of messages, from Xe-HPG on.
//!
//! Those with lanes are described as the data port's are, and `gen-isa` gives them the cache's descriptors.

use gen_isa::{self as isa, Coherence, Flush, MessageOp, Scope, Surface, Target, Type};

use super::OWORD_BYTES;
use super::data_port::surface;
use super::message::{Message, Operation, Space};

/// The dword of `a0` that names the scratch surface.
pub(crate) const SCRATCH_DWORD: u8 = 2;

/// `None` for the messages that the families have in common.
pub(super) fn describe(target: Target, message: Message) -> Option<isa::Message> {
    let bytes = Type::UD.bytes() as u8;
    let read = |count| MessageOp::TransposedRead { bytes, count };
    let write = |count| MessageOp::TransposedWrite { bytes, count };
    let dwords = |registers: u8| registers.saturating_mul(target.native_width());
    let (op, surface) = match message {
        // Only the thread's payload lies there. IGC reads it through the data port, while there is one.
        Message::Access(Operation::LoadBlock(size), Space::Flat32) if target.has_data_port() => {
            let op = MessageOp::BlockRead { owords: size / OWORD_BYTES, aligned: false, constant: false };
            (op, Surface::Stateless(Coherence::NonCoherent))
        }
        Message::Access(Operation::LoadBlock(size), space) => (read(size / bytes), surface(space)),
        Message::Access(Operation::StoreBlock(size), space) => (write(size / bytes), surface(space)),
        Message::Fill { registers, .. } => (read(dwords(registers)), surface(Space::Scratch)),
        Message::Spill { registers, .. } => (write(dwords(registers)), surface(Space::Scratch)),
        Message::GroupFence => {
            (MessageOp::ScopedFence { scope: Scope::Group, flush: Flush::None, typed: false }, Surface::Bound(0))
        }
        _ => return None,
    };
    Some(isa::Message::new(op, surface, 0))
}
