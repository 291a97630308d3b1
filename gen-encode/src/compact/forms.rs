//! How each generation's compact forms map to the bits of the full instruction.

use gen_isa::Generation;

use super::tables::*;
use crate::binary::field::{ABSENT, Field, bit, bits};

/// Bits that the compact form keeps as they are: where they go there, and where they are in the full form.
pub(super) type Copied = (Field, Field);

/// Bits that the compact form replaces with an index.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub index: Field,
    /// The fields of the full form that make up an entry, lowest first.
    pub fields: &'static [Field],
    pub entries: &'static [u64],
}

#[derive(Clone, Copy)]
pub(super) struct Form {
    pub copied: &'static [Copied],
    pub lookups: [Lookup; LOOKUPS],
    /// Where a short immediate goes, in place of the second source's fields.
    pub immediate: Field,
}

pub(super) const LOOKUPS: usize = 5;

const fn lookup(index: Field, entries: &'static [u64], fields: &'static [Field]) -> Lookup {
    Lookup { index, fields, entries }
}

const UNUSED: Lookup = lookup(ABSENT, &[0], &[]);

const GEN7: Form = Form {
    copied: &[
        (bits(6, 0), bits(6, 0)),
        (bit(7), bit(30)),
        (bit(23), bit(28)),
        (bits(27, 24), bits(27, 24)),
        (bits(47, 40), bits(60, 53)),
        (bits(55, 48), bits(76, 69)),
        (bits(63, 56), bits(108, 101)),
    ],
    lookups: [
        lookup(bits(12, 8), GEN7_CONTROL, &[bits(23, 8), bit(31), bits(90, 89)]),
        lookup(bits(17, 13), GEN7_TYPES, &[bits(46, 32), bits(63, 61)]),
        lookup(bits(22, 18), GEN7_SUBREGISTERS, &[bits(52, 48), bits(68, 64), bits(100, 96)]),
        lookup(bits(34, 30), GEN7_SOURCE, &[bits(88, 77)]),
        lookup(bits(39, 35), GEN7_SOURCE, &[bits(120, 109)]),
    ],
    immediate: bits(63, 56).then(bits(39, 35)),
};

const fn gen8(types: &'static [u64]) -> Form {
    let mut form = GEN7;
    form.lookups[0].fields = const { &[bit(8), bit(34), bits(10, 9), bits(23, 12), bits(33, 31)] };
    form.lookups[1] = lookup(bits(17, 13), types, const { &[bits(46, 35), bits(94, 89), bits(63, 61)] });
    form
}

const GEN12: Form = Form {
    copied: &[
        (bits(6, 0), bits(6, 0)),
        (bit(7), bit(30)),
        (bits(15, 8), bits(15, 8)),
        (bits(23, 16), bits(63, 56)),
        (bits(47, 40), bits(79, 72)),
        (bits(63, 56), bits(111, 104)),
    ],
    lookups: [
        lookup(bits(28, 24), GEN12_CONTROL, &[bits(28, 16), bits(34, 31), bits(95, 92)]),
        lookup(bits(34, 30), GEN12_TYPES, &[bits(43, 35), bits(50, 46), bit(66), bits(91, 88), bit(98)]),
        lookup(bits(39, 35), GEN12_SUBREGISTERS, &[bits(55, 51), bits(71, 67), bits(103, 99)]),
        lookup(bits(51, 48), GEN12_SOURCE0, &[bits(45, 44), bits(65, 64), bits(87, 80)]),
        lookup(bits(55, 52), GEN12_SOURCE1, &[bits(97, 96), bits(121, 112)]),
    ],
    immediate: bits(63, 52),
};

const GEN8_TERNARY: Form = Form {
    copied: &[
        (bits(6, 0), bits(6, 0)),
        (bits(18, 12), bits(62, 56)),
        (bit(28), bit(64)),
        (bits(31, 30), bits(31, 30)),
        (bit(32), bit(85)),
        (bit(33), bit(106)),
        (bits(36, 34), bits(75, 73)),
        (bits(39, 37), bits(96, 94)),
        (bits(42, 40), bits(117, 115)),
        (bits(49, 43), bits(82, 76)),
        (bits(56, 50), bits(103, 97)),
        (bits(63, 57), bits(124, 118)),
    ],
    lookups: [
        lookup(bits(9, 8), GEN8_TERNARY_CONTROL, &[bits(28, 8), bits(36, 32)]),
        lookup(
            bits(11, 10),
            GEN8_TERNARY_SOURCES,
            &[bits(55, 37), bits(72, 65), bits(93, 86), bits(114, 107), bits(84, 83), bits(105, 104), bits(126, 125)],
        ),
        UNUSED,
        UNUSED,
        UNUSED,
    ],
    immediate: ABSENT,
};

const GEN12_TERNARY: Form = Form {
    copied: &[
        (bits(6, 0), bits(6, 0)),
        (bit(7), bit(30)),
        (bits(15, 8), bits(15, 8)),
        (bits(23, 16), bits(63, 56)),
        (bits(47, 40), bits(79, 72)),
        (bits(55, 48), bits(127, 120)),
        (bits(63, 56), bits(111, 104)),
    ],
    lookups: [
        lookup(
            bits(28, 24),
            GEN12_TERNARY_CONTROL,
            &[bits(28, 16), bits(34, 31), bits(42, 36), bit(48), bit(50), bits(82, 80), bits(90, 88), bits(95, 92)],
        ),
        lookup(
            bits(34, 30),
            GEN12_TERNARY_SOURCES,
            &[bit(35), bits(47, 43), bits(66, 64), bits(87, 83), bit(91), bits(98, 96), bits(114, 112)],
        ),
        lookup(bits(39, 35), GEN12_TERNARY_SUBREGISTERS, &[bits(55, 51), bits(71, 67), bits(103, 99), bits(119, 115)]),
        UNUSED,
        UNUSED,
    ],
    immediate: ABSENT,
};

const XE_HPG: Form = {
    let mut form = GEN12;
    (form.lookups[3].entries, form.lookups[4].entries) = (XE_HPG_SOURCE0, XE_HPG_SOURCE1);
    form
};

const XE_HPG_TERNARY: Form = {
    let mut form = GEN12_TERNARY;
    form.lookups[0].fields =
        &const { [bits(28, 16), bits(34, 31), bits(42, 36), bits(50, 48), bits(82, 80), bits(90, 88), bits(95, 92)] };
    (form.lookups[0].entries, form.lookups[1].entries) = (XE_HPG_TERNARY_CONTROL, XE_HPG_TERNARY_SOURCES);
    form
};

/// It lies on either side of the bit that marks a compact instruction.
const XE2_SPLIT_INDEX: Field = bits(28, 26).then(bits(31, 30));

const XE2: Form = Form {
    copied: &[
        (bits(6, 0), bits(6, 0)),
        (bit(7), bit(30)),
        (bits(17, 8), bits(17, 8)),
        (bits(39, 32), bits(63, 56)),
        (bits(47, 40), bits(79, 72)),
        (bits(63, 56), bits(111, 104)),
    ],
    lookups: [
        lookup(bits(22, 18), XE2_CONTROL, &[bits(28, 18), bits(32, 31), bit(34), bits(95, 92)]),
        lookup(XE2_SPLIT_INDEX, XE2_TYPES, GEN12.lookups[1].fields),
        lookup(bits(51, 48), XE2_SUBREGISTERS, &[bit(33), bits(55, 51), bits(71, 67), bit(87)]),
        lookup(bits(25, 23), XE2_SOURCE0, &[bits(45, 44), bits(65, 64), bits(86, 80)]),
        lookup(bits(55, 52), XE2_SOURCE1, &[bits(97, 96), bits(103, 99), bits(118, 112), bits(121, 120)]),
    ],
    ..GEN12
};

const fn xe2_ternary(control: &'static [u64], sources: &'static [u64]) -> Form {
    const CONTROL: &[Field] =
        &[bits(28, 18), bits(32, 31), bit(34), bits(42, 36), bits(50, 48), bits(82, 80), bits(90, 88), bits(95, 92)];
    const COPIED: &[Copied] = &[
        (bits(6, 0), bits(6, 0)),
        (bit(7), bit(30)),
        (bits(17, 8), bits(17, 8)),
        (bits(39, 32), bits(63, 56)),
        (bits(47, 40), bits(79, 72)),
        (bits(55, 48), bits(127, 120)),
        (bits(63, 56), bits(111, 104)),
    ];
    let mut form = Form { copied: COPIED, ..GEN12_TERNARY };
    form.lookups[0] = lookup(bits(21, 18), control, CONTROL);
    form.lookups[1] = lookup(bits(25, 22), sources, form.lookups[1].fields);
    form.lookups[2] = lookup(XE2_SPLIT_INDEX, XE2_TERNARY_SUBREGISTERS, form.lookups[2].fields);
    form
}

/// A generation's forms.
pub(super) struct Forms {
    /// For up to two sources.
    pub basic: Form,
    pub ternary: Option<Form>,
    pub matrix: Option<Form>,
}

pub(super) const fn forms(generation: Generation) -> Forms {
    let (basic, ternary, matrix) = match generation {
        Generation::Gen7 | Generation::Gen75 => (GEN7, None, None),
        Generation::Gen8 | Generation::Gen9 => (gen8(GEN8_TYPES), Some(GEN8_TERNARY), None),
        Generation::Gen11 => (gen8(GEN11_TYPES), None, None),
        Generation::Gen12 => (GEN12, Some(GEN12_TERNARY), None),
        Generation::XeHpg => (XE_HPG, Some(XE_HPG_TERNARY), Some(XE_HPG_TERNARY)),
        _ => (
            XE2,
            Some(xe2_ternary(XE2_TERNARY_CONTROL, XE2_TERNARY_SOURCES)),
            Some(xe2_ternary(XE2_MATRIX_CONTROL, XE2_MATRIX_SOURCES)),
        ),
    };
    Forms { basic, ternary, matrix }
}
