//! Tables of the bits that a width, a type, a region and so on put into an instruction, made from its layout.

use gen_isa::{CondMod, Opcode, Predicate, Region, Swsb, Type};

use super::basic::{GRF, region_bits};
use super::field::{Field, VOID};
use super::header::{CONDITIONS, predicate_code};
use super::layout::{IMMEDIATE, Layout, OPCODE, OperandFields, TernaryOperand};
use super::swsb::Class;
use super::ternary::{ternary_region_bits, ternary_type_bits};

/// The bits for each key, which all lie in one half of an instruction. A key that has no encoding fills that half.
pub(super) struct Lookup<const KEYS: usize> {
    shift: u32,
    entries: [u64; KEYS],
}

impl<const KEYS: usize> Lookup<KEYS> {
    const fn new(bits: [u128; KEYS]) -> Self {
        let (mut entries, mut used, mut key) = ([u64::MAX; KEYS], 0, 0);
        while key < KEYS {
            if bits[key] != VOID {
                (entries[key], used) = (bits[key] as u64 | (bits[key] >> 64) as u64, used | bits[key]);
            }
            key += 1;
        }
        assert!(used as u64 == 0 || used >> 64 == 0, "the fields lie in both halves");
        Self { shift: if used >> 64 == 0 { 0 } else { 64 }, entries }
    }

    #[inline(always)]
    pub(super) const fn get(&self, key: usize) -> u128 {
        (self.entries[key] as u128) << self.shift
    }
}

macro_rules! lookup {
    ($key:ident < $keys:expr => $bits:expr) => {
        Lookup::new(table!($key < $keys => $bits, VOID))
    };
}

const BYTES: usize = 1 << u8::BITS;
const PREDICATES: usize = Predicate::ALL.len();
const TYPES: usize = Type::ALL.len();

/// An operand of an instruction with up to two sources.
pub(super) struct OperandLookups {
    /// This table or that of regions has the mark of a general register: one of them lies in the same half.
    pub grf_types: Lookup<TYPES>,
    pub grf_regions: Lookup<BYTES>,
    /// Without the types of 64 bits.
    pub immediate_types: Lookup<TYPES>,
}

impl OperandLookups {
    const fn new(layout: &Layout, fields: &OperandFields) -> Self {
        let (mark, is_beside_type) = (fields.file.place(GRF), fields.file.low() / 64 == fields.ty.low() / 64);
        Self {
            grf_types: lookup!(ty < TYPES => {
                coded(fields.ty, layout.register_types.code(Type::ALL[ty])) | if is_beside_type { mark } else { 0 }
            }),
            grf_regions: lookup!(index < BYTES => match Region::from_index(index as u8) {
                Some(region) => region_bits(fields, region) | if is_beside_type { 0 } else { mark },
                None => VOID,
            }),
            immediate_types: lookup!(ty < TYPES => match Type::ALL[ty] {
                ty if ty.bytes() == 8 => VOID,
                ty => coded(fields.ty, layout.immediate_types.code(ty)),
            }),
        }
    }
}

/// An operand of an instruction with three sources.
pub(super) struct TernaryLookups {
    /// By the type, and above it whether the instruction is on floats.
    pub types: Lookup<{ 2 * TYPES }>,
    /// By the byte in the register.
    pub subregisters: Lookup<64>,
    /// By [`Region::index`], for regions that do not depend on the width. The vertical stride may lie in the other half.
    pub regions: Lookup<BYTES>,
    pub verticals: Lookup<BYTES>,
}

impl TernaryLookups {
    const fn new(Layout { target, ternary, .. }: &Layout, fields: &TernaryOperand) -> Self {
        let regions = table!(index < BYTES => match Region::from_index(index as u8) {
            Some(region) => ternary_region_bits(ternary, fields, region, region.even_stride()),
            None => VOID,
        }, VOID);
        let dropped = target.register_bytes().ilog2() - fields.subregister.width();
        Self {
            types: lookup!(key < 2 * TYPES => ternary_type_bits(ternary, fields, Type::ALL[key % TYPES], key >= TYPES)),
            subregisters: lookup!(byte < 64 => fields.subregister.place_or_void((byte as u32).rotate_right(dropped))),
            regions: lookup!(at < BYTES => if regions[at] == VOID { VOID } else { regions[at] & !fields.vertical.mask() }),
            verticals: lookup!(at < BYTES => regions[at] & fields.vertical.mask()),
        }
    }
}

pub(super) struct Lookups {
    pub opcodes: Lookup<{ Opcode::ALL.len() }>,
    pub widths: Lookup<BYTES>,
    pub no_masks: Lookup<2>,
    pub offsets: Lookup<BYTES>,
    /// Those of most formats, and of three sources.
    pub flags: [Lookup<BYTES>; 2],
    /// By saturation, and above it the accumulator write.
    pub results: Lookup<4>,
    /// An annotation that is only a distance, on arithmetic and on a send.
    pub distances: [Lookup<BYTES>; 2],
    /// Those of Align1, and of Align16.
    pub predicates: [Lookup<PREDICATES>; 2],
    /// The last is for no condition.
    pub conditions: Lookup<{ CondMod::ALL.len() + 1 }>,
    /// By type: what an immediate is multiplied by to fill its field. The hardware wants a word in both halves.
    pub immediate_factors: [u64; TYPES],
    /// By type: `null` as a destination.
    pub null_dsts: Lookup<TYPES>,
    pub dst: OperandLookups,
    pub src: [OperandLookups; 2],
    /// The destination, then the sources.
    pub ternary: [TernaryLookups; 4],
}

impl Lookups {
    pub(super) const fn new(layout: &Layout) -> Self {
        let Layout { target, header, dst, src: [src0, src1], ternary, .. } = layout;
        Self {
            opcodes: lookup!(at < Opcode::ALL.len() => match Opcode::ALL[at].number(target.generation()) {
                Some(number) if Opcode::ALL[at].exists_on(*target) => OPCODE.place(number as u32),
                _ => VOID,
            }),
            widths: lookup!(width < BYTES => match width {
                1 | 2 | 4 | 8 | 16 | 32 => header.width.place(width.ilog2()),
                _ => VOID,
            }),
            no_masks: Lookup::new([0, header.no_mask.mask()]),
            offsets: lookup!(offset < BYTES => {
                header.channel_offset.place_or_void((offset as u8).rotate_right(header.offset_shift()) as u32)
            }),
            flags: [
                lookup!(flag < BYTES => header.flag.place_or_void(flag as u32)),
                lookup!(flag < BYTES => ternary.flag.place_or_void(flag as u32)),
            ],
            results: lookup!(key < 4 => match key as u32 {
                2.. if !target.has_accumulator_write_control() => VOID,
                key => header.saturate.place(key & 1) | header.control.place(key >> 1),
            }),
            distances: [distances(layout, Class::InOrder), distances(layout, Class::Send)],
            predicates: [predicates(layout, false), predicates(layout, true)],
            conditions: lookup!(at < CondMod::ALL.len() + 1 => match at < CondMod::ALL.len() {
                true => coded(header.function, CONDITIONS.code(CondMod::ALL[at])),
                false => 0,
            }),
            immediate_factors: table!(ty < TYPES => {
                let is_word = matches!(Type::ALL[ty], Type::UW | Type::W | Type::HF);
                (IMMEDIATE.place(if is_word { 0x1_0001 } else { 1 }) >> 64) as u64
            }, 0),
            null_dsts: lookup!(ty < TYPES => {
                coded(dst.ty, layout.register_types.code(Type::ALL[ty])) | region_bits(dst, Region::PACKED)
            }),
            dst: OperandLookups::new(layout, dst),
            src: [OperandLookups::new(layout, src0), OperandLookups::new(layout, src1)],
            ternary: [
                TernaryLookups::new(layout, &ternary.dst),
                TernaryLookups::new(layout, &ternary.src[0]),
                TernaryLookups::new(layout, &ternary.src[1]),
                TernaryLookups::new(layout, &ternary.src[2]),
            ],
        }
    }
}

const fn distances(layout: &Layout, class: Class) -> Lookup<BYTES> {
    lookup!(distance < BYTES => match layout.annotations {
        _ if distance == 0 => 0,
        Some(table) => coded(layout.header.swsb, table.code(class, Swsb::new(distance as u8, None))),
        None => VOID,
    })
}

const fn predicates(Layout { target, header, .. }: &Layout, align16: bool) -> Lookup<PREDICATES> {
    lookup!(at < PREDICATES => coded(header.predicate, predicate_code(*target, Predicate::ALL[at], align16)))
}

pub(super) const fn coded(field: Field, code: Option<u32>) -> u128 {
    if let Some(code) = code { field.place_or_void(code) } else { VOID }
}
