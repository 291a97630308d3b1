//! The encoder's own allocator, which also serves the helpers' temporaries.

use core::ops::Range;

use gen_isa::{Flag, Operand, Place, Type};

use super::{Encoder, ErrorKind};
use crate::Allocator;

/// Registers and flags.
impl Encoder {
    /// Hands these registers and all flags to the allocator, which starts with none. It never gives r0 or the last
    /// register, which the helpers use.
    pub fn allocate_from(&mut self, registers: Range<u32>) {
        let end = registers.end.min(self.target.register_count() - 1);
        self.allocator = Allocator::new(self.target, registers.start.max(1)..end);
    }

    /// Allocates an element for each of the state's lanes.
    #[track_caller]
    pub fn vector(&mut self, ty: Type) -> Operand {
        self.vectors(ty, 1)
    }

    /// Allocates `count` vectors in a row, and gives the first. [`Encoder::component`] gives the others.
    #[track_caller]
    pub fn vectors(&mut self, ty: Type, count: u32) -> Operand {
        let each = self.target.registers_for(ty.bytes() * u32::from(self.state.width));
        self.called().allocate(ty, each.saturating_mul(count))
    }

    /// The vector with this index among those that start with `first`. Each has the state's lanes in whole registers.
    pub fn component(&self, first: Operand, index: u32) -> Operand {
        let bytes = first.extent(self.state.width).next_multiple_of(self.target.register_bytes());
        first.offset(bytes.saturating_mul(index))
    }

    /// Allocates a register for one element, which all lanes share.
    #[track_caller]
    pub fn scalar(&mut self, ty: Type) -> Operand {
        self.called().allocate(ty, 1).scalar()
    }

    /// Allocates a flag for the state's lanes.
    #[track_caller]
    pub fn flag(&mut self) -> Flag {
        let flag = self.allocator.flag(self.state.offset.saturating_add(self.state.width));
        if flag.is_none() {
            self.called().fail(None, ErrorKind::NoFlag);
        }
        flag.unwrap_or_default()
    }

    /// Frees what was allocated with `first` at its start.
    #[track_caller]
    pub fn free(&mut self, first: Operand) {
        self.called().release(first);
    }

    /// Frees a flag.
    #[track_caller]
    pub fn free_flag(&mut self, flag: Flag) {
        if !self.allocator.free_flag(flag) {
            self.called().fail(None, ErrorKind::NotAllocated);
        }
    }

    pub(super) fn allocate(&mut self, ty: Type, registers: u32) -> Operand {
        let first = self.allocator.registers(registers);
        if first.is_none() {
            self.fail(None, ErrorKind::NoRegisters(registers));
        }
        Operand::grf(first.unwrap_or(0), ty)
    }

    pub(super) fn release(&mut self, first: Operand) {
        if !matches!(first.place(self.target), Place::Grf { number, byte: 0 } if self.allocator.free(number)) {
            self.fail(None, ErrorKind::NotAllocated);
        }
    }

    /// The last register. What it holds does not outlive a helper.
    pub(super) fn spare(&self) -> Operand {
        Operand::grf(self.target.register_count() as u16 - 1, Type::UD)
    }
}
