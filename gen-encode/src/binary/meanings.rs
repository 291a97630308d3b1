//! Tables of what the codes in an instruction's fields mean, made from its layout.

use gen_isa::{Opcode, Region, Swsb, Type};

use super::basic::{region_codes, source_region_bits, stride_of};
use super::field::Codes;
use super::layout::Layout;
use super::quick::Way;
use super::swsb::Class;
use super::ternary::ternary_region;

/// What stands for the codes of no region. No instruction can state it.
pub(super) const RESERVED: Region = Region::linear(3);

/// Room for the codes of any generation's annotations.
const ANNOTATIONS: usize = 1 << 10;

/// They lie together, so that one address serves for all.
pub(super) struct Meanings {
    pub opcodes: [Option<(Opcode, Way)>; 128],
    /// Reserved codes have 0.
    pub widths: [u8; 8],
    pub register_types: Codes<Type>,
    pub immediate_types: Codes<Type>,
    /// The linear regions, by the code of their stride.
    pub strides: [Region; 4],
    /// By [`region_codes`].
    pub regions: [Region; 512],
    /// By the code of the vertical stride, above two bits with that of the horizontal one.
    pub ternary_regions: [Region; 16],
    pub in_order_annotations: [Option<Swsb>; ANNOTATIONS],
    pub send_annotations: [Option<Swsb>; ANNOTATIONS],
}

impl Meanings {
    pub(super) const fn new(layout: &Layout) -> Self {
        Self {
            opcodes: opcodes(layout),
            widths: [1, 2, 4, 8, 16, 32, 0, 0],
            register_types: layout.register_types,
            immediate_types: layout.immediate_types,
            strides: table!(code < 4 => Region::linear(stride_of(code as u32)), RESERVED),
            regions: regions(layout),
            ternary_regions: table!(codes < 16 => {
                ternary_region(layout.ternary.verticals[codes >> 2], stride_of(codes as u32 & 3))
            }, RESERVED),
            in_order_annotations: annotations(layout, Class::InOrder),
            send_annotations: annotations(layout, Class::Send),
        }
    }
}

const fn opcodes(Layout { target, .. }: &Layout) -> [Option<(Opcode, Way)>; 128] {
    let (mut table, mut at) = ([None; 128], 0);
    while at < Opcode::ALL.len() {
        let opcode = Opcode::ALL[at];
        if let (Some(number), true) = (opcode.number(target.generation()), opcode.exists_on(*target)) {
            table[number as usize] = Some((opcode, Way::of(opcode)));
        }
        at += 1;
    }
    table
}

const fn regions(Layout { src: [fields, _], .. }: &Layout) -> [Region; 512] {
    let (mut regions, mut index) = ([RESERVED; 512], 0);
    while index < u8::MAX {
        if let Some(region) = Region::from_index(index) {
            regions[region_codes(fields, source_region_bits(fields, region)) as usize] = region;
        }
        index += 1;
    }
    regions
}

const fn annotations(layout: &Layout, class: Class) -> [Option<Swsb>; ANNOTATIONS] {
    let (mut annotations, mut code) = ([None; ANNOTATIONS], 0);
    while let (Some(table), true) = (layout.annotations, layout.header.swsb.fits(code)) {
        annotations[code as usize] = table.annotation(class, code);
        code += 1;
    }
    annotations
}
