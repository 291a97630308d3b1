//! The parts that we know, each a row of capabilities and limits.

mod capabilities;
mod rows;

use core::{fmt, hash};

use self::capabilities::RESTRICTIONS;
use self::rows::{RegisterFile, Row};
use crate::{Arf, Type, Workaround};

/// A version of the instruction set. It selects field tables; passes ask [`Target`] for a capability instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Generation {
    /// Ivy Bridge.
    Gen7,
    /// Haswell.
    Gen75,
    /// Broadwell and Cherry View.
    Gen8,
    /// Skylake to Comet Lake, Apollo Lake and Gemini Lake.
    Gen9,
    /// Ice Lake.
    Gen11,
    /// Xe-LP: Tiger Lake to Raptor Lake.
    Gen12,
    /// Xe-HPG and Xe-LPG: Arc A, Meteor Lake and Arrow Lake.
    XeHpg,
    /// Lunar Lake and Battlemage.
    Xe2,
    /// Panther Lake.
    Xe3,
}

impl Generation {
    /// The number that Intel's manuals use, such as `7.5`.
    pub const fn number(self) -> &'static str {
        ["7", "7.5", "8", "9", "11", "12", "12.5", "20", "30"][self as usize]
    }
}

/// Some bits of an architecture register's first dword that help to number a hardware thread (IGC, `GetHWTID`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdField {
    /// The register.
    pub register: Arf,
    /// The lowest bit.
    pub shift: u32,
    /// How many bits.
    pub bits: u32,
    /// What their value is multiplied by.
    pub weight: u32,
}

/// The size that every target has, and that a [`Target`] starts with.
const USUAL_REGISTERS: u32 = 128;

/// The largest value that a query has on any target, with its largest register file.
macro_rules! largest {
    ($query:ident) => {{
        let (mut largest, mut at) = (0, 0);
        while at < Target::ALL.len() {
            let value = Target::ALL[at].with_register_count(u32::MAX).$query();
            if value > largest {
                largest = value;
            }
            at += 1;
        }
        largest
    }};
}

/// Capacities, for storage that must have room for any target. They grow with the rows.
impl Target {
    /// The largest [`Target::register_bytes`].
    pub const MAX_REGISTER_BYTES: u32 = largest!(register_bytes);
    /// The largest [`Target::register_count`].
    pub const MAX_REGISTERS: u32 = largest!(register_count);
    /// The largest [`Target::flag_count`].
    pub const MAX_FLAGS: u32 = largest!(flag_count);
    /// The largest [`Target::token_count`]. It is at most 32, so a set of tokens fits a `u32`.
    pub const MAX_TOKENS: u32 = largest!(token_count);
}

const _: () = assert!(Target::MAX_TOKENS <= u32::BITS);

/// The GPUs to make code for: a cheap handle to a row of capabilities and limits.
///
/// A constant such as [`Target::SKL`] stands for all parts of its products, and has the limits of the smallest; only
/// Elkhart Lake's parts with 28 threads must be named. A product's name or a PCI id stands for fewer parts. Two targets
/// are equal if the same instructions and workarounds serve both, even where their
/// [thread counts](Target::max_threads_per_group) or [register counts](Target::register_count) differ.
#[derive(Clone, Copy)]
pub struct Target {
    row: &'static Row,
    row_index: u8,
    threads: u8,
    file: RegisterFile,
    /// The index of the one product that it stands for.
    pub(crate) product: Option<u8>,
}

impl Target {
    /// Ivy Bridge (Gen7).
    pub const IVB: Self = Self::of(&rows::IVB);
    /// Haswell (Gen7.5).
    pub const HSW: Self = Self::of(&rows::HSW);
    /// Broadwell (Gen8).
    pub const BDW: Self = Self::of(&rows::BDW);
    /// Cherry View and Braswell (Gen8, low power).
    pub const CHV: Self = Self::of(&rows::CHV);
    /// Skylake to Comet Lake (Gen9).
    pub const SKL: Self = Self::of(&rows::SKL);
    /// Broxton, Apollo Lake and Gemini Lake (Gen9, low power).
    pub const BXT: Self = Self::of(&rows::BXT);
    /// Ice Lake (Gen11).
    pub const ICL: Self = Self::of(&rows::ICL);
    /// Tiger Lake to Raptor Lake (Xe-LP).
    pub const TGL: Self = Self::of(&rows::TGL);
    /// Alchemist: Arc A and Flex (Xe-HPG).
    pub const DG2: Self = Self::of(&rows::DG2);
    /// Meteor Lake and Arrow Lake (Xe-LPG).
    pub const MTL: Self = Self::of(&rows::MTL);
    /// Lunar Lake (Xe2).
    pub const LNL: Self = Self::of(&rows::LNL);
    /// Battlemage: Arc B (Xe2).
    pub const BMG: Self = Self::of(&rows::BMG);
    /// Panther Lake and Wildcat Lake (Xe3).
    pub const PTL: Self = Self::of(&rows::PTL);
    pub(crate) const XE_HPG_AND_LPG: Self = Self::of(&rows::XE_HPG_AND_LPG);
    pub(crate) const GEN8: Self = Self::of(&rows::GEN8);
    pub(crate) const RPL: Self = Self::of(&rows::RPL);
    /// Every target, oldest first.
    pub const ALL: &'static [Self] = &[
        Self::IVB,
        Self::HSW,
        Self::BDW,
        Self::CHV,
        Self::SKL,
        Self::BXT,
        Self::ICL,
        Self::TGL,
        Self::DG2,
        Self::MTL,
        Self::LNL,
        Self::BMG,
        Self::PTL,
    ];

    const fn of(row: &'static Row) -> Self {
        let (threads, file) = (row.max_threads_per_group, row.register_files[0]);
        Self { row, row_index: row.index(), threads, file, product: None }.with_register_count(USUAL_REGISTERS)
    }

    /// How many rows there are. Code that is compiled once for each takes the row's index as a constant.
    pub(crate) const ROWS: usize = rows::ALL.len();

    /// The index of its row.
    #[inline(always)]
    pub(crate) const fn row_index(self) -> usize {
        self.row_index as usize % Self::ROWS
    }

    /// The target of the row with this index.
    pub(crate) const fn of_row(index: usize) -> Self {
        Self::of(rows::ALL[index])
    }

    /// The same target, whose row is known to be `ROW`, so that the compiler can answer all that the row does.
    #[inline(always)]
    pub(crate) const fn in_row<const ROW: usize>(self) -> Self {
        let row = const { rows::ALL[ROW] };
        Self { row, file: if let [only] = row.register_files { *only } else { self.file }, ..self }
    }

    /// Whether code that was compiled for this target is right on every part that `device` stands for. The size of a
    /// group is a matter of each launch.
    pub fn runs_on(self, device: Self) -> bool {
        let allowed = |target: Self| target.row.capabilities ^ RESTRICTIONS;
        self.generation() == device.generation()
            && allowed(self) & !allowed(device) == 0
            && device.row.workarounds & !self.row.workarounds == 0
    }

    /// The name that selects its row.
    pub(crate) fn row_name(self) -> &'static str {
        self.row.own_name()
    }

    /// Whether its limit on the threads of a group is the row's own.
    pub(crate) fn has_default_threads(self) -> bool {
        self.threads == self.row.max_threads_per_group
    }

    /// The short name, such as `skl`.
    pub const fn name(self) -> &'static str {
        self.row.name
    }

    /// The code name of the first product, such as `Skylake`.
    pub const fn code_name(self) -> &'static str {
        self.row.code_name
    }

    /// The version of the instruction set.
    #[inline]
    pub const fn generation(self) -> Generation {
        self.row.generation
    }

    /// The size of a general register, a power of two.
    #[inline]
    pub const fn register_bytes(self) -> u32 {
        self.row.register_bytes
    }

    /// The dwords in a general register: the narrowest width of a kernel, and of a message.
    #[inline]
    pub const fn native_width(self) -> u8 {
        (self.row.register_bytes / 4) as u8
    }

    /// How many general registers a thread has: 128, unless [another count](Target::with_register_count) was chosen.
    #[inline]
    pub const fn register_count(self) -> u32 {
        self.file.registers as u32
    }

    /// The counts that a kernel can choose from, smallest first. More registers leave room for fewer threads.
    pub fn register_counts(self) -> impl DoubleEndedIterator<Item = u32> + Clone {
        self.row.register_files.iter().map(|file| file.registers.into())
    }

    /// This target with the smallest of its [register files](Target::register_counts) that has `count` registers, or
    /// else with the largest.
    #[must_use]
    pub const fn with_register_count(self, count: u32) -> Self {
        let (files, mut at) = (self.row.register_files, 0);
        while at + 1 < files.len() && (files[at].registers as u32) < count {
            at += 1;
        }
        Self { file: files[at], ..self }
    }

    /// How many threads an EU holds, each with [this many registers](Target::register_count).
    pub const fn threads_per_eu(self) -> u32 {
        self.file.threads_per_eu as u32
    }

    /// How many EUs share a work group and its local memory, in a subslice of full size.
    pub const fn eus_per_subslice(self) -> u32 {
        self.row.eus_per_subslice as u32
    }

    /// The bits of a general register's number that choose its bank. The last two sources of an instruction with three
    /// take longer to read if they are different registers of one bank.
    #[inline]
    pub const fn bank_bits(self) -> u32 {
        self.row.bank_bits
    }

    /// The size of all general registers together.
    #[inline]
    pub const fn register_file_bytes(self) -> u32 {
        self.register_count() * self.row.register_bytes
    }

    /// How many general registers it takes to hold `bytes` bytes.
    #[inline]
    pub const fn registers_for(self, bytes: u32) -> u32 {
        let size = self.row.register_bytes;
        ((bytes as u64 + size as u64 - 1) >> size.trailing_zeros()) as u32
    }

    /// How many accumulators there are, from acc0 up.
    pub const fn accumulator_count(self) -> u32 {
        match self.has_separate_pipes() {
            true if self.register_count() == 256 => 8,
            true => 4,
            false => 2,
        }
    }

    /// How many 16-bit addresses `a0` holds.
    #[inline]
    pub const fn address_registers(self) -> u32 {
        self.row.address_registers
    }

    /// How many 16-bit flags there are, from f0.0 up.
    #[inline]
    pub const fn flag_count(self) -> u32 {
        self.row.flag_count
    }

    /// How many [tokens](crate::Token) a thread has: none without a software scoreboard.
    #[inline]
    pub const fn token_count(self) -> u32 {
        self.file.tokens as u32
    }

    /// The lowest register that may hold the payload of the message that ends a thread.
    #[inline]
    pub const fn first_end_of_thread_register(self) -> u32 {
        self.register_count().saturating_sub(self.row.end_of_thread_registers)
    }

    /// The most scratch memory that a thread can have.
    pub const fn max_scratch_bytes(self) -> u32 {
        self.row.max_scratch_bytes
    }

    /// The most registers that one scratch block message moves.
    pub const fn max_scratch_block(self) -> u32 {
        self.row.max_scratch_block
    }

    /// The most local memory that a work group can have.
    pub const fn max_slm_bytes(self) -> u32 {
        self.row.max_slm_bytes
    }

    /// The most hardware threads in a work group, on the smallest part that this target stands for. A large
    /// register file lowers it.
    pub const fn max_threads_per_group(self) -> u32 {
        let resident = self.eus_per_subslice() * self.threads_per_eu();
        if self.register_count() > USUAL_REGISTERS && resident < self.threads as u32 {
            resident
        } else {
            self.threads as u32
        }
    }

    /// This target with another limit on the threads of a group, for a driver that has counted a subslice's threads.
    /// The hardware's descriptor holds 1 to 64, or on Xe-HPG 128, and the limit is clamped to that.
    #[must_use]
    pub const fn with_max_threads_per_group(self, threads: u32) -> Self {
        let most = if self.row.max_threads_per_group > 64 { self.row.max_threads_per_group } else { 64 };
        let threads = match threads {
            0 => 1,
            _ if threads < most as u32 => threads as u8,
            _ => most,
        };
        Self { threads, ..self }
    }

    /// The bits of r0.2 that a barrier message copies.
    pub const fn barrier_id_mask(self) -> u32 {
        self.row.barrier_id_mask
    }

    /// The bits that a hardware thread's number may have. They lie in r0.5, unless there are
    /// [fields](Target::thread_id_fields).
    pub const fn thread_id_mask(self) -> u32 {
        self.row.thread_id_mask
    }

    /// From Xe-HPG, what adds up to the number of the hardware thread, the lightest first.
    pub const fn thread_id_fields(self) -> &'static [IdField] {
        self.row.thread_id_fields
    }

    /// Whether code for this target must apply a workaround.
    #[inline]
    pub const fn needs(self, workaround: Workaround) -> bool {
        self.row.workarounds & Workaround::set(&[workaround]) != 0
    }

    /// Whether operands can have this type.
    #[inline]
    pub const fn has_type(self, ty: Type) -> bool {
        match ty {
            Type::HF => self.has_fp16(),
            Type::Q | Type::UQ => self.has_int64(),
            Type::DF => self.has_fp64() || self.generation() as u8 <= Generation::Gen75 as u8,
            Type::NF => matches!(self.generation(), Generation::Gen11 | Generation::Gen12),
            Type::BF => self.has_bfloat(),
            Type::VF => self.generation() as u8 <= Generation::XeHpg as u8,
            _ => !ty.is_matrix_element(),
        }
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.row_index == other.row_index
    }
}

impl Eq for Target {}

impl hash::Hash for Target {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.row.name.hash(state);
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.row.name)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.row.name)
    }
}
