//! Loads of consecutive bytes, which the thread sends as a whole.

use gen_isa::{Opcode, Type};
use gen_mir::{Data, Message, Operation, Register};

use super::Selector;
use super::memory::{Address, Response};
use crate::builder::{Builder, Kind, Sender, Value};

/// The most dwords in a gather.
const GATHER_LANES: u8 = 16;

impl Selector<'_> {
    /// Reads 16 to 128 bytes from a uniform address into consecutive registers.
    pub(super) fn load_block(&mut self, address: Address, bytes: u32) -> Response {
        let whole = self.out.data_payload(Sender::Thread, self.out.target.registers_for(bytes));
        self.send_block(address, bytes, whole, |this, slot| this.write_address(slot, address));
        Response { whole, lanes: 0 }
    }

    /// Reads a dword for each lane, as a block from the first one's address. All lanes are active.
    pub(super) fn load_row(&mut self, address: Address) -> Response {
        let (lanes, bytes) = (self.out.width, Type::UD.bytes() * u32::from(self.out.width));
        let whole = self.out.registers(Register::raw(bytes), lanes, Kind::Lanes, Type::UD);
        let (start, offset) = match address.base {
            Some(base) if !self.is_at_hand(address) => (base, address.offset),
            _ => (address.id, 0),
        };
        self.send_block(address, bytes, whole, |this, slot| {
            let first = this.int_source(start, true).lane(0);
            this.out.op(Opcode::Add, slot.view(Type::D, 0), [first, Value::imm(offset as u64, Type::D)]);
        });
        Response { whole, lanes }
    }

    fn send_block(&mut self, address: Address, bytes: u32, whole: Value, write: impl FnOnce(&mut Self, Value)) {
        let space = self.space(address);
        let message = Message::Access(Operation::LoadBlock(bytes as u8), space);
        let header = self.block_header(message, address, write);
        self.load_for_thread(8, address, |out| out.send_with(message, address.hints, whole, &[header]));
    }

    /// The load/store cache's header is only an address, so blocks at offsets from one base share it.
    fn block_header(&mut self, message: Message, address: Address, write: impl FnOnce(&mut Self, Value)) -> Value {
        let (target, key) = (self.out.target, (address.id, self.block));
        let may_share = target.has_message_offsets() && address.offset == 0;
        if let Some((_, header)) = self.last_block_header.filter(|&(known, _)| may_share && known == key) {
            return header;
        }
        let (layout, header) = (message.layout(target, 0), self.out.one_register(Type::UD));
        let ty = if self.space(address).address_bytes() == 8 { Type::UQ } else { Type::UD };
        let slot = header.as_kind(Kind::Scalar).map(|op| op.with_type(ty).offset(layout.address_byte));
        write(self, slot);
        if layout.address_shift > 0 {
            self.out.op(Opcode::Shr, slot, [slot, layout.address_shift.into()]);
        }
        self.last_block_header = may_share.then_some((key, header));
        header
    }

    /// Reads 8 to 64 bytes from a uniform 32-bit address into consecutive registers, with a lane for each dword.
    pub(super) fn gather(&mut self, address: Address, bytes: u32, align: u32) -> Response {
        let (lanes, data) = ((bytes / 4) as u8, if align >= 4 { Data::Dwords(1) } else { Data::Bytes(4) });
        let message = Message::Access(Operation::Load(data), self.space(address));
        let start = match address.base {
            Some(_) if self.is_at_hand(address) => self.materialise(address.id),
            _ => {
                let start = self.out.scalar(Type::UD);
                self.write_address(start, address);
                start
            }
        };
        let (offsets, at_once) = (self.dword_offsets(), lanes.min(self.out.width));
        let whole = self.out.data_payload(Sender::Thread, self.out.target.registers_for(bytes));
        for first in (0..u32::from(lanes)).step_by(at_once.into()) {
            let addresses = self.out.raw(4 * u32::from(at_once), Type::UD);
            self.speculatively(at_once, |out| out.op(Opcode::Add, addresses, [start, offsets.map(|op| op.at(first))]));
            self.load_for_thread(at_once, address, |out| {
                out.send_with(message, address.hints, whole.map(|op| op.at(first)), &[addresses])
            });
        }
        Response { whole, lanes: 0 }
    }

    /// The words 0, 4, 8 and so on. Written on first use, which the prologue sees to.
    pub(super) fn dword_offsets(&mut self) -> Value {
        if let Some(offsets) = self.dword_offsets {
            return offsets;
        }
        let (words, half) = (self.out.raw(2 * u32::from(GATHER_LANES), Type::UW), GATHER_LANES / 2);
        self.speculatively(half, |out| {
            out.mov(words, Value::imm(0x7654_3210, Type::V));
            out.op(Opcode::Shl, words, [words, 2u16.into()]);
            out.op(Opcode::Add, words.map(|op| op.at(half.into())), [words, (4 * u16::from(half)).into()]);
        });
        *self.dword_offsets.insert(words)
    }

    /// Runs `send` unmasked at `width`, in every thread that may.
    pub(super) fn load_for_thread(&mut self, width: u8, address: Address, send: impl FnOnce(&mut Builder)) {
        if address.is_safe_to_speculate() { self.speculatively(width, send) } else { self.if_any_lane(width, send) }
    }
}
