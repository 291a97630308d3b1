//! The parts that we know, each a row of capabilities and limits.
//!
//! Sources: Mesa's `intel_device_info.c` and `brw_fs_nir.cpp`, and IGC's `HWCaps.inc`.

use core::{fmt, hash};

use crate::Workaround::{self, *};
use crate::{Arf, Type};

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

/// Declares the capability bits, and the query for each.
macro_rules! capabilities {
    ($($(#[$doc:meta])* $query:ident: $name:ident = $bit:literal;)*) => {
        $(const $name: u64 = 1 << $bit;)*
        impl Target {
            $($(#[$doc])* #[inline] pub const fn $query(self) -> bool { self.row.capabilities & $name != 0 })*
        }
    };
}

capabilities! {
    /// Double precision, with immediates and fused arithmetic. Gen7 has the `df` type ([`Target::has_type`]) alone.
    has_fp64: FP64 = 0;
    /// The `hf` type. Without it, `f32to16` and `f16to32` convert.
    has_fp16: FP16 = 1;
    /// The `q` and `uq` types.
    has_int64: INT64 = 2;
    /// `mul` of two dwords with no further restriction. Without it, one factor should be a word.
    has_dword_multiply: DWORD_MULTIPLY = 3;
    /// Sends that take their payload from two register ranges.
    has_split_send: SPLIT_SEND = 4;
    /// `goto` and `join`.
    has_goto: GOTO = 5;
    /// Messages with 64-bit addresses.
    has_a64: A64 = 6;
    /// Scattered and untyped messages with 64-bit addresses for 16 lanes. Atomics always take 8.
    has_a64_simd16: A64_SIMD16 = 7;
    /// Branches and arithmetic over 32 lanes in one instruction.
    has_simd32: SIMD32 = 8;
    /// Three-source instructions with Align1 regions and 16-bit immediates.
    has_align1_ternary: ALIGN1_TERNARY = 9;
    /// The Align16 access mode.
    has_align16: ALIGN16 = 10;
    /// `rol` and `ror`.
    has_rotate: ROTATE = 11;
    /// A byte as the second source.
    has_byte_src1: BYTE_SRC1 = 12;
    /// The low-power parts' rule that all operands of a 64-bit operation share one pitch and offset.
    has_strict_64bit_regions: STRICT_64BIT = 13;
    /// Dependencies are stated by software ([`crate::Swsb`]).
    has_software_scoreboard: SCOREBOARD = 14;
    /// Two threads share an instruction stream, so a block may run with no lane enabled.
    has_fused_eus: FUSED_EUS = 15;
    /// Atomic minimum, maximum and compare-exchange of floats.
    has_float_atomics: FLOAT_ATOMICS = 16;
    /// Atomics on 16-bit values.
    has_word_atomics: WORD_ATOMICS = 17;
    /// A second data-cache port, which serves the untyped messages.
    has_data_cache1: DATA_CACHE1 = 18;
    /// Local memory lies outside the L3 cache and needs a fence of its own.
    has_local_fence: LOCAL_FENCE = 19;
    /// A negated source of a logic operation is inverted bitwise.
    has_logic_not_modifier: LOGIC_NOT = 20;
    /// The kernel must copy its local-memory index from r0.0 bits 27:24 to sr0.1 bits 11:8.
    has_manual_slm_index: MANUAL_SLM_INDEX = 21;
    /// `math` on halves.
    has_half_math: HALF_MATH = 22;
    /// A forward `goto` takes the lanes whose predicate is true. Otherwise it takes those where it is false, like `if`.
    goto_jumps_on_true: GOTO_ON_TRUE = 23;
    /// Singles and halves in one arithmetic instruction, and packed halves as the result of a conversion.
    has_mixed_float: MIXED_FLOAT = 24;
    /// A `mul` of two dwords into the accumulator reads only the low word of its second source, as `mach` needs.
    multiplies_by_low_word: LOW_WORD_MULTIPLY = 25;
    /// Integers in the accumulator on any quarter. Without it, only the first 8 lanes may use it for them.
    has_integer_accumulator_quarters: ACCUMULATOR_QUARTERS = 26;
    /// Block messages to local memory.
    has_local_blocks: LOCAL_BLOCKS = 27;
    /// `bfi2` on 16 lanes in one instruction.
    has_wide_bit_insert: WIDE_BIT_INSERT = 29;
    /// The sampler's `sample_lz` and `ld_lz`. With them, a response that is too short drops the last channels.
    has_level_zero_lookups: LEVEL_ZERO_LOOKUPS = 30;
    /// A typed write must have a header.
    needs_typed_header: TYPED_HEADER = 31;
    /// The target's reference compiler writes a shift's constant count as a word: IGC does, and Beignet does not.
    #[doc(hidden)]
    prefers_word_shift_counts: WORD_SHIFT_COUNTS = 28;
    /// `madm`, with which division and square roots are correctly rounded.
    has_division_macros: DIVISION_MACROS = 32;
    /// `math` divides integers.
    has_integer_division: INTEGER_DIVISION = 33;
    /// Logic, compares and `sel` on qwords. Without them, qwords are only moved, added, shifted and rotated.
    has_int64_logic: INT64_LOGIC = 34;
    /// The data port's messages: blocks of owords, scratch blocks, typed writes and media blocks.
    has_data_port: DATA_PORT = 35;
    /// The load/store cache, which serves the untyped messages in the data port's place.
    has_load_store_cache: LOAD_STORE_CACHE = 36;
    /// A message to the load/store cache can add a constant to its addresses.
    has_message_offsets: MESSAGE_OFFSETS = 37;
    /// Messages that move a rectangle of a matrix in memory.
    has_2d_blocks: BLOCKS_2D = 38;
    /// A send can take its payload from the registers that `s0` lists.
    has_gather_send: GATHER_SEND = 39;
    /// `dpas`.
    has_matrix_unit: MATRIX_UNIT = 40;
    /// The `bf` type.
    has_bfloat: BFLOAT = 41;
    /// The hardware delivers only r0, the inline data and perhaps the local ids. The kernel loads the rest.
    loads_own_payload: OWN_PAYLOAD = 42;
    /// Integers and floats run in [pipes](crate::Pipe) of their own, which overtake each other.
    has_separate_pipes: SEPARATE_PIPES = 43;
    /// `math` runs in order, and takes no token.
    has_in_order_math: IN_ORDER_MATH = 44;
    /// Doubles run in the math pipe, slowly and out of order.
    has_doubles_in_math_pipe: DOUBLES_IN_MATH = 45;
    /// The rule that the vectors of a float or 64-bit operation lie as its result does.
    has_aligned_regions: ALIGNED_REGIONS = 46;
    /// The rule that bytes and words are packed closer only from certain places.
    has_narrow_packing_limits: NARROW_PACKING = 47;
    /// `{AccWrEn}`. Without it, `mach` always writes the accumulator, and `macl` gives the low half of a product.
    has_accumulator_write_control: ACCUMULATOR_CONTROL = 48;
    /// Predicates such as `any8h`, over a group of a stated size. Without them, `any` and `all` take all lanes.
    has_predicate_groups: PREDICATE_GROUPS = 49;
    /// The thread's end and its barriers both go to the gateway, and a barrier message counts the group's threads.
    has_counted_barriers: COUNTED_BARRIERS = 50;
}

/// A size of the register file, and what comes with it (IGC, `GRFMode` in `G4_Kernel.cpp`).
#[derive(Clone, Copy)]
struct RegisterFile {
    registers: u16,
    threads_per_eu: u8,
    tokens: u8,
}

const fn file(registers: u16, threads_per_eu: u8, tokens: u8) -> RegisterFile {
    RegisterFile { registers, threads_per_eu, tokens }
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

const fn id(register: Arf, shift: u32, bits: u32, weight: u32) -> IdField {
    IdField { register, shift, bits, weight }
}

/// The size that every target has, and that a [`Target`] starts with.
const USUAL_REGISTERS: u32 = 128;

struct Row {
    name: &'static str,
    /// What selects this row, where it is a variant of the one that `name` selects.
    variant: Option<&'static str>,
    code_name: &'static str,
    generation: Generation,
    capabilities: u64,
    register_bytes: u32,
    /// The sizes that a kernel can choose for its register file, smallest first.
    register_files: &'static [RegisterFile],
    /// How many EUs share a work group.
    eus_per_subslice: u8,
    bank_bits: u32,
    flag_count: u32,
    /// How many of the last registers may hold the payload that ends a thread.
    end_of_thread_registers: u32,
    address_registers: u32,
    max_scratch_bytes: u32,
    max_scratch_block: u32,
    max_slm_bytes: u32,
    max_threads_per_group: u8,
    barrier_id_mask: u32,
    thread_id_mask: u32,
    thread_id_fields: &'static [IdField],
    workarounds: u64,
}

const IVB: Row = Row {
    name: "ivb",
    variant: None,
    code_name: "Ivy Bridge",
    generation: Generation::Gen7,
    capabilities: (ALIGN16 | BYTE_SRC1 | LOW_WORD_MULTIPLY | TYPED_HEADER)
        | (INTEGER_DIVISION | DATA_PORT | ACCUMULATOR_CONTROL | PREDICATE_GROUPS),
    register_bytes: 32,
    register_files: &[file(128, 8, 0)],
    eus_per_subslice: 8,
    bank_bits: 0x41,
    flag_count: 4,
    end_of_thread_registers: 16,
    address_registers: 8,
    max_scratch_bytes: 12 << 10,
    max_scratch_block: 4,
    max_slm_bytes: 64 << 10,
    max_threads_per_group: 32,
    barrier_id_mask: 0x0f00_0000,
    thread_id_mask: 0x1ff,
    thread_id_fields: &[],
    workarounds: Workaround::set(&[NoStatelessByteMessages, StatelessHeader, PreferSurfaces, DwordNullInWideCompare]),
};
const HSW: Row = Row {
    name: "hsw",
    code_name: "Haswell",
    generation: Generation::Gen75,
    capabilities: IVB.capabilities | DATA_CACHE1 | MANUAL_SLM_INDEX | ACCUMULATOR_QUARTERS,
    register_files: &[file(128, 7, 0)],
    eus_per_subslice: 10,
    max_scratch_bytes: 2 << 20,
    max_threads_per_group: 64,
    workarounds: Workaround::set(&[NoStatelessByteMessages, StatelessHeader, PreferSurfaces]),
    ..IVB
};
const BDW: Row = Row {
    name: "bdw",
    code_name: "Broadwell",
    generation: Generation::Gen8,
    capabilities: IVB.capabilities & !LOW_WORD_MULTIPLY
        | ACCUMULATOR_QUARTERS
        | WORD_SHIFT_COUNTS
        | DATA_CACHE1
        | FP64
        | FP16
        | INT64
        | INT64_LOGIC
        | DIVISION_MACROS
        | DWORD_MULTIPLY
        | GOTO
        | A64
        | SIMD32
        | WIDE_BIT_INSERT
        | LOGIC_NOT,
    eus_per_subslice: 8,
    address_registers: 16,
    max_scratch_block: 8,
    max_threads_per_group: 42,
    workarounds: Workaround::set(&[SeparateFromLongMath, ReadFlagsAtEnd, NoStatelessByteMessages, StatelessHeader]),
    ..HSW
};
const CHV: Row = Row {
    name: "chv",
    code_name: "Cherry View",
    capabilities: BDW.capabilities & !DWORD_MULTIPLY | STRICT_64BIT | MIXED_FLOAT,
    ..BDW
};
/// What Broadwell and Cherry View both run.
const GEN8: Row = Row { variant: Some("gen8"), capabilities: CHV.capabilities & !MIXED_FLOAT, ..CHV };
const SKL: Row = Row {
    name: "skl",
    code_name: "Skylake",
    generation: Generation::Gen9,
    capabilities: BDW.capabilities & !TYPED_HEADER
        | (SPLIT_SEND | A64_SIMD16 | FLOAT_ATOMICS | HALF_MATH | MIXED_FLOAT | LEVEL_ZERO_LOOKUPS),
    barrier_id_mask: 0x8f00_0000,
    workarounds: Workaround::set(&[SeparateFromLongMath, ReadFlagsAtEnd, ResetNotification]),
    ..BDW
};
const BXT: Row = Row {
    name: "bxt",
    code_name: "Broxton",
    capabilities: SKL.capabilities & !DWORD_MULTIPLY | STRICT_64BIT,
    max_threads_per_group: 36,
    ..SKL
};
const ICL: Row = Row {
    name: "icl",
    code_name: "Ice Lake",
    generation: Generation::Gen11,
    capabilities: SKL.capabilities & !(FP64 | INT64 | INT64_LOGIC | DWORD_MULTIPLY | ALIGN16 | BYTE_SRC1)
        | (ALIGN1_TERNARY | ROTATE | LOCAL_FENCE | LOCAL_BLOCKS | GOTO_ON_TRUE),
    max_threads_per_group: 35,
    barrier_id_mask: 0x7f00_0000,
    thread_id_mask: 0x3ff,
    workarounds: Workaround::set(&[FenceAtEnd, ResetAddresses]),
    ..SKL
};
const TGL: Row = Row {
    name: "tgl",
    code_name: "Tiger Lake",
    generation: Generation::Gen12,
    capabilities: ICL.capabilities & !DIVISION_MACROS | SCOREBOARD | FUSED_EUS | WORD_ATOMICS,
    bank_bits: 0x0f,
    register_files: &[file(128, 7, 16)],
    eus_per_subslice: 16,
    max_threads_per_group: 64,
    workarounds: Workaround::set(&[
        ResetAddresses,
        DropKeptSources,
        FenceAtEnd,
        ClearAccumulatorAtEnd,
        UnmaskedWaits,
        WaitBeforeEnd,
        InstructionAfterEnd,
        WaitAfterIndirect,
        WaitForSharedRegister,
        StartWithLanes,
        SameHighAddress,
    ]),
    ..ICL
};
const RPL: Row =
    Row { variant: Some("rpl"), workarounds: TGL.workarounds & !Workaround::set(&[SameHighAddress]), ..TGL };
/// The workarounds of all later parts.
const FROM_XE_HPG: u64 = Workaround::set(&[ResetAddresses, UnmaskedWaits, OrderStateAcrossPipes]);
/// Those that Xe-HPG and Xe-LPG share.
const XE_HPG: u64 = FROM_XE_HPG
    | Workaround::set(&[
        StartWithLanes,
        KeepHeaderAtSplitBarrier,
        WaitBeforeAddressWrite,
        LocalLoadsFirst,
        IdleBeforeLargeEnd,
    ]);
const DG2: Row = Row {
    name: "dg2",
    code_name: "Alchemist",
    generation: Generation::XeHpg,
    capabilities: TGL.capabilities & !(INTEGER_DIVISION | MIXED_FLOAT)
        | (LOAD_STORE_CACHE | OWN_PAYLOAD | COUNTED_BARRIERS)
        | (MATRIX_UNIT | BFLOAT | SEPARATE_PIPES | ALIGNED_REGIONS),
    register_files: &[file(128, 8, 16), file(256, 4, 16)],
    bank_bits: 0x1e,
    max_scratch_bytes: 256 << 10,
    max_threads_per_group: 128,
    thread_id_mask: 0xfff,
    thread_id_fields: &[id(Arf::SR0, 0, 3, 1), id(Arf::SR0, 4, 2, 8), id(Arf::SR0, 7, 7, 32)],
    workarounds: XE_HPG | Workaround::set(&[FenceUncachedWrites, DropKeptMatrix, WaitBeforeEnd, InstructionAfterEnd]),
    ..TGL
};
const MTL: Row = Row {
    name: "mtl",
    code_name: "Meteor Lake",
    capabilities: DG2.capabilities & !(MATRIX_UNIT | BFLOAT) | FP64 | DOUBLES_IN_MATH,
    workarounds: XE_HPG | Workaround::set(&[SeparateResponse, ResponseInAllLanes]),
    ..DG2
};
/// What both of them run.
const XE_HPG_AND_LPG: Row = Row {
    variant: Some("gen12.5"),
    capabilities: MTL.capabilities & !FP64,
    workarounds: DG2.workarounds | MTL.workarounds,
    ..MTL
};
const LNL: Row = Row {
    name: "lnl",
    code_name: "Lunar Lake",
    generation: Generation::Xe2,
    capabilities: DG2.capabilities & !(DATA_PORT | FUSED_EUS | ACCUMULATOR_CONTROL | PREDICATE_GROUPS)
        | (FP64 | INT64 | DIVISION_MACROS | IN_ORDER_MATH | NARROW_PACKING)
        | (MESSAGE_OFFSETS | BLOCKS_2D),
    register_bytes: 64,
    register_files: &[file(128, 8, 16), file(256, 4, 32)],
    eus_per_subslice: 8,
    bank_bits: 0x0f,
    flag_count: 8,
    max_scratch_block: 4,
    max_slm_bytes: 128 << 10,
    thread_id_mask: 0x7ff,
    thread_id_fields: &[id(Arf::SR0, 0, 3, 1), id(Arf::SR0, 4, 3, 8), id(Arf::MSG0, 0, 8, 64)],
    max_threads_per_group: 64,
    workarounds: PTL_WORKAROUNDS | Workaround::set(&[AvoidDescriptorBits, AlignNarrowResults]),
    ..DG2
};
const BMG: Row = Row { name: "bmg", code_name: "Battlemage", ..LNL };
const PTL_WORKAROUNDS: u64 = FROM_XE_HPG | Workaround::set(&[SeparateMultiplies, NoScalarHalfMath]);
const PTL: Row = Row {
    name: "ptl",
    code_name: "Panther Lake",
    generation: Generation::Xe3,
    capabilities: LNL.capabilities | GATHER_SEND,
    register_files: &[
        file(32, 10, 32),
        file(64, 10, 32),
        file(96, 10, 32),
        file(128, 8, 32),
        file(160, 6, 32),
        file(192, 5, 32),
        file(256, 4, 32),
    ],
    end_of_thread_registers: u32::MAX,
    thread_id_fields: &[id(Arf::SR0, 0, 4, 1), id(Arf::SR0, 4, 3, 10), id(Arf::MSG0, 0, 8, 80)],
    workarounds: PTL_WORKAROUNDS,
    ..LNL
};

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

/// The capability bits that forbid something. All others allow something.
const RESTRICTIONS: u64 = STRICT_64BIT | TYPED_HEADER | DOUBLES_IN_MATH;

/// The GPUs to make code for: a cheap handle to a row of capabilities and limits.
///
/// A constant such as [`Target::SKL`] stands for all parts of its products, and has the limits of the smallest; only
/// Elkhart Lake's parts with 28 threads must be named. A product's name or a PCI id stands for fewer parts. Two targets
/// are equal if the same instructions and workarounds serve both, even where their
/// [thread counts](Target::max_threads_per_group) or [register counts](Target::register_count) differ.
#[derive(Clone, Copy)]
pub struct Target {
    row: &'static Row,
    threads: u8,
    file: RegisterFile,
    /// The index of the one product that it stands for.
    pub(crate) product: Option<u8>,
}

impl Target {
    /// Ivy Bridge (Gen7).
    pub const IVB: Self = Self::of(&IVB);
    /// Haswell (Gen7.5).
    pub const HSW: Self = Self::of(&HSW);
    /// Broadwell (Gen8).
    pub const BDW: Self = Self::of(&BDW);
    /// Cherry View and Braswell (Gen8, low power).
    pub const CHV: Self = Self::of(&CHV);
    /// Skylake to Comet Lake (Gen9).
    pub const SKL: Self = Self::of(&SKL);
    /// Broxton, Apollo Lake and Gemini Lake (Gen9, low power).
    pub const BXT: Self = Self::of(&BXT);
    /// Ice Lake (Gen11).
    pub const ICL: Self = Self::of(&ICL);
    /// Tiger Lake to Raptor Lake (Xe-LP).
    pub const TGL: Self = Self::of(&TGL);
    /// Alchemist: Arc A and Flex (Xe-HPG).
    pub const DG2: Self = Self::of(&DG2);
    /// Meteor Lake and Arrow Lake (Xe-LPG).
    pub const MTL: Self = Self::of(&MTL);
    /// Lunar Lake (Xe2).
    pub const LNL: Self = Self::of(&LNL);
    /// Battlemage: Arc B (Xe2).
    pub const BMG: Self = Self::of(&BMG);
    /// Panther Lake and Wildcat Lake (Xe3).
    pub const PTL: Self = Self::of(&PTL);
    pub(crate) const XE_HPG_AND_LPG: Self = Self::of(&XE_HPG_AND_LPG);
    pub(crate) const GEN8: Self = Self::of(&GEN8);
    pub(crate) const RPL: Self = Self::of(&RPL);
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
        let target = Self { row, threads: row.max_threads_per_group, file: row.register_files[0], product: None };
        target.with_register_count(USUAL_REGISTERS)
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
        self.row.variant.unwrap_or(self.row.name)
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
        bytes.div_ceil(self.row.register_bytes)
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
        (self.row.name, self.row.variant) == (other.row.name, other.row.variant)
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
