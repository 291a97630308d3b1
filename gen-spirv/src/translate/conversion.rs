//! Conversions and casts.

use gen_ir::{Op as Ir, Type};
use spirv::{Decoration, FPRoundingMode, Op};

use super::Translator;
use super::values::{Bound, Origin};
use crate::binary::Instruction;
use crate::builtins::convert::{self, Rounding, Sign};
use crate::emit::Val;
use crate::error::{Result, malformed};

/// The mode that an `FPRoundingMode` operand names.
pub(super) fn rounding(word: u32) -> Result<Rounding> {
    match FPRoundingMode::from_u32(word) {
        Some(FPRoundingMode::RTE) => Ok(Rounding::NearestEven),
        Some(FPRoundingMode::RTZ) => Ok(Rounding::TowardZero),
        Some(FPRoundingMode::RTP) => Ok(Rounding::Up),
        Some(FPRoundingMode::RTN) => Ok(Rounding::Down),
        None => Err(malformed!("{word} is no rounding mode")),
    }
}

impl<'e> Translator<'_, 'e> {
    pub(super) fn conversion(&mut self, instruction: Instruction<'_>) -> Result<()> {
        use Sign::{Signed, Unsigned};
        let ([ty, id], operands) = instruction.split()?;
        let to = self.component(ty)?;
        let (mut mode, mut saturates) = (None, false);
        for decoration in self.module.decorations.all(id) {
            match decoration.kind {
                Decoration::FPRoundingMode => mode = Some(rounding(decoration.value)?),
                Decoration::SaturatedConversion => saturates = true,
                _ => {}
            }
        }
        let (to_float, to_int) = (mode.unwrap_or(Rounding::NearestEven), mode.unwrap_or(Rounding::TowardZero));
        let span = self.map(ty, operands, |[x]| match instruction.op {
            Op::UConvert if saturates => convert::saturate(x, Unsigned, to, Unsigned),
            Op::SConvert if saturates => convert::saturate(x, Signed, to, Signed),
            Op::SatConvertSToU => convert::saturate(x, Signed, to, Unsigned),
            Op::SatConvertUToS => convert::saturate(x, Unsigned, to, Signed),
            Op::UConvert => x.unsigned_to(to),
            Op::SConvert => x.to(to),
            Op::FConvert => convert::float_to_float(x, to, to_float),
            Op::ConvertFToS => convert::round(x, to_int).convert(Ir::FToS, to),
            Op::ConvertFToU => convert::round(x, to_int).convert(Ir::FToU, to),
            Op::ConvertSToF => convert::int_to_float(x, Signed, to, to_float),
            Op::ConvertUToF => convert::int_to_float(x, Unsigned, to, to_float),
            Op::ConvertPtrToU => x.bits().unsigned_to(to),
            Op::ConvertUToPtr => x.unsigned_to(Type::I64).cast(to),
            _ => convert::quantize_to_half(x),
        })?;
        self.define(id, ty, span)
    }

    pub(super) fn bitcast(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let [ty, id, operand] = instruction.take()?;
        let (operand, to) = (self.value(operand)?, self.component(ty)?);
        let (from, count) = (self.component(operand.ty)?, self.module.ty(ty)?.scalars as usize);
        if from.bytes() == 0 || to.bytes() as usize * count != from.bytes() as usize * operand.span.len() {
            return Err(malformed!("a bit cast changes the size"));
        }
        if from == to {
            let keeps_class = |ty| self.module.pointer_type(ty).ok().map(|(class, _)| class);
            let is_same = to == Type::Ptr && keeps_class(ty) == keeps_class(operand.ty);
            let origin = if is_same { operand.origin } else { Origin::default() };
            return self.bind(id, Bound { ty, span: operand.span, origin });
        }
        let span = self.generate(count, |scalars, lane| reinterpret(&scalars[operand.span.range()], to, lane));
        self.define(id, ty, span)
    }
}

/// Element `lane` of the bits of `parts`, seen as an array of `to`. The first scalar has the lowest bits.
pub(super) fn reinterpret<'e>(parts: &[Val<'e>], to: Type, lane: usize) -> Val<'e> {
    let (from_bits, to_bits) = (parts[0].ty().bits() as usize, to.bits() as usize);
    if from_bits >= to_bits {
        return convert::bit_field(parts[lane * to_bits / from_bits], (lane * to_bits % from_bits) as u32, to);
    }
    let count = to_bits / from_bits;
    convert::join(&parts[lane * count..][..count], to)
}
