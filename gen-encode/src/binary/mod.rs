//! Instructions to bits and back. Each format's module holds both directions.
//!
//! The code is generic over the generation, so that every field position is a constant once compiled.

mod basic;
mod branch;
pub(crate) mod field;
mod header;
pub(crate) mod layout;
mod matrix;
mod send;
pub(crate) mod swsb;
mod ternary;

use gen_isa::{Format, Generation, Instruction, Opcode, Options, Target};

use self::field::Field;
use self::layout::{LAYOUTS, Layout, OPCODE};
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

/// The 128 bits of an instruction of generation `G`, while they are written or read.
#[derive(Clone, Copy)]
struct Bits<const G: usize>(u128);

impl<const G: usize> Bits<G> {
    const LAYOUT: &'static Layout = &LAYOUTS[G];
    const TARGET: Target = LAYOUTS[G].target;
    const GENERATION: Generation = Self::TARGET.generation();
    const REGISTER_BYTES: u32 = Self::TARGET.register_bytes();
    const OPCODES: &'static [Option<Opcode>; 128] = &opcodes_by_number(Self::TARGET);
    const OPCODE_NUMBERS: &'static [u8; 128] = &numbers_by_opcode(Self::TARGET);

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

    #[inline(always)]
    fn of_opcode(opcode: Opcode) -> Encoding<Self> {
        let (mut bits, number) = (Self(0), Self::OPCODE_NUMBERS[opcode as usize & 127]);
        bits.try_put(OPCODE, number, Part::Function).map_err(|_| EncodeError::Opcode(opcode))?;
        Ok(bits)
    }

    /// [`Bits::encode`] for most arithmetic. The same code is inlined here, where the compiler can drop the rare cases
    /// and the details of errors.
    #[inline(always)]
    fn encode_common(instruction: &Instruction) -> Option<u128> {
        let Instruction { opcode, options, dst, .. } = instruction;
        let has_options = options.with(Options::COMPACTED | Options::NO_COMPACT, false) != Options::NONE;
        if !is_plain(*opcode) || has_options || dst.region().width() != 1 {
            return None;
        }
        Some(Self::of_opcode(*opcode).ok()?.with_basic(instruction).ok()?.0)
    }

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

    /// The fields that most arithmetic has as zero.
    const RARE: u128 = {
        let Layout { header, dst, .. } = Self::LAYOUT;
        let dependencies = header.no_dd_check.mask() | header.no_dd_clear.mask() | header.thread_control.mask();
        let control = if Self::TARGET.has_accumulator_write_control() { header.control.mask() } else { 0 };
        header.align16.mask() | header.breakpoint.mask() | dependencies | control | dst.indirect.mask()
    };

    /// As for encoding, most arithmetic has its own copy of the code, in which the compiler knows what is zero
    /// and drops the details of errors.
    #[inline(always)]
    fn decode(self, compacted: bool, instruction: &mut Instruction) -> Decoding<()> {
        let opcode = Self::OPCODES[usize::from(self.byte(OPCODE))].filter(|&opcode| is_plain(opcode));
        let common = opcode.filter(|_| self.0 & Self::RARE == 0);
        if common.is_none_or(
            #[inline(always)]
            |opcode| Self(self.0 & !Self::RARE).basic::<true>(opcode, instruction).is_err(),
        ) {
            self.decode_any(compacted, instruction)?;
        }
        instruction.options = instruction.options.with(Options::COMPACTED, compacted);
        Ok(())
    }

    #[inline(never)]
    fn decode_any(self, compacted: bool, instruction: &mut Instruction) -> Decoding<()> {
        let number = self.byte(OPCODE);
        let opcode = Self::OPCODES[usize::from(number)].ok_or(DecodeError::Opcode(number))?;
        *instruction = match opcode.format() {
            Format::Unary | Format::Binary => return self.basic::<false>(opcode, instruction),
            Format::Ternary => return self.ternary(opcode, instruction),
            Format::Send => return self.send(opcode, instruction),
            Format::Matrix => self.matrix(opcode)?,
            Format::Branch => self.branch(opcode, if compacted { 8 } else { 16 })?,
            Format::Sync => self.sync(opcode)?,
            _ => self.nullary(opcode)?,
        };
        Ok(())
    }
}

/// Whether an opcode has one or two sources, and nothing special in its encoding.
#[inline(always)]
fn is_plain(opcode: Opcode) -> bool {
    matches!(opcode.format(), Format::Unary | Format::Binary) && !matches!(opcode, Opcode::Math | Opcode::Dim)
}

#[inline(always)]
fn require(holds: bool, part: Part) -> Result<(), Part> {
    if !holds {
        core::hint::cold_path();
        return Err(part);
    }
    Ok(())
}

const fn opcodes_by_number(target: Target) -> [Option<Opcode>; 128] {
    let (mut table, mut at) = ([None; 128], 0);
    while at < Opcode::ALL.len() {
        if let (Some(number), true) = (Opcode::ALL[at].number(target.generation()), Opcode::ALL[at].exists_on(target)) {
            table[number as usize] = Some(Opcode::ALL[at]);
        }
        at += 1;
    }
    table
}

/// Opcodes that the generation lacks get a number that does not fit.
const fn numbers_by_opcode(target: Target) -> [u8; 128] {
    let (mut table, mut at) = ([u8::MAX; 128], 0);
    while at < Opcode::ALL.len() {
        if let (Some(number), true) = (Opcode::ALL[at].number(target.generation()), Opcode::ALL[at].exists_on(target)) {
            table[at] = number;
        }
        at += 1;
    }
    table
}

/// The opcode in the low bits of an instruction, compacted or not.
#[inline(always)]
pub(crate) fn opcode_of<const G: usize>(bits: u128) -> Option<Opcode> {
    Bits::<G>::OPCODES[OPCODE.get(bits) as usize]
}

/// The 16-byte form, whether or not the instruction is marked as compacted.
#[inline(never)]
pub(crate) fn native<const G: usize>(instruction: &Instruction) -> Encoding<u128> {
    Bits::<G>::encode_common(instruction).map_or_else(|| Bits::<G>::encode(instruction), Ok)
}

/// Reads the instruction with these 16 bytes, which may have been expanded from a `compacted` one.
#[inline(always)]
pub(crate) fn from_native<const G: usize>(bits: u128, compacted: bool, instruction: &mut Instruction) -> Decoding<()> {
    Bits::<G>(bits).decode(compacted, instruction)
}
