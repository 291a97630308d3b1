//! Messages to memory and to the other shared functions, whatever the target.
//!
//! A [`Message`] says what is to be done. A module for each family of the hardware's messages says how: the layout of
//! the payload, and the descriptors. The data port's is the only family so far.

mod data_port;
mod message;

use gen_isa::{ExecState, Instruction, MessageError, Target};

pub use self::message::{Data, ImageOperation, Message, MessageLayout, Operation, Space};

impl Message {
    /// The most lanes that one such message serves.
    pub fn max_lanes(self, target: Target) -> u8 {
        data_port::max_lanes(target, self)
    }

    /// The payload and the response of this message, when it is sent for `lanes` lanes.
    pub fn layout(self, target: Target, lanes: u8) -> MessageLayout {
        data_port::layout(target, self, lanes)
    }

    /// The send that does it, with no operands yet.
    pub(crate) fn lower(self, target: Target, state: ExecState) -> Result<Instruction, MessageError> {
        data_port::lower(target, self, state)
    }
}
