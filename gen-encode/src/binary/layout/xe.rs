//! The layouts of Xe-LP and later.
//!
//! Sources from Xe-HPG on: Mesa's `xe.json`, and what Intel's assembler makes.

use gen_isa::Target;
use gen_isa::Type::{self, *};

use super::*;
use crate::binary::field::{ABSENT, Codes, Field, Scattered, bit, bits};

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
        counts_words: false,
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
    states_length: ABSENT,
    end_of_thread: bit(34),
};

pub(super) const GEN12: Layout = Layout {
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
    annotations: Some(&swsb::GEN12),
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

const XE_HPG_TYPES: &[(Type, u8)] = &[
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
    (BF, 13),
    (TF32, 14),
];

pub(super) const XE_HPG: Layout = Layout {
    target: Target::DG2,
    annotations: Some(&swsb::XE_HPG),
    register_types: Codes::<Type>::new(XE_HPG_TYPES),
    ternary: Ternary {
        types: Codes::<Type>::new(XE_HPG_TYPES),
        dst: TernaryOperand { subregister: bits(55, 51), ..GEN12.ternary.dst },
        ..GEN12.ternary
    },
    send: SendFields { states_length: bit(39), ..GEN12_SEND },
    ..GEN12
};

/// Registers are twice as large, so subregisters and address offsets count words. Two operands have a bit for the odd
/// byte.
pub(super) const XE2: Layout = {
    let mut layout = Layout { target: Target::BMG, annotations: Some(&swsb::XE2), ..XE_HPG };
    layout.header = Header {
        swsb: bits(17, 8),
        width: bits(20, 18),
        flag: bits(23, 21),
        channel_offset: bits(25, 24),
        predicate: bits(27, 26),
        ..GEN12.header
    };
    layout.ternary.flag = layout.header.flag;
    let [src0, src1] = GEN12.src;
    layout.dst =
        OperandFields { byte: bit(33).then(bits(55, 51)), address_offset: bit(33).then(bits(59, 50)), ..GEN12.dst };
    layout.src = [
        OperandFields {
            byte: bit(87).then(src0.byte),
            address_offset: bit(87).then(src0.address_offset),
            vertical: bits(86, 84),
            ..src0
        },
        OperandFields { counts_words: true, vertical: bits(118, 116), ..src1 },
    ];
    layout.ternary.dst.mme = bits(54, 51);
    layout.ternary.src[0].mme = bits(70, 67);
    layout.ternary.src[1].mme = bits(102, 99);
    layout.ternary.src[2].mme = bits(118, 115);
    layout
};

pub(super) const XE3: Layout = Layout { target: Target::PTL, annotations: Some(&swsb::XE3), ..XE2 };
