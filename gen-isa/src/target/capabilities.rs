//! What a part can do, as bits and the queries that passes ask.

use super::Target;

/// Declares the capability bits, and the query for each.
macro_rules! capabilities {
    ($($(#[$doc:meta])* $query:ident: $name:ident = $bit:literal;)*) => {
        $(pub(super) const $name: u64 = 1 << $bit;)*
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

/// The capability bits that forbid something. All others allow something.
pub(super) const RESTRICTIONS: u64 = STRICT_64BIT | TYPED_HEADER | DOUBLES_IN_MATH;
