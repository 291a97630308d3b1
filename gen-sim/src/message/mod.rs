//! Sends: takes a message's payload apart, serves it, and writes the response.

mod addresses;
mod atomic;
mod elements;
mod image;
mod media;
mod other;
mod pattern;
mod simple;
mod texels;
mod transfer;

use std::ops::Range;

use gen_isa::{Descriptor, Instruction, Message, MessageOp, Operand, Surface, Target};
pub(crate) use image::is_for_images;
pub use other::Request;
pub(crate) use other::SharedFunction;
pub(crate) use pattern::Patterns;
pub(crate) use simple::Simple;
pub(crate) use transfer::{Transfer, Watch};

use crate::error::{Outcome, fault};
use crate::registers::{ADDRESS, Registers, STAGE, lane_mask, lanes_of};

/// A send whose descriptors are known.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Send {
    pub message: Message,
    pub payloads: [Span; 2],
    pub response: Span,
    /// Where the lanes' addresses and the data lie in the register file.
    addresses: usize,
    data: usize,
    /// Whether one of those two is split between the payloads. They then lie in the stage, once it has a copy of both.
    is_torn: bool,
}

/// Whole registers, in bytes of the register file.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: usize,
    pub length: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.length
    }
}

impl Send {
    /// Prepares a send. It needs `registers` only for a descriptor in `a0`, and without them gives `None` for one.
    pub fn new(target: Target, instruction: &Instruction, registers: Option<&Registers>) -> Outcome<Option<Self>> {
        let Some(info) = instruction.send_info() else { return Ok(None) };
        let (Some(desc), Some(ex_desc)) = (descriptor(info.desc, registers)?, descriptor(info.ex_desc, registers)?)
        else {
            return Ok(None);
        };
        let second = if instruction.src[1].is_null() { 0 } else { ex_desc >> 6 & 0x1f };
        let other = MessageOp::Other { sfid: info.sfid, desc, data: second as u8 };
        let message =
            Message::decode_split(target, info.sfid, desc, second).unwrap_or(Message::new(other, Surface::Bound(0), 0));
        let (first, response, wanted) = (desc >> 25 & 0xf, desc >> 20 & 0x1f, message.lengths(target));
        if first + second != wanted.payload() || response != wanted.response {
            let (sent, received) = (wanted.payload(), wanted.response);
            fault!(
                Illegal,
                "`{message}` sends {sent} registers and receives {received}, not {} and {response}",
                first + second
            );
        }
        if message.lanes != 0 && instruction.state.width > message.lanes {
            fault!(Illegal, "`{message}` has no room for {} lanes", instruction.state.width);
        }
        let payloads = [span(target, instruction.src[0], first)?, span(target, instruction.src[1], second)?];
        let response =
            span(target, instruction.dst, if instruction.dst.is_null() && is_atomic(&message) { 0 } else { response })?;
        let is_torn = ![0, wanted.header, wanted.header + wanted.address, wanted.payload()].contains(&first);
        let send = Self { message, payloads, response, addresses: 0, data: 0, is_torn };
        let [addresses, data] = [wanted.header, wanted.header + wanted.address]
            .map(|registers| (registers * target.register_bytes()) as usize)
            .map(|offset| if is_torn { STAGE + offset } else { send.at(offset) });
        Ok(Some(Self { addresses, data, ..send }))
    }

    /// Where byte `offset` of the whole payload lies in the registers.
    #[inline]
    pub fn at(&self, offset: usize) -> usize {
        let [first, second] = self.payloads;
        if offset < first.length { first.start + offset } else { second.start + offset - first.length }
    }

    /// Whether some lanes of `mask` of an A64 message differ in bits 47:32 of their addresses.
    pub fn has_several_high_addresses(&self, target: Target, registers: &Registers, mask: u32) -> bool {
        let first = usize::from(self.message.header) * target.register_bytes() as usize;
        let lanes = lanes_of(mask & lane_mask(self.message.lanes));
        let mut highs = lanes.map(|lane| registers.dword(self.at(first + 8 * lane + 4)).bits as u16);
        highs.next().is_some_and(|high| highs.any(|it| it != high))
    }

    /// Dword `index` of the header, which decides `what`.
    pub fn header(&self, registers: &Registers, index: usize, what: &str) -> Outcome<u32> {
        let dword = registers.dword(self.at(4 * index));
        if registers.doubts(dword.undefined) != 0 {
            fault!(Undefined, "{what}, in dword {index} of the header");
        }
        Ok(dword.bits)
    }
}

fn is_atomic(message: &Message) -> bool {
    matches!(message.op, MessageOp::Atomic { .. })
}

fn descriptor(descriptor: Descriptor, registers: Option<&Registers>) -> Outcome<Option<u32>> {
    match (descriptor, registers) {
        (Descriptor::Imm(bits), _) => Ok(Some(bits)),
        (Descriptor::Address(_), None) => Ok(None),
        (Descriptor::Address(dword), Some(registers)) => match registers.dword(ADDRESS + 4 * usize::from(dword & 7)) {
            value if registers.doubts(value.undefined) == 0 => Ok(Some(value.bits)),
            _ => fault!(Undefined, "a message descriptor"),
        },
    }
}

/// `count` registers from `operand`.
fn span(target: Target, operand: Operand, count: u32) -> Outcome<Span> {
    let size = target.register_bytes() as usize;
    let length = count as usize * size;
    match operand.grf_address(target).map(|start| start as usize / size * size) {
        _ if count == 0 => Ok(Span::default()),
        Some(start) if start + length <= target.register_file_bytes() as usize => Ok(Span { start, length }),
        _ => fault!(Illegal, "a payload or response is not within the general registers"),
    }
}
