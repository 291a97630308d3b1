//! Where spills lie in the thread's memory, and the messages that move registers there and back.
//!
//! Scratch space holds private variables, if they are there, and then spills. The load/store cache reaches all
//! of it, by an address in the last register. The data port's scratch block messages reach its first 4096 registers.
//! *Far* spills lie beyond that, or beyond all the scratch space that a target has. They take block
//! messages with a header of their own, which points to scratch space or to private memory.

use gen_isa::payload::Content;
use gen_isa::{ExecState, Instruction, Opcode, Operand, Type};

use super::reserved::{SPILL_REGISTERS, far_header, header, last_register, near_header, whole_register};
use crate::error::Error;
use crate::function::{Cursor, Function};
use crate::inst::Inst;
use crate::memory::{Hints, Message, Operation, Space};

/// How far the offset of a scratch block message reaches, in registers.
const NEAR_REGISTERS: u32 = 4096;
/// A header's base address is a multiple of this.
const BASE_ALIGN: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Spill,
    Fill,
}

pub(super) struct SpillArea {
    bytes: u32,
    /// Where the spills start in scratch space.
    start: u32,
    /// How many of their bytes are near.
    near: u32,
    /// What to add to a far slot for its offset from the header's base.
    far: u32,
    /// If the far spills are in private memory, the payload's field with its address.
    private_base: Option<Operand>,
}

fn whole(width: u8) -> ExecState {
    ExecState::new(width).unmasked()
}

impl SpillArea {
    /// Makes room for `bytes` of spills in the function's frame.
    pub(super) fn new(function: &mut Function, bytes: u32) -> Result<Self, Error> {
        let (target, unit) = (function.target, function.target.register_bytes());
        let (limit, start) = (target.max_scratch_bytes(), function.frame.scratch_bytes.next_multiple_of(unit));
        let reach = if target.has_load_store_cache() { u32::MAX } else { (NEAR_REGISTERS * unit).min(limit) };
        let near = bytes.min(reach.saturating_sub(start));
        let mut this = Self { bytes, start, near, far: start, private_base: None };
        let mut needed = u64::from(start) + u64::from(bytes);
        if near < bytes && !target.has_a64() {
            let (own, first) =
                (function.frame.private_bytes.next_multiple_of(unit), function.payload().first_cross_thread_register());
            (needed, this.far) = ((start + near).into(), own.wrapping_sub(near));
            function.frame.private_bytes = (own + bytes - near).next_multiple_of(BASE_ALIGN);
            this.private_base =
                Some(Operand::grf(first as u16, Type::UD).offset(function.field(Content::PrivateBase, 4)));
        }
        function.frame.scratch_bytes =
            u32::try_from(needed).ok().filter(|&it| it <= limit).ok_or(Error::Scratch { needed, limit })?;
        Ok(this)
    }

    /// Sets the headers up, before anything else can overwrite the payload.
    pub(super) fn prologue(&self, cursor: &mut Cursor) {
        let target = cursor.function.target;
        if self.bytes > 0 && target.has_message_offsets() {
            set_address(cursor, 0);
        }
        if self.bytes > 0 && near_header(target) != header() {
            copy_header(cursor, near_header(target));
        }
        if self.near < self.bytes {
            copy_header(cursor, far_header(target));
        }
        let Some(given) = self.private_base else { return };
        let (base, stride) = (far_header(target).at(5).scalar(), cursor.function.frame.private_bytes);
        for (opcode, a, b) in [
            (Opcode::And, header().at(5).scalar(), target.thread_id_mask().into()),
            (Opcode::Mul, base, Operand::imm((stride / BASE_ALIGN).into(), Type::UW)),
            (Opcode::Shl, base, BASE_ALIGN.ilog2().into()),
            (Opcode::Add, base, given.normalised(target).scalar()),
        ] {
            cursor.add(Instruction::binary(opcode, ExecState::SCALAR, base, a, b));
        }
    }

    pub(super) fn spill(&self, cursor: &mut Cursor, address: u32, slot: u32, bytes: u32) -> Result<(), Error> {
        cursor.function.statistics.spills += 1;
        self.transfer(cursor, Direction::Spill, address, slot..slot + bytes)
    }

    pub(super) fn fill(&self, cursor: &mut Cursor, address: u32, slot: u32, bytes: u32) -> Result<(), Error> {
        cursor.function.statistics.fills += 1;
        self.transfer(cursor, Direction::Fill, address, slot..slot + bytes)
    }

    fn transfer(
        &self,
        cursor: &mut Cursor,
        direction: Direction,
        mut address: u32,
        mut slots: core::ops::Range<u32>,
    ) -> Result<(), Error> {
        let unit = cursor.function.target.register_bytes();
        while !slots.is_empty() {
            let end = if slots.start < self.near { slots.end.min(self.near) } else { slots.end };
            let registers = 1 << ((end - slots.start) / unit).min(SPILL_REGISTERS).ilog2();
            let send = if cursor.function.target.has_load_store_cache() { Self::send_to_cache } else { Self::send };
            send(self, cursor, direction, address, slots.start, registers)?;
            (address, slots.start) = (address + u32::from(registers) * unit, slots.start + u32::from(registers) * unit);
        }
        Ok(())
    }

    /// Where a message can add an offset, the address stays 0 between them.
    fn send_to_cache(
        &self,
        cursor: &mut Cursor,
        direction: Direction,
        address: u32,
        slot: u32,
        registers: u8,
    ) -> Result<(), Error> {
        let (target, place) = (cursor.function.target, self.start + slot);
        let (data, offset) =
            (Operand::grf_at(address, Type::UD).normalised(target), (place / target.register_bytes()) as u16);
        let (message, response, sent) = match direction {
            Direction::Spill => (Message::Spill { registers, offset }, Operand::null(Type::UD), data),
            Direction::Fill => (Message::Fill { registers, offset }, data, Operand::NONE),
        };
        let is_offset = target.has_message_offsets() && message.takes_offset(target, place as i32);
        if !is_offset {
            set_address(cursor, place);
        }
        let hints = Hints { offset: if is_offset { place as i32 } else { 0 }, ..Hints::default() };
        let send =
            Inst::message(target, message, whole(1), response.into(), &[last_register(target).into(), sent.into()]);
        let send = send.and_then(|send| send.with_hints(target, hints));
        cursor.add(send.map_err(|cause| Error::invalid(cursor.location(), cause))?);
        if !is_offset && target.has_message_offsets() {
            set_address(cursor, 0);
        }
        Ok(())
    }

    fn send(
        &self,
        cursor: &mut Cursor,
        direction: Direction,
        address: u32,
        slot: u32,
        registers: u8,
    ) -> Result<(), Error> {
        let (target, is_far) = (cursor.function.target, slot >= self.near);
        let (unit, own_header) =
            (target.register_bytes(), if is_far { far_header(target) } else { near_header(target) });
        let (bytes, offset) = (u32::from(registers) * unit, ((self.start + slot) / unit) as u16);
        let message = match (direction, is_far) {
            (Direction::Spill, false) => Message::Spill { registers, offset },
            (Direction::Fill, false) => Message::Fill { registers, offset },
            (Direction::Spill, true) => Message::Access(Operation::StoreBlock(bytes as u8), Space::Flat32),
            (Direction::Fill, true) => Message::Access(Operation::LoadBlock(bytes as u8), Space::Flat32),
        };
        let layout = message.layout(target, 0);
        if is_far {
            let place = slot.wrapping_add(self.far) >> layout.address_shift;
            cursor.add(Instruction::mov(ExecState::SCALAR, own_header.offset(layout.address_byte), place.into()));
        }
        let is_joined = direction == Direction::Spill && !layout.is_split;
        if is_joined {
            move_registers(cursor, own_header.grf_address(target).unwrap_or(0) + unit, address, bytes);
        }
        let (data, none) = (Operand::grf_at(address, Type::UD).normalised(target), Operand::null(Type::UD));
        let (response, second) =
            if direction == Direction::Fill { (data, None) } else { (none, layout.is_split.then_some(data)) };
        let payload = [own_header, second.unwrap_or(Operand::NONE)].map(Into::into);
        let send = Inst::message(target, message, whole(16), response.into(), &payload);
        cursor.add(send.map_err(|cause| Error::invalid(cursor.location(), cause))?);
        // A far header lies right before the near one, which its data has just overwritten.
        if is_far && is_joined {
            copy_header(cursor, near_header(target));
        }
        Ok(())
    }
}

fn set_address(cursor: &mut Cursor, address: u32) {
    cursor.add(Instruction::mov(ExecState::SCALAR, last_register(cursor.function.target), address.into()));
}

pub(super) fn copy_header(cursor: &mut Cursor, to: Operand) {
    cursor.add(Instruction::mov(whole_register(cursor.function.target), to, header()));
}

/// Moves whole registers from one byte address to another, two at a time.
pub(super) fn move_registers(cursor: &mut Cursor, to: u32, from: u32, bytes: u32) {
    let (target, pair) = (cursor.function.target, 2 * cursor.function.target.register_bytes());
    for done in (0..bytes).step_by(pair as usize) {
        let [to, from] = [to, from].map(|address| Operand::grf_at(address + done, Type::UD).normalised(target));
        cursor.add(Instruction::mov(whole(((bytes - done).min(pair) / Type::UD.bytes()) as u8), to, from));
    }
}
