//! Messages to memory and to the other shared functions, whatever the target.
//!
//! A [`Message`] says what is to be done. A module for each family of the hardware's messages says with which of those:
//! the data port's, and the load/store cache's.

mod cache;
mod data_port;
mod message;

use gen_isa::{self as isa, ExecState, Instruction, MessageError, MessageOp, Operand, Surface, Target, Type};

pub(crate) use self::cache::SCRATCH_DWORD;
pub use self::message::{Data, Hints, ImageOperation, Message, MessageLayout, Operation, Space};

/// The unit in which the data port's block messages count.
const OWORD_BYTES: u8 = 16;

impl Message {
    /// The most lanes that one such message serves.
    pub fn max_lanes(self, target: Target) -> u8 {
        match self.describe(target, 0).uses_load_store_cache(target) || !target.has_data_port() {
            true => 2 * target.native_width(),
            false => data_port::max_lanes(target, self),
        }
    }

    /// The payload and the response of this message, when it is sent for `lanes` lanes.
    pub fn layout(self, target: Target, lanes: u8) -> MessageLayout {
        let typed = self.describe(target, lanes);
        let lengths = typed.lengths(target);
        let (address_byte, address_shift) = match typed.op {
            MessageOp::MediaRead { .. } | MessageOp::MediaWrite { .. } if !target.has_data_port() => (20, 0),
            _ if matches!(typed.surface, Surface::A64(_)) => (0, 0),
            MessageOp::BlockRead { aligned: true, .. } | MessageOp::BlockWrite { .. } => (8, OWORD_BYTES.ilog2()),
            MessageOp::BlockRead { .. } => (8, 0),
            _ => (0, 0),
        };
        MessageLayout {
            lanes: if typed.lanes == 0 { 0 } else { typed.lanes.max(target.native_width()) },
            address: lengths.header + lengths.address,
            data: lengths.data,
            response: lengths.response,
            is_split: lengths.data > 0 && target.has_split_send(),
            address_byte,
            address_shift,
        }
    }

    /// The bytes that such a message can add to its addresses, if they are a multiple of 4: see [`Hints::offset`].
    pub fn takes_offset(self, target: Target, offset: i32) -> bool {
        let hints = Hints { offset, ..Hints::default() };
        let legal =
            |send: Instruction| !isa::rules::objections(target, &send).contains(isa::rules::Rule::DescriptorBits);
        offset == 0 || target.has_message_offsets() && self.lower(target, ExecState::SCALAR, hints).is_ok_and(legal)
    }

    /// The send that does it, with no operands yet.
    pub(crate) fn lower(self, target: Target, mut state: ExecState, hints: Hints) -> Result<Instruction, MessageError> {
        let typed = self.describe(target, state.width).with_offset(hints.offset).with_caching(hints.caching);
        let is_cached = typed.uses_load_store_cache(target);
        if let Self::Access(Operation::LoadBlock(bytes) | Operation::StoreBlock(bytes), _) = self
            && !bytes.is_multiple_of(if is_cached { Type::UD.bytes() as u8 } else { OWORD_BYTES })
        {
            return Err(MessageError::Invalid("block size"));
        }
        if typed.lanes == 0 && (is_cached || self == Self::EndOfThread && target.has_counted_barriers()) {
            state.width = 1;
        }
        let is_split = target.has_split_send() && typed.lengths(target).data > 0;
        let info = if is_split { typed.split_send_info(target)? } else { typed.send_info(target)? };
        let data = if is_split { Operand::grf(0, Type::UD) } else { Operand::NONE };
        let mut send = Instruction::send(target, state, Operand::null(Type::UD), Operand::NONE, data, info);
        send.src[1] = Operand::NONE;
        Ok(send)
    }

    /// Whether it finds its surface through `a0`.
    pub(crate) fn needs_scratch_surface(self, target: Target) -> bool {
        target.has_load_store_cache()
            && matches!(self, Self::Access(_, Space::Scratch) | Self::Fill { .. } | Self::Spill { .. })
    }

    fn describe(self, target: Target, lanes: u8) -> isa::Message {
        let own = target.has_load_store_cache().then(|| cache::describe(target, self)).flatten();
        own.unwrap_or_else(|| data_port::describe(target, self, lanes))
    }
}
