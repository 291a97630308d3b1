//! A shortcut for most instructions: one or two sources in the general registers, the last of which may be a 32-bit
//! immediate, and no rare option. It gives the same bits as the general code from the same tables, but collects its
//! checks instead of branching on each, and leaves every error to that code.

use gen_isa::{Format, Instruction, Opcode, Operand, Options, Swsb, Type};

use super::Bits;
use super::basic::{GRF, IMM, stride_code};
use super::field::Field;
use super::header::{CONDITIONS, WIDTHS, swsb_code};
use super::layout::{IMMEDIATE, OPCODE, OperandFields};

/// Bits so far, and whatever has not fitted.
struct Draft {
    bits: u128,
    excess: u32,
}

impl Draft {
    #[inline(always)]
    fn put(&mut self, field: Field, value: impl Into<u32>) {
        let value = value.into();
        self.bits |= field.place(value);
        self.excess |= value & !field.get(u128::MAX);
    }

    /// Writes a value that is known to fit.
    #[inline(always)]
    fn set(&mut self, field: Field, value: impl Into<u32>) {
        self.bits |= field.place(value.into());
    }

    #[inline(always)]
    fn put_register(&mut self, fields: &OperandFields, address: u32) {
        self.set(fields.file, GRF);
        self.put(fields.byte.then(fields.number), address);
    }
}

/// By opcode: its number, and above that how many sources it has; 0 where the shortcut does not serve.
const fn shortcuts(generation: gen_isa::Generation) -> [u16; 128] {
    let (mut table, mut at) = ([0; 128], 0);
    while at < Opcode::ALL.len() {
        let opcode = Opcode::ALL[at];
        table[at] = match (opcode.number(generation), opcode.format()) {
            _ if matches!(opcode, Opcode::Math | Opcode::Dim | Opcode::Movi) => 0,
            (Some(number), Format::Unary) => 1 << 8 | number as u16,
            (Some(number), Format::Binary) => 2 << 8 | number as u16,
            _ => 0,
        };
        at += 1;
    }
    table
}

impl<const G: usize> Bits<G> {
    const SHORTCUTS: &'static [u16; 128] = &shortcuts(Self::GENERATION);

    #[inline(always)]
    pub(super) fn ordinary(instruction: &Instruction) -> Option<u128> {
        let (layout, dst) = (Self::LAYOUT, &instruction.dst);
        let [number, sources] = Self::SHORTCUTS[instruction.opcode as usize].to_le_bytes();
        let has_options = instruction.options.with(Options::COMPACTED | Options::NO_COMPACT, false) != Options::NONE;
        if sources == 0 || has_options || !dst.is_align1() || dst.has_modifier() || dst.region().width() != 1 {
            return None;
        }
        let mut draft = Draft { bits: OPCODE.place(number.into()), excess: 0 };
        Self::draft_header(&mut draft, instruction)?;
        match dst.grf_address(Self::TARGET) {
            Some(address) => draft.put_register(&layout.dst, address),
            None if dst.is_null() && dst.byte_in_register(Self::TARGET) == 0 => {}
            None => return None,
        }
        draft.put(layout.dst.ty, layout.register_types.code_or_excess(dst.ty()));
        draft.put(layout.dst.horizontal, stride_code(dst.region().vertical().filter(|&stride| stride != 0)?));
        Self::draft_source(&mut draft, &layout.src[0], &instruction.src[0], sources == 1)?;
        if sources == 2 {
            Self::draft_source(&mut draft, &layout.src[1], &instruction.src[1], true)?;
        }
        (draft.excess == 0).then_some(draft.bits)
    }

    #[inline(always)]
    fn draft_header(draft: &mut Draft, instruction: &Instruction) -> Option<()> {
        let (header, state) = (&Self::LAYOUT.header, &instruction.state);
        draft.put(header.width, WIDTHS[usize::from(state.width)]);
        draft.put(header.channel_offset, state.offset.rotate_right(2));
        draft.put(header.flag, state.flag.index());
        draft.set(header.no_mask, state.no_mask);
        draft.set(header.saturate, state.saturate);
        draft.set(header.control, state.acc_write);
        if state.is_predicated() {
            draft.set(
                header.predicate,
                Some(state.predicate as u32).filter(|&code| code <= gen_isa::Predicate::All32H as u32)?,
            );
            draft.set(header.invert, state.invert);
        }
        if let Some(condition) = instruction.cond_mod {
            draft.put(header.function, CONDITIONS.code_or_excess(condition));
        }
        if instruction.swsb != Swsb::NONE {
            draft.put(header.swsb, swsb_code(instruction).filter(|_| header.swsb.exists())?);
        }
        Some(())
    }

    #[inline(always)]
    fn draft_source(draft: &mut Draft, fields: &OperandFields, source: &Operand, is_last: bool) -> Option<()> {
        let (layout, region, ty) = (Self::LAYOUT, source.region(), source.ty());
        let Some(address) = source.grf_address(Self::TARGET) else {
            let bits = source.imm_bits().filter(|_| is_last && !source.has_modifier())? as u32;
            draft.set(
                IMMEDIATE,
                match ty {
                    Type::UD | Type::D | Type::F => bits,
                    Type::UW | Type::W => bits * 0x1_0001,
                    _ => return None,
                },
            );
            if fields.is_immediate.exists() {
                draft.set(fields.is_immediate, true)
            } else {
                draft.set(fields.file, IMM)
            }
            draft.set(fields.ty, layout.immediate_types.code_or_excess(ty));
            return Some(());
        };
        draft.put_register(fields, address);
        draft.put(fields.ty, layout.register_types.code_or_excess(ty));
        draft.set(fields.abs.then(fields.negate), u32::from(source.is_abs()) | u32::from(source.is_negated()) << 1);
        draft.put(fields.vertical, stride_code(region.vertical().unwrap_or(u8::MAX)));
        draft.put(fields.width, ROW_WIDTHS[usize::from(region.width())]);
        draft.put(fields.horizontal, stride_code(region.horizontal()));
        source.is_align1().then_some(())
    }
}

/// The codes of a row's width, which stops short of an instruction's.
const ROW_WIDTHS: [u8; 256] = {
    let mut codes = WIDTHS;
    codes[32] = u8::MAX;
    codes
};

#[cfg(all(test, feature = "proptest"))]
mod tests {
    use proptest::prelude::*;

    use super::Bits;
    use crate::binary::for_generation;
    use crate::strategy::{legal_instruction, target, with_target};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// The instruction is made for another target, so that it is often one that has no encoding.
        #[test]
        fn the_shortcut_agrees_with_the_general_code(target in target(), (_, instruction) in with_target(legal_instruction)) {
            let (quick, general) = for_generation!(target, G => (Bits::<G>::ordinary(&instruction), Bits::<G>::encode(&instruction)));
            prop_assert!(quick.is_none() || quick == general.ok());
        }
    }
}
