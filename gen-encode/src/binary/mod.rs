//! Instructions to bits and back. Each format's module holds both directions.
//!
//! The code is generic over the generation, so that every field position is a constant once compiled. It is also
//! compiled twice. The quick copy serves most instructions: it leaves out the rare cases, and does not tell what is
//! wrong. Whatever it gives up on goes through the exact copy.

/// `array::from_fn` for constants. `$filler` is any value of the elements' type.
macro_rules! table {
    ($index:ident < $length:expr => $element:expr, $filler:expr) => {{
        let (mut table, mut $index) = ([$filler; $length], 0);
        while $index < table.len() {
            table[$index] = $element;
            $index += 1;
        }
        table
    }};
}
pub(crate) use table;

mod basic;
mod branch;
pub(crate) mod field;
mod header;
pub(crate) mod layout;
mod lookup;
mod matrix;
mod meanings;
mod quick;
mod send;
pub(crate) mod swsb;
mod ternary;

use gen_isa::{Format, Generation, Instruction, Opcode, Options, Target};

use self::field::{Field, is_void};
use self::layout::{COMPACTED, LAYOUTS, Layout, OPCODE};
use self::lookup::Lookups;
use self::meanings::Meanings;
use self::quick::Way;
pub(crate) use self::quick::without_options;
pub(crate) use self::send::always_states_length;
pub(crate) use self::ternary::ternary_region;
use crate::{DecodeError, EncodeError, Part};

type Encoding<T = ()> = Result<T, EncodeError>;
type Decoding<T> = Result<T, DecodeError>;

/// Evaluates `$body` with the constant `$G` set to the index of the target's layout.
macro_rules! for_generation {
    ($target:expr, $G:ident => $body:expr) => {
        $crate::binary::for_generation!($target, $G => $body; 0 1 2 3 4 5 6 7 8 9)
    };
    ($target:expr, $G:ident => $body:expr; $($index:literal)*) => {
        match $crate::binary::layout::index_of($target) {
            $($index => {
                const $G: usize = $index;
                $body
            })*
            _ => unreachable!("every layout's index is listed"),
        }
    };
}
pub(crate) use for_generation;

/// The instance of a function for the target's generation, from a table. It must not depend on what sets Broadwell's
/// layout apart from its generation's.
macro_rules! of_generation {
    ($target:expr, $G:ident => $function:expr, $type:ty) => {
        $crate::binary::of_generation!($target, $G => $function, $type; 0 1 2 3 4 5 6 7 8)
    };
    ($target:expr, $G:ident => $function:expr, $type:ty; $($index:literal)*) => {{
        const TABLE: &[$type; $crate::binary::layout::LAYOUTS.len() - 1] = &[$({
            const $G: usize = $index;
            $function
        }),*];
        TABLE[$target.generation() as usize]
    }};
}
pub(crate) use of_generation;

/// The 128 bits of an instruction of generation `G`, while they are written or read.
#[derive(Clone, Copy)]
struct Bits<const G: usize, const QUICK: bool = false>(u128);

impl<const G: usize, const QUICK: bool> Bits<G, QUICK> {
    const LAYOUT: &'static Layout = &LAYOUTS[G];
    const TARGET: Target = LAYOUTS[G].target;
    const GENERATION: Generation = Self::TARGET.generation();
    const REGISTER_BYTES: u32 = Self::TARGET.register_bytes();
    const LOOKUPS: &'static Lookups = Bits::<G>::OWN_LOOKUPS;
    const MEANINGS: &'static Meanings = Bits::<G>::OWN_MEANINGS;

    /// Whether `opcode` is `special`, which is one that the quick copy never meets.
    #[inline(always)]
    fn is(opcode: Opcode, special: Opcode) -> bool {
        debug_assert!(Way::of(special) == Way::Exact);
        !QUICK && special.exists_on(Self::TARGET) && opcode == special
    }

    #[inline(always)]
    fn is_macro(instruction: &Instruction) -> bool {
        !QUICK && instruction.is_macro()
    }

    /// The quick copy takes no option that has bits of its own.
    #[inline(always)]
    fn has(instruction: &Instruction, options: Options) -> bool {
        !QUICK && instruction.options.has(options)
    }

    /// Starts a case that the quick copy gives up on.
    #[inline(always)]
    fn rarely() -> Result<(), Part> {
        core::hint::cold_path();
        require(!QUICK, Part::File)
    }

    /// Writes what a table gives. The quick copy lets [`VOID`](field::VOID) in, to find it at the end.
    #[inline(always)]
    fn put_found(&mut self, bits: u128, error: impl Into<EncodeError>) -> Encoding {
        if !QUICK && is_void(bits) {
            core::hint::cold_path();
            return Err(error.into());
        }
        self.0 |= bits;
        Ok(())
    }

    /// Writes a value that is known to fit.
    #[inline(always)]
    fn put(&mut self, field: Field, value: impl Into<u32>) {
        let value = value.into();
        debug_assert!(field.fits(value));
        self.0 |= field.place(value);
    }

    #[inline(always)]
    fn try_put(&mut self, field: Field, value: impl Into<u32>, part: Part) -> Encoding {
        let value = value.into();
        require(field.fits(value), part)?;
        self.put(field, value);
        Ok(())
    }

    #[inline(always)]
    fn try_put_signed(&mut self, field: Field, value: i32, part: Part) -> Encoding {
        let bits = field.place(value as u32 & field.get(u128::MAX));
        require(field.get_signed(bits) == value, part)?;
        self.0 |= bits;
        Ok(())
    }

    #[inline(always)]
    fn get(self, field: Field) -> u32 {
        field.get(self.0)
    }

    #[inline(always)]
    fn byte(self, field: Field) -> u8 {
        field.get(self.0) as u8
    }

    #[inline(always)]
    fn is_set(self, field: Field) -> bool {
        field.get(self.0) != 0
    }

    /// Whether of the bits of `mask`, just those of `set` are. It takes the halves one by one, which is less work.
    #[inline(always)]
    fn has_only(self, mask: u128, set: u128) -> bool {
        let differences = self.0 & mask ^ set;
        if differences as u64 != 0 {
            core::hint::cold_path();
            return false;
        }
        if differences >> 64 != 0 {
            core::hint::cold_path();
            return false;
        }
        true
    }

    #[inline(always)]
    fn of_opcode(opcode: Opcode) -> Encoding<Self> {
        let mut bits = Self(0);
        bits.put_found(Self::LOOKUPS.opcodes.get(opcode as usize), EncodeError::Opcode(opcode)).map(|()| bits)
    }
}

/// The options that only choose between the two sizes.
const SIZES: Options = Options::COMPACTED.with(Options::NO_COMPACT, true);

/// The exact copy.
impl<const G: usize> Bits<G> {
    /// The quick copy shares these tables.
    const OWN_LOOKUPS: &'static Lookups = &Lookups::new(Self::LAYOUT);
    const OWN_MEANINGS: &'static Meanings = &Meanings::new(Self::LAYOUT);

    #[inline(never)]
    fn encode(instruction: &Instruction) -> Encoding<u128> {
        let (opcode, bits) = (instruction.opcode, Self::of_opcode(instruction.opcode)?);
        let with_format: fn(Self, &Instruction) -> Encoding<Self> = match opcode.format() {
            Format::Unary | Format::Binary => Self::with_basic,
            Format::Ternary => Self::with_ternary,
            Format::Matrix => Self::with_matrix,
            Format::Send => Self::with_send,
            Format::Branch => Self::with_branch,
            Format::Sync => Self::with_sync,
            _ => Self::with_nullary,
        };
        with_format(bits, instruction).map(|bits| bits.0)
    }

    #[inline(never)]
    fn decode(self, instruction: &mut Instruction) -> Decoding<()> {
        let opcode = opcode_of::<G>(self.0).ok_or(DecodeError::Opcode(self.byte(OPCODE)))?;
        match opcode.format() {
            Format::Ternary => self.ternary(opcode, instruction),
            Format::Send => self.send(opcode, instruction),
            _ => self.decode_other(opcode, instruction),
        }
    }

    #[inline(never)]
    fn decode_other(self, opcode: Opcode, instruction: &mut Instruction) -> Decoding<()> {
        *instruction = match opcode.format() {
            format @ (Format::Unary | Format::Binary) => {
                return self.basic(opcode, format == Format::Binary, instruction);
            }
            Format::Matrix => self.matrix(opcode)?,
            Format::Branch => self.branch(opcode, if self.is_set(COMPACTED) { 8 } else { 16 })?,
            Format::Sync => self.sync(opcode)?,
            _ => self.nullary(opcode)?,
        };
        Ok(())
    }
}

#[inline(always)]
fn require(holds: bool, part: Part) -> Result<(), Part> {
    if !holds {
        core::hint::cold_path();
        return Err(part);
    }
    Ok(())
}

/// The opcode in the low bits of an instruction, compacted or not.
#[inline(always)]
pub(crate) const fn opcode_of<const G: usize>(bits: u128) -> Option<Opcode> {
    if let Some((opcode, _)) = Bits::<G>::MEANINGS.opcodes[OPCODE.get(bits) as usize] { Some(opcode) } else { None }
}

/// The 16-byte form, whether or not the instruction is marked as compacted.
#[inline(always)]
pub(crate) fn native(target: Target, instruction: &Instruction) -> Encoding<u128> {
    match instruction.options.with(SIZES, false) {
        Options::NONE if let Some(bits) = without_options(target, instruction) => Ok(bits),
        _ => native_exactly(target, instruction),
    }
}

#[cold]
#[inline(never)]
pub(crate) fn native_exactly(target: Target, instruction: &Instruction) -> Encoding<u128> {
    for_generation!(target, G => Bits::<G>::encode(instruction))
}

/// Reads the instruction with these 16 bytes. If they were expanded from 8, they still have the compact bit. After an
/// error, `instruction` may hold anything.
#[inline(always)]
pub(crate) fn from_native<const G: usize>(bits: u128, instruction: &mut Instruction) -> Decoding<()> {
    if Bits::<G, true>(bits).decode(instruction).is_some() {
        return Ok(());
    }
    core::hint::cold_path();
    Bits::<G>(bits).decode(instruction)
}
