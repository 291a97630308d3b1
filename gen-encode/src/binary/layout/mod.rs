//! Where each generation keeps each field. The encoder and the decoder both read these tables.
//!
//! Sources: Mesa's `brw_inst.h` and `brw_reg_type.c`. What goes into unused fields follows Intel's assembler.

mod gen7;
mod xe;

use gen_isa::{Generation, Target, Type};

use self::gen7::{BROADWELL, GEN7, GEN8, GEN9, GEN11, GEN75};
use self::xe::{GEN12, XE_HPG, XE2, XE3};
use super::field::{ABSENT, Codes, Field, Scattered, bit, bits};
use super::swsb::{self, Annotations};

pub(crate) const OPCODE: Field = bits(6, 0);
pub(crate) const COMPACTED: Field = bit(29);
pub(crate) const IMMEDIATE: Field = bits(127, 96);

/// The fields that all formats share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub align16: Field,
    pub no_mask: Field,
    pub no_dd_clear: Field,
    pub no_dd_check: Field,
    /// In units of four lanes, or with two bits of eight.
    pub channel_offset: Field,
    /// 1 for `Atomic`, 2 for `Switch`, 3 for `NoPreempt`.
    pub thread_control: Field,
    pub predicate: Field,
    pub invert: Field,
    pub width: Field,
    /// The condition modifier, the function of `math` or `sync`, or a send's receiver.
    pub function: Field,
    /// Accumulator write, branch control, or a send's own switch.
    pub control: Field,
    pub breakpoint: Field,
    pub saturate: Field,
    pub flag: Field,
    pub swsb: Field,
}

impl Header {
    /// The logarithm of the channel offset's unit.
    #[inline(always)]
    pub(crate) const fn offset_shift(&self) -> u32 {
        5 - self.channel_offset.width()
    }
}

/// An operand of an instruction with up to two sources.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandFields {
    /// 0 for an architecture register, 1 for a general one, and without `is_immediate` 3 for an immediate.
    pub file: Field,
    pub is_immediate: Field,
    pub ty: Field,
    pub indirect: Field,
    pub number: Field,
    pub byte: Field,
    pub address: Field,
    pub address_offset: Field,
    /// Whether `byte` and `address_offset` lack their lowest bit.
    pub counts_words: bool,
    pub negate: Field,
    pub abs: Field,
    pub vertical: Field,
    pub width: Field,
    pub horizontal: Field,
    /// In Align16, the swizzle or write mask. It overlays the low bits of `byte`, and of a source's region.
    pub channels: Field,
}

impl OperandFields {
    /// What `file` holds for an immediate.
    pub(crate) const IMMEDIATE_FILE: u32 = 3;

    #[inline(always)]
    pub(crate) fn is_immediate_in(&self, bits: u128) -> bool {
        if self.is_immediate.exists() {
            self.is_immediate.get(bits) != 0
        } else {
            self.file.get(bits) == Self::IMMEDIATE_FILE
        }
    }
}

/// An operand of a three-source instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TernaryOperand {
    /// Set for a general register where [`Ternary::file_marks_grf`], else for anything but one.
    pub file: Field,
    pub is_immediate: Field,
    pub immediate: Field,
    pub ty: Field,
    pub number: Field,
    /// The byte offset, less the low bits that the field has no room for.
    pub subregister: Field,
    pub negate: Field,
    pub abs: Field,
    pub vertical: Field,
    pub horizontal: Field,
    pub replicate: Field,
    pub channels: Field,
    pub mme: Field,
}

/// The three-source format.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ternary {
    pub flag: Field,
    /// Align1: the fourth bit of every type's code.
    pub is_float: Field,
    pub file_marks_grf: bool,
    pub verticals: [u8; 4],
    pub types: Codes<Type>,
    pub dst: TernaryOperand,
    pub src: [TernaryOperand; 3],
}

/// A format of sends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SendFields {
    pub dst: OperandFields,
    pub src: [OperandFields; 2],
    pub desc: Scattered,
    pub ex_desc: Scattered,
    /// Where absent, the descriptor is the second source of the basic format.
    pub desc_in_register: Field,
    pub ex_desc_in_register: Field,
    pub ex_desc_address: Field,
    /// `ExBSO`: beside an extended descriptor in `a0`, the instruction states the second payload's length.
    pub states_length: Field,
    pub end_of_thread: Field,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// A target with this layout. All that have it share its generation, register size and flags.
    pub target: Target,
    pub header: Header,
    pub annotations: Option<&'static Annotations>,
    pub dst: OperandFields,
    pub src: [OperandFields; 2],
    pub register_types: Codes<Type>,
    pub immediate_types: Codes<Type>,
    /// The low and high halves of a 64-bit immediate.
    pub wide_immediate: [Field; 2],
    pub ternary: Ternary,
    pub send: SendFields,
    pub split_send: SendFields,
    pub jip: Field,
    pub uip: Field,
    /// The first accumulator that is called `mme0`.
    pub first_mme: u8,
}

const NO_OPERAND: OperandFields = OperandFields {
    file: ABSENT,
    is_immediate: ABSENT,
    ty: ABSENT,
    indirect: ABSENT,
    number: ABSENT,
    byte: ABSENT,
    address: ABSENT,
    address_offset: ABSENT,
    counts_words: false,
    negate: ABSENT,
    abs: ABSENT,
    vertical: ABSENT,
    width: ABSENT,
    horizontal: ABSENT,
    channels: ABSENT,
};

const NO_TERNARY_OPERAND: TernaryOperand = TernaryOperand {
    file: ABSENT,
    is_immediate: ABSENT,
    immediate: ABSENT,
    ty: ABSENT,
    number: ABSENT,
    subregister: ABSENT,
    negate: ABSENT,
    abs: ABSENT,
    vertical: ABSENT,
    horizontal: ABSENT,
    replicate: ABSENT,
    channels: ABSENT,
    mme: ABSENT,
};

/// Indexed by [`index_of`].
pub(crate) const LAYOUTS: [Layout; 10] = [GEN7, GEN75, GEN8, GEN9, GEN11, GEN12, XE_HPG, XE2, XE3, BROADWELL];

/// The index of a target's layout: that of its generation, with one exception.
#[inline]
pub(crate) fn index_of(target: Target) -> usize {
    match target.generation() {
        Generation::Gen8 if !target.has_mixed_float() => LAYOUTS.len() - 1,
        generation => generation as usize,
    }
}

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use super::*;

    #[test]
    fn a_layout_has_the_sizes_of_each_target_that_uses_it() {
        let sizes = |it: Target| (it.generation(), it.register_bytes(), it.flag_count(), it.token_count());
        for &target in Target::ALL {
            assert_eq!(sizes(LAYOUTS[index_of(target)].target), sizes(target), "{target}");
        }
    }

    fn header(layout: &Layout, flag: Field) -> Vec<Field> {
        let h = &layout.header;
        let dependencies = [h.no_dd_clear, h.no_dd_check, h.thread_control, h.swsb];
        let lanes = [h.no_mask, h.channel_offset, h.predicate, h.invert, h.width, flag];
        // From Xe2 only branches have the control bit.
        let control = if layout.target.has_accumulator_write_control() { h.control } else { ABSENT };
        [&[OPCODE, COMPACTED, h.align16, h.function, control, h.breakpoint][..], &dependencies, &lanes].concat()
    }

    fn operand(f: &OperandFields, indirect: bool) -> Vec<Field> {
        let file = if indirect && f.file.width() == 1 { ABSENT } else { f.file };
        let place = if indirect { [f.address, f.address_offset] } else { [f.number, f.byte] };
        vec![
            file,
            f.is_immediate,
            f.ty,
            f.indirect,
            place[0],
            place[1],
            f.negate,
            f.abs,
            f.vertical,
            f.width,
            f.horizontal,
        ]
    }

    fn ternary(f: &TernaryOperand) -> Vec<Field> {
        let region = [f.vertical, f.horizontal, f.replicate, f.channels];
        [&[f.file, f.is_immediate, f.ty, f.number, f.subregister, f.negate, f.abs][..], &region].concat()
    }

    fn assert_disjoint(layout: &Layout, format: &str, fields: &[Vec<Field>]) {
        fields.concat().iter().fold(0, |taken, field| {
            assert_eq!(taken & field.mask(), 0, "{:?} {format}: {field:?} overlaps", layout.target.generation());
            taken | field.mask()
        });
    }

    #[test]
    fn no_two_fields_of_a_format_overlap() {
        for layout in &LAYOUTS {
            let (common, saturate) = (header(layout, layout.header.flag), vec![layout.header.saturate]);
            for indirect in [false, true] {
                let operands = [&layout.dst, &layout.src[0], &layout.src[1]].map(|f| operand(f, indirect)).concat();
                assert_disjoint(layout, "basic", &[common.clone(), saturate.clone(), operands]);
            }
            let three = &layout.ternary;
            let operands = [&three.dst, &three.src[0], &three.src[1], &three.src[2]].map(ternary).concat();
            assert_disjoint(layout, "ternary", &[header(layout, three.flag), saturate, vec![three.is_float], operands]);
            let splits = layout.target.generation() >= Generation::Gen9;
            for send in [&layout.send, if splits { &layout.split_send } else { &layout.send }] {
                let operands = [&send.dst, &send.src[0], &send.src[1]].map(|f| [f.file, f.ty, f.indirect, f.number]);
                let descriptors = send.desc.0.iter().chain(send.ex_desc.0).map(|piece| piece.0).collect();
                let switches = vec![send.desc_in_register, send.ex_desc_in_register, send.end_of_thread];
                assert_disjoint(layout, "send", &[common.clone(), operands.concat(), descriptors, switches]);
            }
        }
    }
}
