//! Sends: takes a message's payload apart, serves it, and writes the response.

mod addresses;
mod atomic;
mod elements;
mod image;
mod media;
mod other;
mod pattern;
mod rectangle;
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
use crate::registers::{ADDRESS, LIST, Registers, SLOT, STAGE, STAGE_BYTES, lane_mask, lanes_of};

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
    /// The registers that `s0` lists, if they are the payload. It then lies in the stage too.
    gathered: Option<Gathered>,
    /// The bits of an address's low dword that count.
    address_mask: u32,
    uses_cache: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Gathered {
    numbers: [u8; 15],
    register_bytes: u8,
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
        let Some(mut info) = instruction.send_info() else { return Ok(None) };
        // Beside a stated length, `a0` holds only a surface, which is looked up when the message is served.
        let ex_desc = info.ex_desc_bits.map_or(info.ex_desc, Descriptor::Imm);
        let (Some(desc), Some(ex_desc)) = (descriptor(info.desc, registers)?, descriptor(ex_desc, registers)?) else {
            return Ok(None);
        };
        let second = if instruction.src[1].is_null() { 0 } else { ex_desc >> 6 & 0x1f };
        info.desc = Descriptor::Imm(desc);
        if info.ex_desc_bits.is_none() {
            info.ex_desc = Descriptor::Imm(ex_desc & !(0x1f << 6) | second << 6);
        }
        let other = MessageOp::Other { sfid: info.sfid, desc, data: second as u8 };
        let message = Message::of_send(target, &info, instruction.state.width).unwrap_or(Message::new(
            other,
            Surface::Bound(0),
            0,
        ));
        let (first, wanted) = (desc >> 25 & 0xf, message.lengths(target));
        let uses_cache = message.uses_load_store_cache(target);
        let is_unwanted = instruction.dst.is_null() && (uses_cache || is_atomic(&message));
        let response = match desc >> 20 & 0x1f {
            stated if stated == wanted.response.min(31) || stated == 0 && is_unwanted && uses_cache => wanted.response,
            stated => stated,
        };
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
        let (payloads, gathered) = match registers {
            _ if !instruction.gathers_payload() => {
                ([span(target, instruction.src[0], first)?, span(target, instruction.src[1], second)?], None)
            }
            Some(registers) => {
                let staged = Span { start: STAGE, length: (first * target.register_bytes()) as usize };
                ([staged, Span::default()], Some(Gathered::read(target, instruction, registers, first)?))
            }
            None => return Ok(None),
        };
        let response = span(target, instruction.dst, if is_unwanted { 0 } else { response })?;
        let is_torn = gathered.is_some()
            || ![0, wanted.header, wanted.header + wanted.address, wanted.payload()].contains(&first);
        if is_torn && payloads[0].length + payloads[1].length > STAGE_BYTES {
            fault!(Unsupported, "so long a payload that is split within its addresses or its data");
        }
        // IGC sets a higher bit in local pointers, to tell offset 0 from null.
        let address_mask = if message.surface == Surface::Local { target.max_slm_bytes() - 1 } else { !0 };
        let send =
            Self { message, payloads, response, addresses: 0, data: 0, is_torn, gathered, address_mask, uses_cache };
        let [addresses, data] = [wanted.header, wanted.header + wanted.address]
            .map(|registers| (registers * target.register_bytes()) as usize)
            .map(|offset| if is_torn { STAGE + offset } else { send.at(offset) });
        Ok(Some(Self { addresses, data, ..send }))
    }

    /// The registers that it reads, in order.
    pub fn sources(&self) -> impl Iterator<Item = Span> {
        let (list, length) = self.gathered.map_or(([0; 15], 1), |it| (it.numbers, it.register_bytes.into()));
        let (listed, whole) = if self.gathered.is_some() { (self.payloads[0].length / length, 0) } else { (0, 2) };
        let listed =
            list.into_iter().take(listed).map(move |number| Span { start: usize::from(number) * length, length });
        listed.chain(self.payloads.into_iter().take(whole))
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

impl Gathered {
    fn read(target: Target, send: &Instruction, registers: &Registers, count: u32) -> Outcome<Self> {
        let mut numbers = [0; 15];
        for (at, number) in (send.src[0].byte_offset() as usize..).zip(&mut numbers).take(count as usize) {
            let listed = registers.number::<1>(LIST + at % SLOT);
            if at >= SLOT || listed.undefined != 0 || listed.bits >= target.register_count().into() {
                fault!(Illegal, "byte {at} of `s0` names no register");
            }
            *number = listed.bits as u8;
        }
        Ok(Self { numbers, register_bytes: target.register_bytes() as u8 })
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
