//! The formats of branches.
//!
//! An [`Instruction`] counts bytes from the branch itself. The hardware counts `jmpi` from the next instruction up to
//! Gen11; and counts in units of 8 bytes on Gen7, and on Gen7.5 for all but jumps and calls.

use gen_isa::{Arf, Generation, Instruction, Opcode, Operand, Options, Region, Type};

use super::field::Field;
use super::layout::{IMMEDIATE, OperandFields};
use super::{Bits, Decoding, Encoding, require};
use crate::Part;

const IP: Operand = Operand::arf(Arf::IP, Type::UD);
/// The return address and the mask that follows it.
const PAIR: Region = Region::new(2, 2, 1);

/// How an opcode keeps its first offset.
struct Offset {
    field: Field,
    unit: i32,
    /// What is taken off before encoding.
    bias: i32,
}

impl<const G: usize> Bits<G> {
    const SIMPLE_BRANCHES: bool = Self::GENERATION as u8 >= Generation::Gen12 as u8;

    fn offset_format(opcode: Opcode, size: i32) -> Offset {
        let whole_thread = matches!(opcode, Opcode::Jmpi | Opcode::Call | Opcode::Calla);
        let in_bytes = Self::GENERATION >= if whole_thread { Generation::Gen75 } else { Generation::Gen8 };
        Offset {
            field: if in_bytes { IMMEDIATE } else { Self::LAYOUT.jip },
            unit: if in_bytes { 1 } else { 8 },
            bias: if opcode == Opcode::Jmpi && !Self::SIMPLE_BRANCHES { size } else { 0 },
        }
    }

    fn has_uip(opcode: Opcode) -> bool {
        use Opcode::*;
        matches!(opcode, If | Brc | Break | Cont | Halt | Goto)
            || (opcode == Else && Self::GENERATION >= Generation::Gen8)
    }

    /// The source that holds the target when a register does.
    fn target_fields(opcode: Opcode) -> Option<&'static OperandFields> {
        match opcode {
            Opcode::Jmpi | Opcode::Call | Opcode::Calla if !Self::SIMPLE_BRANCHES => Some(&Self::LAYOUT.src[1]),
            Opcode::Jmpi | Opcode::Call | Opcode::Calla | Opcode::Ret | Opcode::Brd | Opcode::Brc => {
                Some(&Self::LAYOUT.src[0])
            }
            _ => None,
        }
    }

    pub(super) fn with_branch(mut self, instruction: &Instruction) -> Encoding<Self> {
        let (opcode, target) = (instruction.opcode, &instruction.src[0]);
        let calls = matches!(opcode, Opcode::Call | Opcode::Calla);
        self.put_control_header(instruction)?;
        require(calls || instruction.dst.is_null(), Part::File)?;
        require(Self::has_uip(opcode) || instruction.uip() == 0, Part::Jump)?;
        if target.is_null() {
            require(opcode.has_jip(), Part::File)?;
            self.put_offsets(instruction)?;
        } else {
            let fields = Self::target_fields(opcode).filter(|_| target.is_grf()).ok_or(Part::File)?;
            require(!target.has_modifier(), Part::Modifier)?;
            self.put_place(fields, target)?;
            if !Self::SIMPLE_BRANCHES {
                self.put_register_type(fields, if opcode == Opcode::Ret { Type::D } else { target.ty() })?;
                self.put_region(
                    fields,
                    if matches!(opcode, Opcode::Ret | Opcode::Brc) { PAIR } else { Region::SCALAR },
                )?;
            }
        }
        require(!instruction.dst.is_indirect(), Part::File)?;
        if Self::SIMPLE_BRANCHES {
            let layout = Self::LAYOUT;
            self.put_place(&layout.dst, &instruction.dst)?;
            self.put(layout.src[0].is_immediate, target.is_null());
            self.put(layout.src[1].is_immediate, target.is_null() && Self::has_uip(opcode));
        } else if instruction.options.has(Options::ALIGN16) {
            self.put_implied_align16_operands(opcode)?;
        } else {
            self.put_implied_operands(instruction)?;
        }
        Ok(self)
    }

    fn put_offsets(&mut self, instruction: &Instruction) -> Encoding {
        let Offset { field, unit, bias } = Self::offset_format(instruction.opcode, instruction.encoded_bytes() as i32);
        let (jip, uip) = (instruction.jip().checked_sub(bias).ok_or(Part::Jump)?, instruction.uip());
        require(jip % unit == 0 && uip % unit == 0, Part::Jump)?;
        self.try_put_signed(field, jip / unit, Part::Jump)?;
        if instruction.opcode == Opcode::Jmpi && field.width() < 32 {
            // The offset is a dword immediate, of which only the range is 16 bits.
            self.put(IMMEDIATE, (jip / unit) as u32);
        }
        self.try_put_signed(Self::LAYOUT.uip, uip / unit, Part::Jump)
    }

    /// Writes the operands that the text leaves out, as Intel's assembler does.
    fn put_implied_operands(&mut self, instruction: &Instruction) -> Encoding {
        let [src0, src1] = &Self::LAYOUT.src;
        let offset_type = if Self::GENERATION < Generation::Gen8 { Type::W } else { Type::D };
        let (dst, immediate, ty) = match instruction.opcode {
            Opcode::Jmpi => {
                self.put_any_src(0, &IP.scalar(), false)?;
                (IP, src1, Type::D)
            }
            opcode @ (Opcode::Call | Opcode::Calla) => {
                let region = match (opcode, Self::GENERATION) {
                    (Opcode::Call, Generation::Gen11) => Region::new(2, 4, 1),
                    (Opcode::Call, Generation::Gen8) | (Opcode::Calla, Generation::Gen11) => Region::SCALAR,
                    _ => PAIR,
                };
                self.put_region(src0, region)?;
                (instruction.dst.with_type(Type::D), src1, Type::D)
            }
            Opcode::Brd | Opcode::Brc => (IP.with_type(Type::D), src0, offset_type),
            Opcode::Endif | Opcode::While | Opcode::Join => (Operand::null(Type::UD), src1, Type::D),
            _ => (Operand::null(Type::UD), src0, offset_type),
        };
        self.put_any_dst(&dst, false)?;
        if instruction.src[0].is_null() { self.put_immediate_type(immediate, ty) } else { Ok(()) }
    }

    /// Writes the implied operands of structured branches in Gen7's Align16 code, as Mesa does.
    fn put_implied_align16_operands(&mut self, opcode: Opcode) -> Encoding {
        require(Self::GENERATION < Generation::Gen8 && Self::target_fields(opcode).is_none(), Part::AccessMode)?;
        let register = if opcode == Opcode::Cont { IP } else { Operand::null(Type::D) };
        let vertical = if opcode == Opcode::If { 0 } else { 4 };
        let is_word = matches!(opcode, Opcode::If | Opcode::Else | Opcode::Endif | Opcode::While);
        self.put_any_dst(&register, true)?;
        self.put_any_src(0, &register.with_region(Region::new(vertical, 4, 1)), true)?;
        self.put_immediate_type(&Self::LAYOUT.src[1], if is_word { Type::W } else { Type::D })
    }

    pub(super) fn branch(self, opcode: Opcode, size: i32) -> Decoding<Instruction> {
        let layout = Self::LAYOUT;
        let mut instruction = self.header(opcode, layout.header.flag, false)?;
        let has_align16 = Self::GENERATION < Generation::Gen8 && Self::target_fields(opcode).is_none();
        require(has_align16 || !instruction.options.has(Options::ALIGN16), Part::AccessMode)?;
        if opcode == Opcode::Jmpi {
            instruction.state.width = 1;
        }
        let register = |fields: &OperandFields| -> Decoding<Operand> {
            require(!self.is_set(fields.indirect), Part::File)?;
            let is_return_address = opcode == Opcode::Ret || !fields.vertical.exists();
            let ty = if Self::SIMPLE_BRANCHES || is_return_address { Type::D } else { self.register_type(fields)? };
            Ok(Operand::new(self.place(fields, false)?, ty))
        };
        if matches!(opcode, Opcode::Call | Opcode::Calla) {
            instruction.dst = register(&layout.dst)?;
        }
        if let Some(fields) =
            Self::target_fields(opcode).filter(|fields| opcode == Opcode::Ret || !self.is_immediate(fields))
        {
            instruction.src[0] = register(fields)?.scalar();
            require(instruction.src[0].is_grf(), Part::File)?;
            return Ok(instruction);
        }
        let Offset { field, unit, bias } = Self::offset_format(opcode, size);
        let jip = (field.get_signed(self.0) * unit).checked_add(bias).ok_or(Part::Jump)?;
        let uip = if Self::has_uip(opcode) { layout.uip.get_signed(self.0) * unit } else { 0 };
        Ok(instruction.with_offsets(jip, uip))
    }
}
