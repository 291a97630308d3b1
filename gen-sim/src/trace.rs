//! One instruction of a traced thread.

use std::fmt;

use gen_isa::{Flag, Instruction, Target, Type};

use crate::Registers;
use crate::code::{Action, Code, Op};
use crate::message::Span;
use crate::operand::{Access, type_mask};
use crate::registers::{Tracked, lane_mask};

/// An instruction that a traced thread has just run.
///
/// It displays as the instruction, and under it the values that it wrote: `-` for a lane that was off, and `?` after a
/// value with undefined bits.
pub struct Step<'a> {
    target: Target,
    op: &'a Op,
    action: &'a Action,
    lanes: u32,
    cycle: u64,
    registers: &'a Registers,
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut step = f.debug_struct("Step");
        step.field("offset", &self.offset())
            .field("lanes", &self.lanes)
            .field("cycle", &self.cycle)
            .finish_non_exhaustive()
    }
}

impl<'a> Step<'a> {
    pub(crate) fn new(code: &'a Code, index: usize, lanes: u32, cycle: u64, registers: &'a Registers) -> Self {
        Self { target: code.target, op: &code.ops[index], action: &code.actions[index], lanes, cycle, registers }
    }

    /// The instruction's offset in the code.
    pub fn offset(&self) -> u32 {
        self.op.offset
    }

    /// The instruction.
    pub fn instruction(&self) -> &Instruction {
        &self.op.instruction
    }

    /// The instruction's lanes that ran, from its first. For a branch, the thread's lanes that are enabled after it.
    pub fn lanes(&self) -> u32 {
        self.lanes
    }

    /// The cycle by which it had issued, were the thread alone on its EU.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    /// The registers after it.
    pub fn registers(&self) -> &Registers {
        self.registers
    }

    fn registers_line(&self, f: &mut fmt::Formatter<'_>, label: &str, span: Span) -> fmt::Result {
        let size = self.target.register_bytes() as usize;
        for register in span.range().step_by(size) {
            write!(f, "\n{:16}{label} r{}:", "", register / size)?;
            for dword in (register..register + size).step_by(4).map(|at| self.registers.dword(at)) {
                write!(f, " {:08x}{}", dword.bits, if dword.undefined == 0 { "" } else { "?" })?;
            }
        }
        Ok(())
    }

    fn lanes_line(&self, f: &mut fmt::Formatter<'_>, dst: &Access, width: u8) -> fmt::Result {
        write!(f, "\n{:16}=", "")?;
        for lane in 0..width.into() {
            let value = dst.read(self.target, self.registers, lane).ok().filter(|_| self.lanes >> lane & 1 != 0);
            let (ty, Some(Tracked { bits, undefined })) = (dst.ty(), value) else {
                f.write_str(" -")?;
                continue;
            };
            match ty {
                Type::HF => write!(f, " {:?}", half::f16::from_bits(bits as u16))?,
                // Integers are often copied as floats, and would show as denormals.
                Type::F if !f32::from_bits(bits as u32).is_subnormal() => {
                    write!(f, " {:?}", f32::from_bits(bits as u32))?
                }
                Type::DF => write!(f, " {:?}", f64::from_bits(bits))?,
                _ if ty.is_signed() => write!(f, " {}", bits as i64)?,
                _ => write!(f, " {bits:#x}")?,
            }
            if undefined & type_mask(ty) != 0 {
                f.write_str("?")?;
            }
        }
        Ok(())
    }

    fn flag_line(&self, f: &mut fmt::Formatter<'_>, flag: Flag) -> fmt::Result {
        let state = self.op.instruction.state;
        let bits = self.registers.predicate(state.predicated(gen_isa::Predicate::Normal, flag));
        let (used, name) = (lane_mask(state.width), format_args!("f{}.{}", flag.register(), flag.half()));
        write!(
            f,
            "\n{:16}{name} = {:#x}{}",
            "",
            bits.bits & used,
            if bits.undefined & self.lanes == 0 { "" } else { "?" }
        )
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instruction = &self.op.instruction;
        write!(f, "{:>7} {:#06x} {}", self.cycle, self.op.offset, gen_encode::text::display(self.target, instruction))?;
        match self.action {
            Action::Branch(_) => write!(f, "\n{:16}lanes {:#x}", "", self.lanes),
            Action::Alu(_) | Action::Send(_) if self.lanes == 0 => write!(f, "\n{:16}no lanes", ""),
            Action::Alu(alu) => {
                if !instruction.dst.is_null() {
                    self.lanes_line(f, &alu.plan.dst, alu.plan.width())?;
                }
                if instruction.writes_flag() { self.flag_line(f, instruction.state.flag) } else { Ok(()) }
            }
            Action::Send(Some(send)) => {
                let response = send.response.range();
                let is_intact = |payload: &Span| payload.range().end <= response.start || response.end <= payload.start;
                send.payloads
                    .into_iter()
                    .filter(is_intact)
                    .try_for_each(|payload| self.registers_line(f, "sent", payload))?;
                self.registers_line(f, " got", send.response)
            }
            _ => Ok(()),
        }
    }
}
