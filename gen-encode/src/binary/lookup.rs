//! Tables of the bits that a width, a type, a region and so on put into an instruction, made from its layout.

use gen_isa::{CondMod, Opcode, Predicate, Region, Type};

use super::basic::{GRF, destination_region_bits, source_region_bits};
use super::field::{Field, VOID};
use super::header::{CONDITIONS, align1_predicate_code};
use super::layout::{Layout, OPCODE, OperandFields};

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
const TYPES: usize = Type::ALL.len();

/// An operand of an instruction with up to two sources.
pub(super) struct OperandLookups {
    /// With the mark of a general register, where that lies in the same half.
    pub grf_types: Lookup<TYPES>,
    pub immediate_types: Lookup<TYPES>,
    /// By [`Region::index`].
    pub regions: Lookup<BYTES>,
}

impl OperandLookups {
    const fn new(layout: &Layout, fields: &OperandFields) -> Self {
        Self {
            grf_types: lookup!(ty < TYPES => {
                mark_beside_type(fields) | coded(fields.ty, layout.register_types.code(Type::ALL[ty]))
            }),
            immediate_types: lookup!(ty < TYPES => coded(fields.ty, layout.immediate_types.code(Type::ALL[ty]))),
            regions: lookup!(index < BYTES => match Region::from_index(index as u8) {
                Some(region) if fields.vertical.exists() => source_region_bits(fields, region),
                Some(region) => destination_region_bits(fields, region),
                None => VOID,
            }),
        }
    }
}

pub(super) struct Lookups {
    pub opcodes: Lookup<{ Opcode::ALL.len() }>,
    pub widths: Lookup<BYTES>,
    /// Those of Align1.
    pub predicates: Lookup<{ Predicate::ALL.len() }>,
    /// The last is for no condition.
    pub conditions: Lookup<{ CondMod::ALL.len() + 1 }>,
    pub dst: OperandLookups,
    pub src: [OperandLookups; 2],
}

impl Lookups {
    pub(super) const fn new(layout: &Layout) -> Self {
        let Layout { target, header, dst, src: [src0, src1], .. } = layout;
        Self {
            opcodes: lookup!(at < Opcode::ALL.len() => match Opcode::ALL[at].number(target.generation()) {
                Some(number) if Opcode::ALL[at].exists_on(*target) => OPCODE.place(number as u32),
                _ => VOID,
            }),
            widths: lookup!(width < BYTES => match width {
                1 | 2 | 4 | 8 | 16 | 32 => header.width.place(width.ilog2()),
                _ => VOID,
            }),
            predicates: lookup!(at < Predicate::ALL.len() => {
                coded(header.predicate, align1_predicate_code(*target, Predicate::ALL[at]))
            }),
            conditions: lookup!(at < CondMod::ALL.len() + 1 => match at < CondMod::ALL.len() {
                true => coded(header.function, CONDITIONS.code(CondMod::ALL[at])),
                false => 0,
            }),
            dst: OperandLookups::new(layout, dst),
            src: [OperandLookups::new(layout, src0), OperandLookups::new(layout, src1)],
        }
    }
}

/// What [`OperandLookups::grf_types`] has besides the type.
#[inline(always)]
pub(super) const fn mark_beside_type(fields: &OperandFields) -> u128 {
    if (fields.file.mask() >> 64 == 0) == (fields.ty.mask() >> 64 == 0) { fields.file.place(GRF) } else { 0 }
}

const fn coded(field: Field, code: Option<u32>) -> u128 {
    if let Some(code) = code { field.place_or_void(code) } else { VOID }
}
