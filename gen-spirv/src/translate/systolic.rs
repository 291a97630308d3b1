//! Intel's instructions for matrix units: products, rectangles in memory, and `bfloat16`.

use alloc::vec::Vec;

use gen_builtins::frontend::Val;
use gen_ir::matrix::{Arrangement, FACTOR_BYTES, Factor, Rectangle};
use gen_ir::{Access, Intrinsic, Space, Type};
use spirv::{MatrixMultiplyAccumulateOperands as Flags, Op};

use super::{Translator, exactly};
use crate::binary::{self, Id, Instruction};
use crate::error::{Result, malformed, unsupported};

/// Each factor's flag for the left matrix; the next bit is that for the right one.
const FACTORS: [(Flags, [Factor; 2]); 4] = [
    (Flags::MATRIX_A_PACKED_INT8_INTEL, [Factor::U8, Factor::I8]),
    (Flags::MATRIX_A_PACKED_INT4_INTEL, [Factor::U4, Factor::I4]),
    (Flags::MATRIX_A_PACKED_FLOAT16_INTEL, [Factor::F16; 2]),
    (Flags::MATRIX_A_PACKED_B_FLOAT16_INTEL, [Factor::Bfloat16; 2]),
];

fn from_bfloat(x: Val<'_>) -> Val<'_> {
    (x.bits().unsigned_to(Type::I32) << 16).cast(Type::F32)
}

fn to_bfloat(x: Val<'_>) -> Val<'_> {
    x.emitter.intrinsic::<1>(Intrinsic::ToBfloat, &[x])[0]
}

impl<'e> Translator<'_, 'e> {
    pub(super) fn systolic(&mut self, instruction: Instruction<'_>) -> Result<()> {
        match instruction.op {
            op @ (Op::ConvertFToBF16INTEL | Op::ConvertBF16ToFINTEL | Op::SubgroupMatrixMultiplyAccumulateINTEL) => {
                let ([ty, id], operands) = instruction.split()?;
                self.with_result(op, [ty, id], operands, operands.get(4).copied().unwrap_or(0))
            }
            op => self.rectangle(op, instruction.operands),
        }
    }

    /// A call of a function that [stands for](crate::module::Module::instruction_of) one of those instructions.
    pub(super) fn systolic_call(&mut self, op: Op, result: [Id; 2], operands: &[Id]) -> Result<()> {
        match (op, operands) {
            (Op::SubgroupMatrixMultiplyAccumulateINTEL, &[.., flags]) => {
                self.with_result(op, result, operands, self.module.integer_constant(flags)? as u32)
            }
            (Op::ConvertFToBF16INTEL | Op::ConvertBF16ToFINTEL, _) => self.with_result(op, result, operands, 0),
            _ => self.rectangle(op, operands),
        }
    }

    fn with_result(&mut self, op: Op, [ty, id]: [Id; 2], operands: &[Id], flags: u32) -> Result<()> {
        let span = match op {
            Op::ConvertFToBF16INTEL => self.map(ty, operands, |[x]| to_bfloat(x))?,
            Op::ConvertBF16ToFINTEL => self.map(ty, operands, |[x]| from_bfloat(x))?,
            _ => {
                let sums =
                    self.sums(self.component(ty)?, binary::split(operands)?.0, Flags::from_bits_retain(flags))?;
                self.push(sums)
            }
        };
        self.define(id, ty, span)
    }

    /// Sums of 16 bits are kept as floats meanwhile.
    fn sums(&mut self, result: Type, [inner, a, b, c]: [Id; 4], flags: Flags) -> Result<Vec<Val<'e>>> {
        let factor = |side: u32| {
            let is_signed = flags.bits() & Flags::MATRIX_A_SIGNED_COMPONENTS_INTEL.bits() << side != 0;
            FACTORS
                .iter()
                .find(|(flag, _)| flags.bits() & flag.bits() << side != 0)
                .map(|it| it.1[usize::from(is_signed)])
        };
        let (inner, spans) = (self.module.integer_constant(inner)?, [self.span(a)?, self.span(b)?, self.span(c)?]);
        let [a, b, c] = spans.map(|span| &self.scalars[span.range()]);
        let factors = factor(0).zip(factor(1)).and_then(|(left, right)| Factor::pair(left as u32, right as u32));
        let has_shape = b.len() == 8 && b[0].ty().bytes() == 4 && a.len() == c.len() && (1..=8).contains(&c.len());
        let Some([left, right]) = factors.filter(|it| has_shape && inner == (8 * FACTOR_BYTES / it[0].bits()).into())
        else {
            return Err(unsupported!("a product of such matrices"));
        };
        let mut args = Vec::from([left, right].map(|factor| self.word(factor as u32)));
        args.extend(b.iter().map(|dword| dword.bits()));
        for (&part, &sum) in a.iter().zip(c) {
            let sum = if flags.contains(Flags::MATRIX_CB_FLOAT16_INTEL) { from_bfloat(sum) } else { sum };
            args.extend([
                part.bits().unsigned_to(Type::I32),
                if left.is_float() { sum.to(Type::F32).bits() } else { sum },
            ]);
        }
        let sums = self.e.intrinsic::<8>(Intrinsic::MatrixMad, &args).into_iter().take(c.len());
        let typed = |sum: Val<'e>| match flags.contains(Flags::MATRIX_RESULT_B_FLOAT16_INTEL) {
            true => to_bfloat(sum.cast(Type::F32)),
            false if left.is_float() => sum.cast(Type::F32).to(result),
            false => sum,
        };
        let sums = sums.map(typed).collect();
        self.body.traits.uses_subgroups = true;
        self.stay_in_loops().map(|()| sums)
    }

    fn rectangle(&mut self, op: Op, operands: &[Id]) -> Result<()> {
        let (sizes, rest) = binary::split::<4>(operands)?;
        let (which, arrangement) = match op {
            Op::Subgroup2DBlockLoadTransposeINTEL => (Intrinsic::RectangleRead, Arrangement::Columns),
            Op::Subgroup2DBlockLoadTransformINTEL => (Intrinsic::RectangleRead, Arrangement::Packed),
            Op::Subgroup2DBlockPrefetchINTEL => (Intrinsic::RectanglePrefetch, Arrangement::Rows),
            Op::Subgroup2DBlockStoreINTEL => (Intrinsic::RectangleWrite, Arrangement::Rows),
            _ => (Intrinsic::RectangleRead, Arrangement::Rows),
        };
        let (own, place) = match (which, rest) {
            (Intrinsic::RectangleRead, [place @ .., own]) | (Intrinsic::RectangleWrite, [own, place @ ..]) => {
                (Some(*own), place)
            }
            _ => (None, rest),
        };
        let mut described = [arrangement as u32; 5];
        for (size, id) in described.iter_mut().zip(sizes) {
            *size = self.module.integer_constant(id)? as u32;
        }
        let shape = Rectangle::new(described).filter(|shape| shape.is_writable() || which != Intrinsic::RectangleWrite);
        let Some(shape) = shape else {
            let [bytes, columns, rows, count, _] = described;
            return Err(unsupported!("{count} blocks of {rows} rows of {columns} elements of {bytes} bytes"));
        };
        let [base, width, height, pitch, origin] = exactly(place)?;
        let (base, [x, y, _]) = (self.pointer(base)?, self.coordinates(origin, 2, Type::I32)?);
        if base.space != Space::Global {
            return Err(malformed!("a matrix must lie in global memory"));
        }
        let sizes =
            [self.scalar(width)?, self.scalar(height)?, self.scalar(pitch)?].map(|it| it.unsigned_to(Type::I32));
        let mut args: Vec<_> =
            [base.address].into_iter().chain(sizes).chain([x, y]).chain(described.map(|it| self.word(it))).collect();
        let own = own.map(|own| self.pointer(own)).transpose()?;
        let values = own.into_iter().flat_map(|own| {
            (0..).zip(shape.shares()).map(move |(n, share)| {
                let (ty, access) =
                    (Type::int(8 * share.bytes).unwrap_or(Type::I32), Access::new(own.space, share.bytes));
                (own.address.offset(n * u64::from(share.bytes)), ty, access)
            })
        });
        if which == Intrinsic::RectangleRead {
            let read = self.e.intrinsic::<128>(which, &args);
            values.zip(read).for_each(|((address, ty, access), value)| address.store(value.unsigned_to(ty), access));
        } else {
            args.extend(values.map(|(address, ty, access)| address.load(ty, access).unsigned_to(Type::I32)));
            self.e.intrinsic::<0>(which, &args);
        }
        self.body.traits.uses_subgroups = true;
        self.stay_in_loops()
    }
}
