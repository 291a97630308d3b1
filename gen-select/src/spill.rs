//! The thread's own memory, and the messages that move registers there and back.
//!
//! Scratch space holds private variables, if they are there, and then spills. Scratch block messages reach its first
//! 128 KiB. Spills beyond that, or beyond all the scratch space that a target has, take oword block messages with a
//! header of their own, which points to scratch space or to private memory.

use alloc::vec::Vec;

use gen_isa::{Coherence, ExecState, Instruction, Message, MessageOp, Opcode, Operand, Surface, Target, Type};
use gen_regalloc::{Direction, Move};

use crate::error::{Error, within};
use crate::lower::Frame;
use crate::select::{Payload, send};
use crate::{Input, Item};

/// The most registers in one message: what an oword block holds.
const BLOCK_REGISTERS: u32 = 4;
/// How far the offset of a scratch block message reaches, in registers.
const NEAR_REGISTERS: u32 = 4096;
/// A header's base address is a multiple of this.
const BASE_ALIGN: u32 = 1024;
const OWORD: u32 = 16;

pub(crate) struct Spills {
    target: Target,
    /// Where the spills start in scratch space.
    start: u32,
    /// How many of their bytes scratch block messages reach.
    near: u32,
    /// What to add to the others' slots for their offsets from the header's base.
    far: u32,
    pub(crate) scratch_bytes: u32,
    pub(crate) private_bytes: u32,
}

fn whole(width: u8) -> ExecState {
    ExecState::new(width).unmasked()
}

impl Spills {
    /// How many of the last registers spill code needs: a header, and without split sends room for data behind it.
    pub(crate) fn registers(target: Target) -> u32 {
        if target.has_split_send() { 1 } else { 2 + BLOCK_REGISTERS }
    }

    /// Lays out the memory, and writes to `items` what must come first in the kernel.
    pub(crate) fn new(
        target: Target,
        frame: &Frame,
        width: u8,
        bytes: u32,
        payload: &mut Payload,
        items: &mut Vec<Item>,
    ) -> Result<Self, Error> {
        let (unit, limit) = (target.register_bytes(), target.max_scratch_bytes());
        let variables = (frame.private_bytes * u32::from(width)).next_multiple_of(unit);
        let (start, mut private_bytes) = if frame.private_in_scratch { (variables, 0) } else { (0, variables) };
        let near = bytes.min((NEAR_REGISTERS * unit).min(limit) - start);
        let far_in_private = near < bytes && !target.has_a64();
        let (mut scratch, mut far) = (u64::from(start) + u64::from(bytes), start);
        if far_in_private {
            (scratch, far) = ((start + near).into(), private_bytes.wrapping_sub(near));
            private_bytes = (private_bytes + bytes - near).next_multiple_of(BASE_ALIGN);
        }
        let scratch_bytes = within("bytes of scratch space a thread", scratch, limit.into())?;
        let this = Self { target, start, near, far, scratch_bytes, private_bytes };
        let mut push = |inst| items.push(Item::Instruction(inst));
        let r0 = Operand::grf(0, Type::UD);
        if bytes > 0 && !target.has_split_send() {
            push(Instruction::mov(whole(8), this.header(false), r0));
        }
        if near < bytes {
            push(Instruction::mov(whole(8), this.header(true), r0));
        }
        if far_in_private {
            let given =
                Operand::grf_at(payload.first_register * unit + payload.add(Input::PrivateBase, 4), Type::UD).scalar();
            let base = this.header(true).at(5).scalar();
            let steps = [
                (Opcode::And, r0.at(5).scalar(), target.thread_id_mask().into()),
                (Opcode::Mul, base, Operand::imm((private_bytes / BASE_ALIGN).into(), Type::UW)),
                (Opcode::Shl, base, BASE_ALIGN.ilog2().into()),
                (Opcode::Add, base, given),
            ];
            steps
                .into_iter()
                .for_each(|(opcode, a, b)| push(Instruction::binary(opcode, ExecState::SCALAR, base, a, b)));
        }
        Ok(this)
    }

    /// The register that holds the header of near or of far messages.
    fn header(&self, far: bool) -> Operand {
        let last = self.target.register_count() - 1;
        let register = match (far, self.target.has_split_send()) {
            (false, true) => 0,
            (true, true) => last,
            (false, false) => last - BLOCK_REGISTERS,
            (true, false) => last - BLOCK_REGISTERS - 1,
        };
        Operand::grf(register as u16, Type::UD)
    }

    pub(crate) fn write(&self, step: &Move, items: &mut Vec<Item>) -> Result<(), Error> {
        let (target, unit, is_spill) = (self.target, self.target.register_bytes(), step.direction == Direction::Spill);
        let mut push = |inst| items.push(Item::Instruction(inst));
        let mut done = 0;
        while done < step.bytes {
            let slot = step.slot + done;
            let is_far = slot >= self.near;
            let room = if is_far { u32::MAX } else { self.near - slot };
            let registers = 1u8 << ((step.bytes - done).min(room) / unit).min(BLOCK_REGISTERS).ilog2();
            let (data, header) = (Operand::grf_at(step.address + done, Type::UD), self.header(is_far));
            let message = if is_far {
                push(Instruction::mov(ExecState::SCALAR, header.at(2), (slot.wrapping_add(self.far) / OWORD).into()));
                let owords = registers * (unit / OWORD) as u8;
                let op = if is_spill {
                    MessageOp::BlockWrite { owords }
                } else {
                    MessageOp::BlockRead { owords, aligned: true, constant: false }
                };
                Message::new(op, Surface::Stateless(Coherence::Coherent), 0)
            } else {
                let offset = ((self.start + slot) / unit) as u16;
                if is_spill {
                    Message::scratch_write(registers, offset)
                } else {
                    Message::scratch_read(registers, offset)
                }
            };
            let split = is_spill && target.has_split_send();
            let mut inst = send(target, message, split)?;
            (inst.state, inst.src[0]) = (whole(16), header.scalar());
            if split {
                inst.src[1] = data.scalar();
            } else if is_spill {
                for first in (0..u32::from(registers)).step_by(2) {
                    push(Instruction::mov(
                        whole(8 * registers.min(2)),
                        header.offset((1 + first) * unit),
                        data.offset(first * unit),
                    ));
                }
            } else {
                inst.dst = data;
            }
            push(inst);
            // A far header lies right before the near one, which its data has just overwritten.
            if is_far && is_spill && !split {
                push(Instruction::mov(whole(8), self.header(false), Operand::grf(0, Type::UD)));
            }
            done += u32::from(registers) * unit;
        }
        Ok(())
    }
}
