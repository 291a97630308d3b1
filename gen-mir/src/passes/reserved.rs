//! The registers that are kept out of allocation, for code that is written after it.
//!
//! r0 keeps the thread's header, and the last register ends the thread. Below the last come any more that spill code
//! needs, the matrix of an idle `dpas`, and then the lanes' parking places.

use gen_isa::{ExecState, Flag, Opcode, Operand, Target, Type, Workaround};
use gen_regalloc::File;

use crate::function::Function;
use crate::options::Options;

/// The most that one message spills or fills: what a block message holds.
pub(super) const SPILL_REGISTERS: u32 = 4;
const MATRIX_REGISTERS: u32 = 8;

/// All the dwords of one register, whatever the mask.
pub(super) fn whole_register(target: Target) -> ExecState {
    ExecState::new((target.register_bytes() / Type::UD.bytes()) as u8).unmasked()
}

pub(super) fn header() -> Operand {
    Operand::grf(0, Type::UD)
}

pub(super) fn last_register(target: Target) -> Operand {
    Operand::grf(target.register_count() as u16 - 1, Type::UD)
}

/// The header of the spills that lie near the start of scratch space. Without split sends, their data follows it.
pub(super) fn near_header(target: Target) -> Operand {
    if target.has_split_send() {
        header()
    } else {
        Operand::grf((target.register_count() - 1 - SPILL_REGISTERS) as u16, Type::UD)
    }
}

/// The header of the others.
pub(super) fn far_header(target: Target) -> Operand {
    Operand::grf((target.register_count() - spill_registers(target)) as u16, Type::UD)
}

fn spill_registers(target: Target) -> u32 {
    if target.has_split_send() { 1 } else { 2 + SPILL_REGISTERS }
}

/// The matrix on which an idle `dpas` works, which lies right below the last register.
pub(super) fn idle_matrix(target: Target) -> Operand {
    Operand::grf((target.register_count() - 1 - MATRIX_REGISTERS) as u16, Type::F)
}

fn idle_registers(function: &Function) -> u32 {
    let multiplies = || function.insts.values().any(|inst| inst.machine.opcode == Opcode::Dpas);
    if function.target.needs(Workaround::DropKeptMatrix) && multiplies() { MATRIX_REGISTERS } else { 0 }
}

/// Where each lane's next block is noted, on targets without `goto`.
#[derive(Clone, Copy)]
pub(super) struct Parking {
    pub(super) blocks: Operand,
    /// The flag that picks the lanes, and a place for what else it holds.
    pub(super) flag: Flag,
    pub(super) saved_flag: Operand,
    first_register: u32,
}

impl Parking {
    pub(super) fn new(function: &Function, options: Options) -> Self {
        let (target, ty) = (function.target, if function.blocks().len() > 0xFFFF { Type::UD } else { Type::UW });
        let bytes = ty.bytes() * u32::from(function.width);
        let may_park = function.thread.may_park();
        let above = if options.scratch { spill_registers(target) } else { 1 } + idle_registers(function);
        let first_register =
            target.register_count() - above - if may_park { target.registers_for(bytes + 2) } else { 0 };
        let blocks = Operand::grf(first_register as u16, ty);
        let saved_flag = blocks.with_type(Type::UW).offset(bytes).scalar();
        Self { blocks, flag: Flag::from_index(target.flag_count() as u8 - 1), saved_flag, first_register }
    }
}

/// The general registers that are left.
pub(super) fn general_file(function: &Function, options: Options) -> File {
    let end = Parking::new(function, options).first_register.min(options.registers.unwrap_or(u32::MAX));
    let file = File::new(end, function.target.register_bytes()).reserving(1);
    file.with_spilling(options.scratch).with_banks(function.target.bank_bits())
}

/// The flags that are left, as a file in which each has two bytes.
pub(super) fn flag_file(function: &Function) -> File {
    let (flags, bytes) =
        (function.target.flag_count() - u32::from(function.thread.parks), function.flag_type().bytes());
    File::new(flags * Type::UW.bytes() / bytes, bytes)
}
