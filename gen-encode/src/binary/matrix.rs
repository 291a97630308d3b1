//! The format of `dpas`: that of three sources, with the shape in place of regions and modifiers.

use gen_isa::{Instruction, Opcode, Operand, Place, Type};

use super::basic::require_align1;
use super::field::{ABSENT, Field, bits};
use super::layout::TernaryOperand;
use super::ternary::FLOAT;
use super::{Bits, Decoding, Encoding, require};
use crate::{EncodeError, Part};

/// The rows, less one.
const ROWS: Field = bits(45, 43);
const DEPTH: Field = bits(49, 48);
/// The code of 8, the only depth that the hardware has.
const FULL_DEPTH: u32 = 3;
/// By operand: how often a byte is halved.
const PRECISIONS: [Field; 4] = [ABSENT, ABSENT, bits(87, 86), bits(85, 84)];
/// By that code: the unsigned and the signed type.
const SMALL_TYPES: [[Type; 2]; 3] = [[Type::UB, Type::B], [Type::U4, Type::S4], [Type::U2, Type::S2]];

impl<const G: usize> Bits<G> {
    fn matrix_fields() -> [TernaryOperand; 4] {
        let format = &Self::LAYOUT.ternary;
        [format.dst, format.src[0], format.src[1], format.src[2]].map(|it| TernaryOperand {
            negate: ABSENT,
            abs: ABSENT,
            ..it
        })
    }

    pub(super) fn with_matrix(mut self, instruction: &Instruction) -> Encoding<Self> {
        let (format, Instruction { dst, src: [sum, b, a], .. }) = (&Self::LAYOUT.ternary, instruction);
        self.put_control_header(instruction)?;
        self.try_put(ROWS, instruction.control().wrapping_sub(1), Part::Function)?;
        self.put(DEPTH, FULL_DEPTH);
        self.put(format.is_float, dst.ty().is_float());
        for (index, operand) in [dst, sum, b, a].into_iter().enumerate() {
            let ((fields, _), precision) = (Self::ternary_fields(index), PRECISIONS[index]);
            let (ty, halvings) = (operand.ty(), (8 / operand.ty().bits()).checked_ilog2().unwrap_or(0));
            let whole = if halvings == 0 { ty } else { SMALL_TYPES[0][usize::from(ty.is_signed())] };
            let code = format.types.code(whole).filter(|code| (code & FLOAT != 0) == dst.ty().is_float());
            self.put(fields.ty, code.ok_or(EncodeError::Type(ty))? & !FLOAT);
            self.try_put(precision, halvings, Part::Type)?;
            require_align1(operand)?;
            match operand.place(Self::TARGET) {
                Place::Grf { number, byte } => {
                    self.put(fields.file, true);
                    require(!operand.has_modifier(), Part::Modifier)?;
                    self.put_ternary_address(index, u32::from(number) * Self::REGISTER_BYTES + u32::from(byte))?;
                }
                _ => require(operand.is_null() && !operand.has_modifier(), Part::File)?,
            }
        }
        Ok(self)
    }

    pub(super) fn matrix(self, opcode: Opcode) -> Decoding<Instruction> {
        let format = &Self::LAYOUT.ternary;
        require(self.get(DEPTH) == FULL_DEPTH, Part::Function)?;
        let mut operands = [Operand::NONE; 4];
        for ((operand, fields), precision) in operands.iter_mut().zip(Self::matrix_fields()).zip(PRECISIONS) {
            let whole =
                format.types.value(self.get(fields.ty) | (self.get(format.is_float) * FLOAT)).ok_or(Part::Type)?;
            let ty = match SMALL_TYPES.get(self.get(precision) as usize) {
                _ if !self.is_set(precision) => whole,
                Some(types) if whole.bytes() == 1 => types[usize::from(whole.is_signed())],
                _ => return Err(Part::Type.into()),
            };
            *operand = if self.is_set(fields.file) { self.ternary_register(&fields, ty) } else { Operand::null(ty) };
        }
        let mut instruction = self.header(opcode, format.flag, false)?.with_control(self.byte(ROWS) + 1);
        let [dst, sources @ ..] = operands;
        (instruction.dst, instruction.src) = (dst, sources);
        Ok(instruction)
    }
}
