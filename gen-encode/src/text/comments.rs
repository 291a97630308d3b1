//! The comment that explains a send in a listing.

use alloc::string::String;
use core::fmt::{self, Write};

use gen_isa::{Instruction, Message, SendInfo, Target};
use hashbrown::HashMap;

use super::line::Line;

/// The most comments that are kept.
const LIMIT: usize = 1024;

/// Words each kind of send once, as a program sends few different messages.
pub(super) struct Comments {
    target: Target,
    /// By all that [`Message::of`] looks at: the descriptors, the width, and whether there is a second payload.
    known: HashMap<(SendInfo, u8, bool), String>,
}

impl Comments {
    pub(super) fn new(target: Target) -> Self {
        Self { target, known: HashMap::new() }
    }

    /// Appends the comment, if the lengths of the send are known.
    #[inline(never)]
    pub(super) fn explain(&mut self, send: &Instruction, out: &mut Line) {
        let Some(info) = send.send_info() else { return };
        if self.known.len() == LIMIT {
            self.known.clear();
        }
        let comment = self.known.entry((info, send.state.width, send.src[1].is_null())).or_insert_with(|| {
            let mut comment = String::new();
            // Writing to a string cannot fail.
            _ = write(&mut comment, Message::of(self.target, send), info);
            comment
        });
        out.push_str(comment);
    }
}

fn write(out: &mut String, message: Option<Message>, info: SendInfo) -> fmt::Result {
    let Some((sent, received)) = info.src0_registers().zip(info.response_registers()) else { return Ok(()) };
    out.push_str(" // ");
    if let Some(message) = message {
        write!(out, "{message}; ")?;
    }
    write!(out, "sends {sent}")?;
    if let Some(more @ 1..) = info.src1_registers() {
        write!(out, "+{more}")?;
    }
    write!(out, ", receives {received}")
}
