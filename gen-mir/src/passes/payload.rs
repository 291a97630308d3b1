//! The code with which a kernel [loads its own payload](gen_isa::Target::loads_own_payload).
//!
//! ```text
//! entry 0:  move the inline data up, past the registers of the local ids; load those
//! entry 1:  load the arguments that are not inline
//! ```
//!
//! A thread starts at the second entry if the hardware has made its local ids. A kernel without them has only that.

use alloc::vec::Vec;

use gen_isa::payload::{INDIRECT_DATA_MASK, INLINE_BYTES, THREAD_NUMBER_BYTE};
use gen_isa::{ExecState, Instruction, Opcode, Operand, Target, Type};

use super::reserved::{header, last_register, whole_register};
use crate::error::Error;
use crate::function::Function;
use crate::inst::Inst;
use crate::memory::{Hints, Message, Operation, Space};

/// The second entry lies at a multiple of this.
pub(super) const ENTRY_ALIGN: usize = 64;
/// The most that one message loads.
const BLOCK_BYTES: u32 = 128;

/// The instructions between the entries.
pub(super) fn load_local_ids(function: &Function) -> Result<Vec<Inst>, Error> {
    let (target, layout) = (function.target, function.payload());
    if !target.loads_own_payload() || layout.axes() == 0 {
        return Ok(Vec::new());
    }
    let mut loader = Loader::new(target);
    let (address, own) = (loader.address, last_register(target).at(1).scalar());
    let number = header().with_type(Type::UB).offset(THREAD_NUMBER_BYTE).scalar();
    loader.scalar(Opcode::Mul, own, number, Operand::imm(layout.per_thread_bytes().into(), Type::UW));
    loader.scalar(Opcode::Add, address, address, own);
    let [first, inline] = [layout.local_id_register(0), layout.first_cross_thread_register()];
    let [from, to] = [first, inline].map(|register| Operand::grf(register as u16, Type::UD));
    loader.code.push(Instruction::mov(ExecState::new((INLINE_BYTES / 4) as u8).unmasked(), to, from).into());
    loader.load(first, function.indirect_bytes(), layout.per_thread_bytes())
}

/// The instructions at the second entry.
pub(super) fn load_arguments(function: &Function) -> Result<Vec<Inst>, Error> {
    match function.target.loads_own_payload().then(|| function.indirect_bytes()) {
        None | Some(0) => Ok(Vec::new()),
        Some(bytes) => {
            Loader::new(function.target).load(function.payload().first_cross_thread_register() + 1, 0, bytes)
        }
    }
}

struct Loader {
    target: Target,
    /// Where the messages take their address from.
    address: Operand,
    code: Vec<Inst>,
}

fn block(bytes: u32) -> Message {
    Message::Access(Operation::LoadBlock(bytes as u8), Space::Flat32)
}

impl Loader {
    /// Starts with the address of the payload in memory.
    fn new(target: Target) -> Self {
        let (register, byte) = (last_register(target), block(INLINE_BYTES).layout(target, 0).address_byte);
        let mut this = Self { target, address: register.offset(byte).scalar(), code: Vec::with_capacity(8) };
        if target.has_data_port() {
            // The header has a base address too.
            this.code.push(Instruction::mov(whole_register(target), register, 0u32.into()).into());
        }
        this.scalar(Opcode::And, this.address, header().scalar(), INDIRECT_DATA_MASK.into());
        this
    }

    fn scalar(&mut self, opcode: Opcode, dst: Operand, a: Operand, b: Operand) {
        self.code.push(Instruction::binary(opcode, ExecState::SCALAR, dst, a, b).into());
    }

    /// Ends by loading `bytes` from `offset` past the address, into the registers from `first` on.
    fn load(mut self, mut first: u32, mut offset: u32, mut bytes: u32) -> Result<Vec<Inst>, Error> {
        let (target, state) = (self.target, ExecState::new(8).unmasked());
        while bytes > 0 {
            let size = 1 << bytes.min(BLOCK_BYTES).ilog2();
            if !block(size).takes_offset(target, offset as i32) {
                self.scalar(Opcode::Add, self.address, self.address, core::mem::take(&mut offset).into());
            }
            let (response, payload) = (Operand::grf(first as u16, Type::UD).into(), [last_register(target).into()]);
            let send = Inst::message(target, block(size), state, response, &payload)
                .and_then(|send| send.with_hints(target, Hints { offset: offset as i32, ..Hints::default() }));
            self.code.push(send.map_err(|cause| Error::invalid("the payload", cause))?);
            (first, offset, bytes) = (first + target.registers_for(size), offset + size, bytes - size);
        }
        Ok(self.code)
    }
}
