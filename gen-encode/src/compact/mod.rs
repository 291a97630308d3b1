//! The 8-byte forms: groups of fields are replaced with indices into the hardware's tables.
//!
//! Where several entries serve, because they differ only in fields that the instruction does not use, the first is
//! taken, as Intel's assembler does. Each search is a perfect hash that is built at compile time.

mod forms;
mod tables;

use gen_isa::{Format, Generation, Instruction, MathFn, Opcode, Options, Target, Type};

use self::forms::{Form, Forms, LOOKUPS, Lookup, forms};
use crate::binary::field::{ABSENT, Field};
use crate::binary::layout::{COMPACTED, IMMEDIATE, LAYOUTS, OPCODE};
use crate::binary::{for_generation, of_generation, opcode_of, table};
use crate::{DecodeError, Part};

/// The shapes of instruction that differ in which bits count.
const TWO_REGISTERS: usize = 0;
const REGISTER_AND_IMMEDIATE: usize = 1;
const ONE_REGISTER: usize = 2;
const ONE_IMMEDIATE: usize = 3;
const THREE_SOURCES: usize = 4;
const MATRICES: usize = 5;

impl Lookup {
    /// The entry that holds these bits of a full instruction.
    #[inline(always)]
    const fn gather(&self, full: u128) -> u64 {
        let (mut entry, mut at) = (0, self.fields.len());
        while at > 0 {
            at -= 1;
            entry = entry << self.fields[at].width() | self.fields[at].get(full) as u64;
        }
        entry
    }

    /// The bits of a full instruction that an entry holds.
    const fn scatter(&self, mut entry: u64) -> u128 {
        let (mut full, mut at) = (0, 0);
        while at < self.fields.len() {
            let field = self.fields[at];
            full |= field.place(entry as u32 & field.get(u128::MAX));
            entry >>= field.width();
            at += 1;
        }
        full
    }
}

/// A [`Lookup`] made ready for both directions, over the bits of a full instruction that count.
#[derive(Clone, Copy)]
struct Table {
    index: Field,
    mask: u128,
    /// How far the high half is rotated in a [key](Table::key), so that its bits miss those of the low one if they
    /// can.
    rotation: u32,
    /// The entries' low halves, their high halves, and their keys.
    halves: [[u64; 32]; 2],
    keys: [u64; 32],
    multiplier: u64,
    slots: [u8; 256],
}

impl Table {
    const fn new(lookup: &Lookup, counted: u128) -> Self {
        let mask = lookup.scatter(u64::MAX) & counted;
        let index = if mask == 0 { ABSENT } else { lookup.index };
        let (low, high) = (mask as u64, (mask >> 64) as u64);
        // No slot leads to the entries past the table's end.
        let halves = [[low; 32], [high; 32]];
        let mut table = Self { index, mask, rotation: 0, halves, keys: [0; 32], multiplier: 1, slots: [0; 256] };
        while table.halves_overlap() && table.rotation < u64::BITS - 1 {
            table.rotation += 1;
        }
        let mut at = 0;
        while at < lookup.entries.len() {
            let entry = lookup.scatter(lookup.entries[at]);
            assert!(lookup.gather(entry) == lookup.entries[at]);
            (table.halves[0][at], table.halves[1][at]) = (entry as u64 & low, (entry >> 64) as u64 & high);
            table.keys[at] = table.key(entry);
            at += 1;
        }
        loop {
            table.multiplier = table.multiplier.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814e);
            if table.fill_slots(lookup.entries.len()) {
                return table;
            }
        }
    }

    /// Hashes the first of each set of equal entries. Fails if two others collide.
    const fn fill_slots(&mut self, count: usize) -> bool {
        let (mut taken, mut at) = ([false; 256], 0);
        self.slots = [0; 256];
        while at < count {
            let slot = self.slot(self.keys[at]);
            if !taken[slot] {
                (taken[slot], self.slots[slot]) = (true, at as u8);
            } else if !self
                .is_entry(self.slots[slot] as usize, self.halves[0][at] as u128 | (self.halves[1][at] as u128) << 64)
            {
                return false;
            }
            at += 1;
        }
        true
    }

    /// The table's bits of a full instruction, in one word.
    #[inline(always)]
    const fn key(&self, full: u128) -> u64 {
        (full & self.mask) as u64 ^ (((full & self.mask) >> 64) as u64).rotate_left(self.rotation)
    }

    /// Whether a key alone does not tell all bits.
    #[inline(always)]
    const fn halves_overlap(&self) -> bool {
        self.mask as u64 & ((self.mask >> 64) as u64).rotate_left(self.rotation) != 0
    }

    /// Whether a full instruction has the bits of the entry at `index`.
    #[inline(always)]
    const fn is_entry(&self, index: usize, full: u128) -> bool {
        self.keys[index] == self.key(full)
            && (!self.halves_overlap() || self.halves[0][index] == (full & self.mask) as u64)
    }

    #[inline(always)]
    const fn slot(&self, key: u64) -> usize {
        (key.wrapping_mul(self.multiplier) >> 56) as usize
    }

    /// The entry that a compact instruction names.
    #[inline(always)]
    fn entry(&self, compact: u128) -> u128 {
        let index = self.index.get(compact) as usize & 31;
        let half = |half: usize| if (self.mask >> (64 * half)) as u64 == 0 { 0 } else { self.halves[half][index] };
        u128::from(half(0)) | u128::from(half(1)) << 64
    }

    /// The index of the instruction's entry, in its place in the compact form.
    #[inline(always)]
    fn find(&self, full: u128) -> Option<u128> {
        if self.mask == 0 {
            return Some(0);
        }
        let index = self.slots[self.slot(self.key(full))] & 31;
        self.is_entry(index.into(), full).then(|| self.index.place(index.into()))
    }
}

/// The compact form of one shape of instruction on generation `G`.
struct Compactor<const G: usize, const SHAPE: usize>;

impl<const G: usize, const SHAPE: usize> Compactor<G, SHAPE> {
    const FORM: Form = match (forms(LAYOUTS[G].target.generation()), SHAPE) {
        (Forms { ternary: Some(form), .. }, THREE_SOURCES) | (Forms { matrix: Some(form), .. }, MATRICES) => form,
        (forms, _) => forms.basic,
    };
    const HAS_IMMEDIATE: bool = SHAPE == REGISTER_AND_IMMEDIATE || SHAPE == ONE_IMMEDIATE;
    /// The bits of the full form that the tables and copies must reproduce.
    const COUNTED: u128 = !(ignored(G, SHAPE) | if Self::HAS_IMMEDIATE { IMMEDIATE.mask() } else { 0 });
    const TABLES: &'static [Table; LOOKUPS] = &{
        let [a, b, c, d, e] = &Self::FORM.lookups;
        let counted = Self::COUNTED;
        [
            Table::new(a, counted),
            Table::new(b, counted),
            Table::new(c, counted),
            Table::new(d, counted),
            Table::new(e, counted),
        ]
    };
    /// The bits that the compact form cannot hold, which must be zero.
    const LOST: u128 = {
        let (mut lost, mut at) = (Self::COUNTED, 0);
        while at < Self::FORM.copied.len() {
            lost &= !Self::FORM.copied[at].1.mask();
            at += 1;
        }
        let [a, b, c, d, e] = Self::TABLES;
        lost & !(a.mask | b.mask | c.mask | d.mask | e.mask)
    };

    /// From Gen12, by the code of an immediate's type: the bits that are kept of the sign-extended short form, and what
    /// then moves or repeats them.
    const EXTENSIONS: &'static [(u32, u32); 16] = &{
        const BOTH_HALVES: u32 = 0x1_0001;
        let all = Self::FORM.immediate.get(u128::MAX);
        table!(code < 16 => match LAYOUTS[G].immediate_types.value(code as u32) {
            Some(Type::F) => (all, 1 << 20),
            Some(Type::HF) => (all, BOTH_HALVES << 4),
            Some(Type::D) => (u32::MAX, 1),
            Some(Type::W) => (0xffff, BOTH_HALVES),
            Some(Type::UW) => (all, BOTH_HALVES),
            _ => (all, 1),
        }, (0, 0))
    };

    /// Not a loop, as the compiler would not unroll the longest, and its fields would not be constants.
    #[inline(always)]
    fn for_each_copy(mut copy: impl FnMut(Field, Field)) {
        macro_rules! unrolled {
            ($($index:literal)*) => {
                const { assert!(Self::FORM.copied.len() <= [$($index),*].len()) };
                $(if let Some(&(to, from)) = Self::FORM.copied.get($index) {
                    copy(to, from);
                })*
            };
        }
        unrolled!(0 1 2 3 4 5 6 7 8 9 10 11);
    }

    #[inline(never)]
    fn compact(full: u128) -> Option<u64> {
        let [a, b, c, d, e] = Self::TABLES;
        let mut compact = a.find(full)? | b.find(full)? | c.find(full)? | d.find(full)? | e.find(full)?;
        if Self::HAS_IMMEDIATE {
            compact |= Self::FORM.immediate.place(Self::short_immediate(full)?);
        }
        Self::for_each_copy(
            #[inline(always)]
            |to, from| compact |= to.place(from.get(full & Self::COUNTED)),
        );
        (full & Self::LOST == 0).then_some((compact | COMPACTED.mask()) as u64)
    }

    #[inline(always)]
    fn expand(compact: u128) -> u128 {
        let [a, b, c, d, e] = Self::TABLES;
        let mut full = a.entry(compact) | b.entry(compact) | c.entry(compact) | d.entry(compact) | e.entry(compact);
        Self::for_each_copy(
            #[inline(always)]
            |to, from| full |= from.place(to.get(compact)) & Self::COUNTED,
        );
        if Self::HAS_IMMEDIATE {
            full |= IMMEDIATE.place(Self::long_immediate(Self::FORM.immediate.get(compact), Self::type_code(full)));
        }
        full
    }

    #[inline(always)]
    fn type_code(full: u128) -> u32 {
        const { LAYOUTS[G].src[(SHAPE == REGISTER_AND_IMMEDIATE) as usize].ty }.get(full)
    }

    #[inline(always)]
    fn short_immediate(full: u128) -> Option<u32> {
        let (long, code) = (IMMEDIATE.get(full), Self::type_code(full));
        let short = match const { &LAYOUTS[G].immediate_types }.value(code) {
            Some(Type::F) if is_gen12::<G>() => long >> 20,
            Some(Type::HF) if is_gen12::<G>() => long >> 4,
            Some(ty) if ty.bytes() < 8 => long,
            _ => return None,
        } & Self::FORM.immediate.get(u128::MAX);
        (Self::long_immediate(short, code) == long).then_some(short)
    }

    /// Up to Gen11 an immediate is sign-extended. Gen12 extends it by type, and keeps the top bits of a float.
    #[inline(always)]
    fn long_immediate(short: u32, code: u32) -> u32 {
        let unused = 32 - Self::FORM.immediate.width();
        let signed = ((short << unused) as i32 >> unused) as u32;
        if !is_gen12::<G>() {
            return signed;
        }
        let (kept, factor) = Self::EXTENSIONS[code as usize & 15];
        (signed & kept) * factor
    }
}

#[inline(always)]
const fn is_gen12<const G: usize>() -> bool {
    const { LAYOUTS[G].target.generation() as u8 >= Generation::Gen12 as u8 }
}

/// Only from Gen11 does `math` of one source have a format of its own.
#[inline(always)]
fn is_unary_math<const G: usize>(full: u128) -> bool {
    let layout = const { &LAYOUTS[G] };
    let function = MathFn::from_number(layout.header.function.get(full) as u8);
    layout.target.generation() >= Generation::Gen11 && function.is_some_and(|function| function.source_count() == 1)
}

/// The bits that mean nothing in an instruction of this shape.
const fn ignored(generation: usize, shape: usize) -> u128 {
    let [src0, src1] = &LAYOUTS[generation].src;
    match shape {
        ONE_IMMEDIATE => src0.byte.mask(),
        ONE_REGISTER => src1.byte.mask(),
        _ => 0,
    }
}

/// What an opcode's number tells of an instruction's shape.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    TwoSources,
    OneSource,
    Math,
    ThreeSources,
    Matrices,
    /// There is no compact form, or no such opcode.
    None,
}

impl Family {
    const fn of<const G: usize>(opcode: Opcode) -> Self {
        let forms = forms(LAYOUTS[G].target.generation());
        match opcode.format() {
            Format::Ternary if forms.ternary.is_some() && !matches!(opcode, Opcode::Bfn) => Self::ThreeSources,
            Format::Matrix if forms.matrix.is_some() => Self::Matrices,
            Format::Ternary | Format::Matrix => Self::None,
            Format::Send if is_gen12::<G>() || matches!(opcode, Opcode::Sends | Opcode::Sendsc) => Self::None,
            _ if matches!(opcode, Opcode::Math) => {
                if is_gen12::<G>() {
                    Self::None
                } else {
                    Self::Math
                }
            }
            Format::Unary => Self::OneSource,
            _ => Self::TwoSources,
        }
    }

    /// That of the opcode in the low bits of an instruction, compacted or not.
    #[inline(always)]
    fn in_bits<const G: usize>(bits: u128) -> Self {
        let by_number = const {
            &table!(number < 128 => match opcode_of::<G>(number as u128) {
                Some(opcode) => Self::of::<G>(opcode),
                None => Self::None,
            }, Self::None)
        };
        by_number[OPCODE.get(bits) as usize]
    }
}

/// Evaluates `$body` with the constant `$SHAPE` set to the shape of an instruction, or else `$otherwise`. `$full` has
/// the bits that tell immediates, and the function of `math`.
macro_rules! for_shape {
    ($family:expr, $full:expr, $SHAPE:ident => $body:expr, $otherwise:expr) => {{
        macro_rules! with {
            ($shape:expr) => {{
                const $SHAPE: usize = $shape;
                $body
            }};
        }
        let (family, full, [src0, src1]) = ($family, $full, const { &LAYOUTS[G].src });
        if family as u8 <= Family::Math as u8 {
            if src0.is_immediate_in(full) {
                with!(ONE_IMMEDIATE)
            } else if family == Family::OneSource
                || !is_gen12::<G>() && family == Family::Math && is_unary_math::<G>(full)
            {
                with!(ONE_REGISTER)
            } else if src1.is_immediate_in(full) {
                with!(REGISTER_AND_IMMEDIATE)
            } else {
                with!(TWO_REGISTERS)
            }
        } else if family == Family::ThreeSources {
            with!(THREE_SOURCES)
        } else if const { forms(LAYOUTS[G].target.generation()).matrix.is_some() } && family == Family::Matrices {
            with!(MATRICES)
        } else {
            $otherwise
        }
    }};
}

#[inline(never)]
fn compact_on<const G: usize>(full: u128) -> Option<u64> {
    if const { Opcode::Dim.exists_on(LAYOUTS[G].target) } && opcode_of::<G>(full) == Some(Opcode::Dim) {
        return None;
    }
    for_shape!(Family::in_bits::<G>(full), full, SHAPE => Compactor::<G, SHAPE>::compact(full), None)
}

#[inline(always)]
pub(crate) fn expand_on<const G: usize>(compact: u64) -> Result<u128, DecodeError> {
    let compact = u128::from(compact);
    let types = &Compactor::<G, TWO_REGISTERS>::TABLES[1];
    // Wherever `math` has a compact form, its function keeps its place.
    let telling = types.entry(compact) | compact & const { LAYOUTS[G].header.function.mask() };
    for_shape!(Family::in_bits::<G>(compact), telling, SHAPE => Ok(Compactor::<G, SHAPE>::expand(compact)), {
        Err(no_compact_form::<G>(compact))
    })
}

#[cold]
#[inline(never)]
fn no_compact_form<const G: usize>(compact: u128) -> DecodeError {
    opcode_of::<G>(compact).map_or(DecodeError::Opcode(OPCODE.get(compact) as u8), |_| Part::Compaction.into())
}

/// Where the compact form of up to two sources, or of three, keeps a field that it copies. It may lack the top bits.
pub(crate) const fn copy_of(generation: Generation, is_ternary: bool, field: Field) -> Field {
    let mut copied = match forms(generation) {
        Forms { ternary: Some(form), .. } if is_ternary => form.copied,
        Forms { basic, .. } => basic.copied,
    };
    while let [(to, from), rest @ ..] = copied {
        if field.exists() && from.low() == field.low() {
            return *to;
        }
        copied = rest;
    }
    ABSENT
}

/// Whether to try the compact form unasked. Branches keep their size, so that no offset depends on itself.
#[inline]
pub(crate) fn may_compact(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode;
    (opcode.is_alu() || matches!(opcode, Opcode::Sync | Opcode::Dpas)) && !instruction.options.has(Options::NO_COMPACT)
}

/// The 64 bits that stand for a full instruction, if it has a compact form. Jump offsets are not adjusted.
#[inline]
pub fn compact(target: Target, full: u128) -> Option<u64> {
    of_generation!(target, G => compact_on::<G>, fn(u128) -> Option<u64>)(full)
}

/// The full instruction that a compact one stands for. Jump offsets are not adjusted.
///
/// # Errors
/// The bits are no compact instruction of the target.
pub fn expand(target: Target, compact: u64) -> Result<u128, DecodeError> {
    for_generation!(target, G => expand_on::<G>(compact))
}
