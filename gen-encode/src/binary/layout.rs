//! Where each generation keeps each field. The encoder and the decoder both read these tables.
//!
//! Sources: Mesa's `brw_inst.h` and `brw_reg_type.c`. What goes into unused fields follows Intel's assembler.

use gen_isa::Type::{self, *};
use gen_isa::{Generation, Target};

use super::field::{ABSENT, Codes, Field, Scattered, bit, bits};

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
    /// In units of four lanes.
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
    pub negate: Field,
    pub abs: Field,
    pub vertical: Field,
    pub width: Field,
    pub horizontal: Field,
    /// In Align16, the swizzle or write mask. It overlays the low bits of `byte`, and of a source's region.
    pub channels: Field,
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
    pub end_of_thread: Field,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// A target with this layout. All that have it share its generation, register size, flags and tokens.
    pub target: Target,
    pub header: Header,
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

/// A Gen7 source whose register fields start at bit `at`.
const fn gen7_source(at: u8, file: Field, ty: Field) -> OperandFields {
    OperandFields {
        file,
        is_immediate: ABSENT,
        ty,
        indirect: bit(at + 15),
        number: bits(at + 12, at + 5),
        byte: bits(at + 4, at),
        address: bits(at + 12, at + 10),
        address_offset: bits(at + 9, at),
        negate: bit(at + 14),
        abs: bit(at + 13),
        vertical: bits(at + 24, at + 21),
        width: bits(at + 20, at + 18),
        horizontal: bits(at + 17, at + 16),
        channels: bits(at + 3, at).then(bits(at + 19, at + 16)),
    }
}

/// Gen8 has twice the address registers, which pushes the offset's sign elsewhere.
const fn gen8_source(at: u8, file: Field, ty: Field, sign: u8) -> OperandFields {
    let (address, address_offset) = (bits(at + 12, at + 9), bits(at + 8, at).then(bit(sign)));
    OperandFields { address, address_offset, ..gen7_source(at, file, ty) }
}

/// An Align16 source of three, whose register fields start at bit `at` and whose modifiers at `abs`.
const fn align16_source(at: u8, abs: u8, ty: Field, half_words: bool) -> TernaryOperand {
    let dwords = bits(at + 11, at + 9);
    TernaryOperand {
        ty,
        number: bits(at + 19, at + 12),
        subregister: if half_words { bit(at + 20).then(dwords) } else { dwords },
        negate: bit(abs + 1),
        abs: bit(abs),
        replicate: bit(at),
        channels: bits(at + 8, at + 1),
        ..NO_TERNARY_OPERAND
    }
}

/// `send` up to Gen11: the basic format, with whole registers and no source region.
const fn plain_send(dst: OperandFields, src0: OperandFields, ex_desc: Scattered) -> SendFields {
    SendFields {
        dst,
        src: [src0, NO_OPERAND],
        desc: Scattered(const { &[(bits(126, 96), 0)] }),
        ex_desc,
        desc_in_register: ABSENT,
        ex_desc_in_register: ABSENT,
        ex_desc_address: ABSENT,
        end_of_thread: bit(127),
    }
}

const GEN7_DST: OperandFields = OperandFields {
    file: bits(33, 32),
    ty: bits(36, 34),
    indirect: bit(63),
    number: bits(60, 53),
    byte: bits(52, 48),
    address: bits(60, 58),
    address_offset: bits(57, 48),
    horizontal: bits(62, 61),
    channels: bits(51, 48),
    ..NO_OPERAND
};
const GEN7_SRC: [OperandFields; 2] =
    [gen7_source(64, bits(38, 37), bits(41, 39)), gen7_source(96, bits(43, 42), bits(46, 44))];
const ALIGN16_DST: TernaryOperand =
    TernaryOperand { number: bits(63, 56), subregister: bits(55, 53), channels: bits(52, 49), ..NO_TERNARY_OPERAND };

const GEN7: Layout = Layout {
    target: Target::IVB,
    header: Header {
        align16: bit(8),
        no_mask: bit(9),
        no_dd_clear: bit(10),
        no_dd_check: bit(11),
        channel_offset: bit(47).then(bits(13, 12)),
        thread_control: bits(15, 14),
        predicate: bits(19, 16),
        invert: bit(20),
        width: bits(23, 21),
        function: bits(27, 24),
        control: bit(28),
        breakpoint: bit(30),
        saturate: bit(31),
        flag: bits(90, 89),
        swsb: ABSENT,
    },
    dst: GEN7_DST,
    src: GEN7_SRC,
    register_types: Codes::<Type>::new(&[(UD, 0), (D, 1), (UW, 2), (W, 3), (UB, 4), (B, 5), (DF, 6), (F, 7)]),
    immediate_types: Codes::<Type>::new(&[(UD, 0), (D, 1), (UW, 2), (W, 3), (UV, 4), (VF, 5), (V, 6), (F, 7)]),
    wide_immediate: [bits(95, 64), bits(127, 96)],
    ternary: Ternary {
        flag: bits(34, 33),
        is_float: ABSENT,
        file_marks_grf: false,
        verticals: [0; 4],
        types: Codes::<Type>::new(&[(F, 0), (D, 1), (UD, 2), (DF, 3)]),
        dst: TernaryOperand { ty: bits(45, 44), ..ALIGN16_DST },
        src: [
            align16_source(64, 36, bits(43, 42), false),
            align16_source(85, 38, ABSENT, false),
            align16_source(106, 40, ABSENT, false),
        ],
    },
    send: plain_send(GEN7_DST, GEN7_SRC[0], Scattered(&[])),
    split_send: plain_send(GEN7_DST, GEN7_SRC[0], Scattered(&[])),
    jip: bits(111, 96),
    uip: bits(127, 112),
    first_mme: 2,
};

const GEN75: Layout = Layout { target: Target::HSW, ..GEN7 };

const GEN8_DST: OperandFields = OperandFields {
    file: bits(36, 35),
    ty: bits(40, 37),
    address: bits(60, 57),
    address_offset: bits(56, 48).then(bit(47)),
    ..GEN7_DST
};
const GEN8_SRC: [OperandFields; 2] =
    [gen8_source(64, bits(42, 41), bits(46, 43), 95), gen8_source(96, bits(90, 89), bits(94, 91), 121)];

const GEN8: Layout = Layout {
    target: Target::CHV,
    header: Header {
        no_mask: bit(34),
        no_dd_clear: bit(9),
        no_dd_check: bit(10),
        channel_offset: bits(13, 11),
        flag: bits(33, 32),
        ..GEN7.header
    },
    dst: GEN8_DST,
    src: GEN8_SRC,
    register_types: Codes::<Type>::new(&[
        (UD, 0),
        (D, 1),
        (UW, 2),
        (W, 3),
        (UB, 4),
        (B, 5),
        (DF, 6),
        (F, 7),
        (UQ, 8),
        (Q, 9),
        (HF, 10),
    ]),
    immediate_types: Codes::<Type>::new(&[
        (UD, 0),
        (D, 1),
        (UW, 2),
        (W, 3),
        (UV, 4),
        (VF, 5),
        (V, 6),
        (F, 7),
        (UQ, 8),
        (Q, 9),
        (DF, 10),
        (HF, 11),
    ]),
    ternary: Ternary {
        flag: bits(33, 32),
        types: Codes::<Type>::new(&[(F, 0), (D, 1), (UD, 2), (DF, 3), (HF, 4)]),
        dst: TernaryOperand { ty: bits(48, 46), ..ALIGN16_DST },
        // The second and third source have one bit of type, which makes a float a half.
        src: [
            align16_source(64, 37, bits(45, 43), true),
            align16_source(85, 39, bit(36), true),
            align16_source(106, 41, bit(35), true),
        ],
        ..GEN7.ternary
    },
    send: plain_send(GEN8_DST, GEN8_SRC[0], Scattered(&[])),
    jip: bits(127, 96),
    uip: bits(95, 64),
    ..GEN7
};

const GEN9: Layout = Layout {
    target: Target::SKL,
    send: plain_send(
        GEN8_DST,
        GEN8_SRC[0],
        Scattered(&[(bits(67, 64), 16), (bits(83, 80), 20), (bits(88, 85), 24), (bits(94, 91), 28)]),
    ),
    split_send: SendFields {
        dst: OperandFields {
            file: bit(35),
            horizontal: ABSENT,
            address_offset: bits(56, 48).then(bit(62)),
            ..GEN8_DST
        },
        src: [
            OperandFields { file: ABSENT, ty: ABSENT, address_offset: bits(72, 64).then(bit(78)), ..GEN8_SRC[0] },
            OperandFields { file: bit(36), number: bits(51, 44), ..NO_OPERAND },
        ],
        ex_desc: Scattered(&[(bits(67, 64), 6), (bits(95, 80), 16)]),
        desc_in_register: bit(77),
        ex_desc_in_register: bit(61),
        ex_desc_address: bits(82, 80),
        ..GEN8.send
    },
    ..GEN8
};

const GEN11: Layout = Layout {
    target: Target::ICL,
    register_types: Codes::<Type>::new(&[
        (UD, 0),
        (D, 1),
        (UW, 2),
        (W, 3),
        (UB, 4),
        (B, 5),
        (UQ, 6),
        (Q, 7),
        (HF, 8),
        (F, 9),
        (DF, 10),
        (NF, 11),
    ]),
    immediate_types: Codes::<Type>::new(&[
        (UD, 0),
        (D, 1),
        (UW, 2),
        (W, 3),
        (UV, 4),
        (V, 5),
        (UQ, 6),
        (Q, 7),
        (HF, 8),
        (F, 9),
        (DF, 10),
        (VF, 11),
    ]),
    ternary: Ternary {
        flag: bits(33, 32),
        is_float: bit(35),
        file_marks_grf: false,
        verticals: [0, 2, 4, 8],
        types: Codes::<Type>::new(&[
            (UD, 0),
            (D, 1),
            (UW, 2),
            (W, 3),
            (UB, 4),
            (B, 5),
            (HF, 8),
            (F, 9),
            (DF, 10),
            (NF, 11),
        ]),
        dst: TernaryOperand {
            file: bit(36),
            ty: bits(48, 46),
            number: bits(63, 56),
            subregister: bits(55, 54),
            horizontal: bit(49),
            mme: bits(55, 52),
            ..NO_TERNARY_OPERAND
        },
        src: [
            TernaryOperand {
                file: bit(43),
                immediate: bits(82, 67),
                ty: bits(66, 64),
                number: bits(83, 76),
                subregister: bits(75, 71),
                negate: bit(38),
                abs: bit(37),
                vertical: bits(68, 67),
                horizontal: bits(70, 69),
                mme: bits(75, 72),
                ..NO_TERNARY_OPERAND
            },
            TernaryOperand {
                file: bit(44),
                ty: bits(87, 85),
                number: bits(104, 97),
                subregister: bits(96, 92),
                negate: bit(40),
                abs: bit(39),
                vertical: bits(89, 88),
                horizontal: bits(91, 90),
                mme: bits(96, 93),
                ..NO_TERNARY_OPERAND
            },
            TernaryOperand {
                file: bit(45),
                immediate: bits(124, 109),
                ty: bits(108, 106),
                number: bits(125, 118),
                subregister: bits(117, 113),
                negate: bit(42),
                abs: bit(41),
                horizontal: bits(112, 111),
                mme: bits(117, 114),
                ..NO_TERNARY_OPERAND
            },
        ],
    },
    ..GEN9
};

/// A Gen12 source whose register fields start at bit `at`.
const fn gen12_source(at: u8, is_immediate: u8, ty: Field, abs: u8) -> OperandFields {
    OperandFields {
        file: bit(at + 2),
        is_immediate: bit(is_immediate),
        ty,
        indirect: bit(at + 16),
        number: bits(at + 15, at + 8),
        byte: bits(at + 7, at + 3),
        address: bits(at + 15, at + 12),
        address_offset: bits(at + 11, at + 2),
        negate: bit(abs + 1),
        abs: bit(abs),
        vertical: bits(at + 23, at + 20),
        width: bits(at + 19, at + 17),
        horizontal: bits(at + 1, at),
        channels: ABSENT,
    }
}

/// A Gen12 source of three, whose register fields start at bit `at`.
const fn gen12_ternary_source(at: u8, ty: Field, abs: u8) -> TernaryOperand {
    TernaryOperand {
        file: bit(at + 2),
        ty,
        number: bits(at + 15, at + 8),
        subregister: bits(at + 7, at + 3),
        negate: bit(abs + 1),
        abs: bit(abs),
        horizontal: bits(at + 1, at),
        ..NO_TERNARY_OPERAND
    }
}

const GEN12_TYPES: Codes<Type> = Codes::<Type>::new(&[
    (UB, 0),
    (UW, 1),
    (UD, 2),
    (UQ, 3),
    (B, 4),
    (W, 5),
    (D, 6),
    (Q, 7),
    (HF, 9),
    (F, 10),
    (DF, 11),
]);
const GEN12_SEND: SendFields = SendFields {
    dst: OperandFields { file: bit(50), number: bits(63, 56), ..NO_OPERAND },
    src: [
        OperandFields { file: bit(66), number: bits(79, 72), ..NO_OPERAND },
        OperandFields { file: bit(98), number: bits(111, 104), ..NO_OPERAND },
    ],
    desc: Scattered(&[
        (bits(91, 81), 0),
        (bits(121, 113), 11),
        (bits(55, 51), 20),
        (bits(71, 67), 25),
        (bits(123, 122), 30),
    ]),
    ex_desc: Scattered(&[
        (bits(103, 99), 6),
        (bits(47, 35), 11),
        (bits(65, 64), 24),
        (bits(97, 96), 26),
        (bits(127, 124), 28),
    ]),
    desc_in_register: bit(48),
    ex_desc_in_register: bit(49),
    ex_desc_address: bits(42, 40),
    end_of_thread: bit(34),
};

const GEN12: Layout = Layout {
    target: Target::TGL,
    header: Header {
        align16: ABSENT,
        no_mask: bit(31),
        no_dd_clear: ABSENT,
        no_dd_check: ABSENT,
        channel_offset: bits(21, 19),
        thread_control: bit(32),
        predicate: bits(27, 24),
        invert: bit(28),
        width: bits(18, 16),
        function: bits(95, 92),
        control: bit(33),
        breakpoint: bit(30),
        saturate: bit(34),
        flag: bits(23, 22),
        swsb: bits(15, 8),
    },
    dst: OperandFields {
        file: bit(50),
        ty: bits(39, 36),
        indirect: bit(35),
        number: bits(63, 56),
        byte: bits(55, 51),
        address: bits(63, 60),
        address_offset: bits(59, 50),
        horizontal: bits(49, 48),
        ..NO_OPERAND
    },
    src: [gen12_source(64, 46, bits(43, 40), 44), gen12_source(96, 47, bits(91, 88), 120)],
    register_types: GEN12_TYPES,
    immediate_types: Codes::<Type>::new(&[
        (UV, 0),
        (UW, 1),
        (UD, 2),
        (UQ, 3),
        (V, 4),
        (W, 5),
        (D, 6),
        (Q, 7),
        (VF, 8),
        (HF, 9),
        (F, 10),
        (DF, 11),
    ]),
    wide_immediate: [bits(127, 96), bits(95, 64)],
    ternary: Ternary {
        flag: bits(23, 22),
        is_float: bit(39),
        file_marks_grf: true,
        verticals: [0, 1, 4, 8],
        types: Codes::<Type>::new(&[
            (UB, 0),
            (UW, 1),
            (UD, 2),
            (UQ, 3),
            (B, 4),
            (W, 5),
            (D, 6),
            (Q, 7),
            (HF, 9),
            (F, 10),
            (DF, 11),
            (NF, 15),
        ]),
        dst: TernaryOperand {
            file: bit(50),
            ty: bits(38, 36),
            number: bits(63, 56),
            subregister: bits(55, 54),
            horizontal: bit(48),
            ..NO_TERNARY_OPERAND
        },
        src: [
            TernaryOperand {
                is_immediate: bit(46),
                immediate: bits(79, 64),
                vertical: bit(35).then(bit(43)),
                ..gen12_ternary_source(64, bits(42, 40), 44)
            },
            TernaryOperand { vertical: bit(83).then(bit(91)), ..gen12_ternary_source(96, bits(90, 88), 86) },
            TernaryOperand {
                is_immediate: bit(47),
                immediate: bits(127, 112),
                ..gen12_ternary_source(112, bits(82, 80), 84)
            },
        ],
    },
    send: GEN12_SEND,
    split_send: GEN12_SEND,
    jip: bits(127, 96),
    uip: bits(95, 64),
    first_mme: 8,
};

/// Broadwell does not mix singles and halves, so its three sources share one type.
const BROADWELL: Layout = {
    let mut layout = GEN8;
    (layout.ternary.src[1].ty, layout.ternary.src[2].ty) = (ABSENT, ABSENT);
    layout
};

/// Indexed by [`index_of`].
pub(crate) const LAYOUTS: [Layout; 7] = [GEN7, GEN75, GEN8, GEN9, GEN11, GEN12, BROADWELL];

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
        [&[OPCODE, COMPACTED, h.align16, h.function, h.control, h.breakpoint][..], &dependencies, &lanes].concat()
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
