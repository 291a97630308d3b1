//! The layouts of Gen7 to Gen11.

use gen_isa::Target;
use gen_isa::Type::{self, *};

use super::*;
use crate::binary::field::{ABSENT, Codes, Field, Scattered, bit, bits};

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
        counts_words: false,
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
        states_length: ABSENT,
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

pub(super) const GEN7: Layout = Layout {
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
    annotations: None,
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

pub(super) const GEN75: Layout = Layout { target: Target::HSW, ..GEN7 };

const GEN8_DST: OperandFields = OperandFields {
    file: bits(36, 35),
    ty: bits(40, 37),
    address: bits(60, 57),
    address_offset: bits(56, 48).then(bit(47)),
    ..GEN7_DST
};
const GEN8_SRC: [OperandFields; 2] =
    [gen8_source(64, bits(42, 41), bits(46, 43), 95), gen8_source(96, bits(90, 89), bits(94, 91), 121)];

pub(super) const GEN8: Layout = Layout {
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

pub(super) const GEN9: Layout = Layout {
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

pub(super) const GEN11: Layout = Layout {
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

/// Broadwell does not mix singles and halves, so its three sources share one type.
pub(super) const BROADWELL: Layout = {
    let mut layout = GEN8;
    (layout.ternary.src[1].ty, layout.ternary.src[2].ty) = (ABSENT, ABSENT);
    layout
};
