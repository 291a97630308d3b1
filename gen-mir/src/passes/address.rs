//! The two uses of `a0`: it names the scratch surface for the load/store cache, and holds the addresses of indirect
//! moves.
//!
//! One address for the thread leaves the surface's dword alone, so most kernels set that once. An address for each lane
//! takes all of `a0`, and even a disabled lane's must lie within the registers. Those kernels change over as they go.

use gen_isa::{Arf, ExecState, Instruction, Opcode, Operand, Type};

use super::reserved::{header, last_register};
use crate::function::{Cursor, Function};
use crate::inst::{Inst, Kind};
use crate::memory::SCRATCH_DWORD;

/// The bits of r0.5 that locate the surface's state, and how much lower the extended descriptor has them.
const SURFACE_BITS: u32 = 0xFFFF_FC00;
const SURFACE_SHIFT: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Surface,
    LaneAddresses,
}

impl Use {
    fn of(function: &Function, inst: &Inst) -> Option<Self> {
        match inst.kind {
            Kind::Message(message) if message.needs_scratch_surface(function.target) => Some(Self::Surface),
            Kind::IndexedRead if !inst.machine.src[1].is_scalar() => Some(Self::LaneAddresses),
            _ => None,
        }
    }
}

pub(super) struct AddressRegister {
    names_surface: bool,
    is_contested: bool,
    /// What it is known to be fit for, in the present block.
    present: Option<Use>,
}

impl AddressRegister {
    pub(super) fn new(function: &Function) -> Self {
        let has = |wanted| function.all_insts().any(|inst| Use::of(function, inst) == Some(wanted));
        let names_surface = function.target.has_load_store_cache() && has(Use::Surface);
        Self { names_surface, is_contested: names_surface && has(Use::LaneAddresses), present: None }
    }

    pub(super) fn prologue(&self, cursor: &mut Cursor) {
        if self.names_surface {
            let (kept, given) = (Self::kept(cursor), header().at(5).scalar());
            cursor.add(Instruction::binary(Opcode::And, ExecState::SCALAR, kept, given, SURFACE_BITS.into()));
            if !self.is_contested {
                Self::set(cursor, Use::Surface);
            }
        }
    }

    /// Makes it fit for the cursor's instruction.
    #[inline]
    pub(super) fn prepare(&mut self, cursor: &mut Cursor) {
        if !self.is_contested {
            return;
        }
        self.present = self.present.filter(|_| cursor.index > 0);
        let wanted = Use::of(cursor.function, &cursor.function.insts[cursor.id]);
        if let Some(wanted) = wanted.filter(|&wanted| self.present != Some(wanted)) {
            Self::set(cursor, wanted);
            self.present = Some(wanted);
        }
    }

    /// Where the surface's bits are kept: beside the spills' address.
    fn kept(cursor: &Cursor) -> Operand {
        last_register(cursor.function.target).at(1).scalar()
    }

    fn set(cursor: &mut Cursor, wanted: Use) {
        let (dword, kept) = (Operand::arf(Arf::A0, Type::UD).at(SCRATCH_DWORD.into()), Self::kept(cursor));
        cursor.add(match wanted {
            Use::Surface => Instruction::binary(Opcode::Shr, ExecState::SCALAR, dword, kept, SURFACE_SHIFT.into()),
            Use::LaneAddresses => Instruction::mov(ExecState::SCALAR, dword, 0u32.into()),
        });
    }
}
