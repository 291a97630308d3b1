//! Opcodes, and the functions of `math` and `sync`.
//!
//! Sources: Mesa's `brw_eu.c` and `brw_eu_defines.h`, and IGA's models.

use core::fmt;

use crate::{Generation, Target};

/// The shape of an opcode's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// No operands.
    Nullary,
    /// A destination and one source.
    Unary,
    /// A destination and two sources.
    Binary,
    /// A destination and three sources.
    Ternary,
    /// A destination and three sources, each a matrix in whole registers.
    Matrix,
    /// A response, one or two payloads and a [`crate::SendInfo`].
    Send,
    /// Jump offsets, or a register that holds one.
    Branch,
    /// One source to wait on.
    Sync,
}

struct Row {
    name: &'static str,
    format: Format,
    number: u8,
    gen12_number: u8,
    first: Generation,
    last: Generation,
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $variant:ident $name:literal $format:ident $number:literal $gen12:literal
        $first:ident..=$last:ident;)*) => {
        /// What an instruction does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Opcode {
            $($(#[$doc])* $variant,)*
        }

        impl Opcode {
            /// Every opcode of every generation.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name,
            format: Format::$format,
            number: $number,
            gen12_number: $gen12,
            first: Generation::$first,
            last: Generation::$last,
        }),*];
    };
}

// Variant, mnemonic, format, number up to Gen11, number from Gen12, generations.
opcodes! {
    /// Raises an exception; zeroed memory reads as this.
    Illegal "illegal" Nullary 0 0 Gen7..=Xe3;
    /// Does nothing.
    Nop "nop" Nullary 126 96 Gen7..=Xe3;
    /// Copies, converting between types.
    Mov "mov" Unary 1 97 Gen7..=Xe3;
    /// Gathers the elements of one register by index.
    Movi "movi" Unary 3 99 Gen7..=Xe3;
    /// `src0` where the predicate or the condition holds, else `src1`.
    Sel "sel" Binary 2 98 Gen7..=Xe3;
    /// Scatters to per-lane addresses.
    Smov "smov" Binary 10 106 Gen8..=Gen12;
    /// Loads a double immediate.
    Dim "dim" Unary 10 10 Gen75..=Gen75;
    /// Bitwise not.
    Not "not" Unary 4 100 Gen7..=Xe3;
    /// Bitwise and.
    And "and" Binary 5 101 Gen7..=Xe3;
    /// Bitwise or.
    Or "or" Binary 6 102 Gen7..=Xe3;
    /// Bitwise exclusive or.
    Xor "xor" Binary 7 103 Gen7..=Xe3;
    /// Logical shift right.
    Shr "shr" Binary 8 104 Gen7..=Xe3;
    /// Shift left.
    Shl "shl" Binary 9 105 Gen7..=Xe3;
    /// Arithmetic shift right.
    Asr "asr" Binary 12 108 Gen7..=Xe3;
    /// Rotate right.
    Ror "ror" Binary 14 110 Gen11..=Xe3;
    /// Rotate left.
    Rol "rol" Binary 15 111 Gen11..=Xe3;
    /// Compares into a flag, and writes all ones or zero.
    Cmp "cmp" Binary 16 112 Gen7..=Xe3;
    /// Compares, with the treatment of NaN that minimum and maximum need.
    Cmpn "cmpn" Binary 17 113 Gen7..=Xe3;
    /// `src0` where `src2` meets the condition against zero, else `src1`.
    Csel "csel" Ternary 18 114 Gen8..=Xe3;
    /// Single to half, as a word.
    F32to16 "f32to16" Unary 19 19 Gen7..=Gen75;
    /// Half, as a word, to single.
    F16to32 "f16to32" Unary 20 20 Gen7..=Gen75;
    /// Reverses 32 bits.
    Bfrev "bfrev" Unary 23 119 Gen7..=Xe3;
    /// Extracts `src0` bits at offset `src1` from `src2`.
    Bfe "bfe" Ternary 24 120 Gen7..=Xe3;
    /// A mask of `src0` bits at offset `src1`.
    Bfi1 "bfi1" Binary 25 121 Gen7..=Xe3;
    /// Inserts `src1` into `src2` under the mask `src0`.
    Bfi2 "bfi2" Ternary 26 122 Gen7..=Xe3;
    /// Jumps with the whole thread.
    Jmpi "jmpi" Branch 32 32 Gen7..=Xe3;
    /// Diverging branch.
    Brd "brd" Branch 33 33 Gen7..=Xe2;
    /// Disables the lanes that fail the predicate.
    If "if" Branch 34 34 Gen7..=Xe3;
    /// Converging branch.
    Brc "brc" Branch 35 35 Gen7..=Xe2;
    /// Switches to the other lanes of an `if`.
    Else "else" Branch 36 36 Gen7..=Xe3;
    /// Restores the lanes of an `if`.
    Endif "endif" Branch 37 37 Gen7..=Xe3;
    /// Loops back with the lanes that pass the predicate.
    While "while" Branch 39 39 Gen7..=Xe3;
    /// Disables lanes until the loop ends.
    Break "break" Branch 40 40 Gen7..=Xe3;
    /// Disables lanes until the next iteration.
    Cont "cont" Branch 41 41 Gen7..=Xe3;
    /// Disables lanes until UIP.
    Halt "halt" Branch 42 42 Gen7..=Xe3;
    /// Calls an absolute address.
    Calla "calla" Branch 43 43 Gen75..=Xe3;
    /// Calls, saving the return address and mask in `dst`.
    Call "call" Branch 44 44 Gen7..=Xe3;
    /// Returns to what `src0` holds.
    Ret "ret" Branch 45 45 Gen7..=Xe3;
    /// Parks lanes until the `join` at UIP.
    Goto "goto" Branch 46 46 Gen8..=Xe3;
    /// Wakes the lanes that are parked here.
    Join "join" Branch 47 47 Gen8..=Xe3;
    /// Waits for a notification in `src0`.
    Wait "wait" Sync 48 48 Gen7..=Gen11;
    /// Waits, as its [`SyncFn`] says.
    Sync "sync" Sync 1 1 Gen12..=Xe3;
    /// Sends a message. From Gen12 it has two payloads.
    Send "send" Send 49 49 Gen7..=Xe3;
    /// Sends once the thread's dependencies clear.
    Sendc "sendc" Send 50 50 Gen7..=Xe3;
    /// Sends a message with two payloads.
    Sends "sends" Send 51 51 Gen9..=Gen11;
    /// Sends two payloads once the thread's dependencies clear.
    Sendsc "sendsc" Send 52 52 Gen9..=Gen11;
    /// Computes a [`MathFn`] of one or two sources.
    Math "math" Binary 56 56 Gen7..=Xe3;
    /// Adds.
    Add "add" Binary 64 64 Gen7..=Xe3;
    /// Multiplies.
    Mul "mul" Binary 65 65 Gen7..=Xe3;
    /// The integer average, rounded up.
    Avg "avg" Binary 66 66 Gen7..=Xe3;
    /// The fraction above the floor.
    Frc "frc" Unary 67 67 Gen7..=Xe3;
    /// Rounds up.
    Rndu "rndu" Unary 68 68 Gen7..=Xe3;
    /// Rounds down.
    Rndd "rndd" Unary 69 69 Gen7..=Xe3;
    /// Rounds to nearest, ties to even.
    Rnde "rnde" Unary 70 70 Gen7..=Xe3;
    /// Rounds towards zero.
    Rndz "rndz" Unary 71 71 Gen7..=Xe3;
    /// Multiplies and adds the accumulator.
    Mac "mac" Binary 72 72 Gen7..=Xe3;
    /// Completes a 32 by 32-bit product begun in the accumulator, giving the high half.
    Mach "mach" Binary 73 73 Gen7..=Xe3;
    /// Counts the leading zeros of 32 bits.
    Lzd "lzd" Unary 74 74 Gen7..=Xe3;
    /// Finds the first significant bit from the top.
    Fbh "fbh" Unary 75 75 Gen7..=Xe3;
    /// Finds the first set bit from the bottom.
    Fbl "fbl" Unary 76 76 Gen7..=Xe3;
    /// Counts set bits.
    Cbit "cbit" Unary 77 77 Gen7..=Xe3;
    /// Adds, with the carry in the accumulator.
    Addc "addc" Binary 78 78 Gen7..=Xe3;
    /// Subtracts, with the borrow in the accumulator.
    Subb "subb" Binary 79 79 Gen7..=Xe3;
    /// Sums the absolute differences of pairs.
    Sad2 "sad2" Binary 80 80 Gen7..=Gen9;
    /// As `sad2`, adding the accumulator.
    Sada2 "sada2" Binary 81 81 Gen7..=Gen9;
    /// Four-component dot product.
    Dp4 "dp4" Binary 84 84 Gen7..=Gen9;
    /// Homogeneous dot product.
    Dph "dph" Binary 85 85 Gen7..=Gen9;
    /// Three-component dot product.
    Dp3 "dp3" Binary 86 86 Gen7..=Gen9;
    /// Two-component dot product.
    Dp2 "dp2" Binary 87 87 Gen7..=Gen9;
    /// `src0` plus the dot product of the bytes of `src1` and `src2`.
    Dp4a "dp4a" Ternary 88 88 Gen12..=Xe3;
    /// Evaluates a line equation.
    Line "line" Binary 89 89 Gen7..=Gen9;
    /// Evaluates a plane equation.
    Pln "pln" Binary 90 90 Gen7..=Gen9;
    /// `src0 + src1 * src2`, fused.
    Mad "mad" Ternary 91 91 Gen7..=Xe3;
    /// `src0 * src1 + (1 - src0) * src2`.
    Lrp "lrp" Ternary 92 92 Gen7..=Gen9;
    /// `mad` with the extended exponents of the division and square-root macros.
    Madm "madm" Ternary 93 93 Gen8..=Xe3;
    /// Adds three integers.
    Add3 "add3" Ternary 82 82 XeHpg..=Xe3;
    /// Any function of three bits, by its [truth table](crate::Instruction::bfn).
    Bfn "bfn" Ternary 107 107 XeHpg..=Xe3;
    /// As `mach`, giving the low half.
    Macl "macl" Binary 83 83 Xe2..=Xe3;
    /// Narrows a float, rounding by the random bits of `src1`.
    Srnd "srnd" Binary 84 84 Xe2..=Xe3;
    /// Multiplies and adds [matrices](crate::MatrixShape).
    Dpas "dpas" Matrix 89 89 XeHpg..=Xe3;
    /// As `dpas`, with `src2` shared between two fused threads.
    Dpasw "dpasw" Matrix 90 90 XeHpg..=XeHpg;
}

impl Opcode {
    /// The mnemonic.
    #[inline]
    pub const fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    /// The shape of the operands.
    #[inline]
    pub const fn format(self) -> Format {
        /// A column of its own is quicker to index.
        const FORMATS: &[Format; ROWS.len()] = &{
            let (mut formats, mut at) = ([Format::Nullary; ROWS.len()], 0);
            while at < ROWS.len() {
                formats[at] = ROWS[at].format;
                at += 1;
            }
            formats
        };
        FORMATS[self as usize]
    }

    /// The number in a generation's encoding, if the generation has the opcode.
    #[inline]
    pub const fn number(self, generation: Generation) -> Option<u8> {
        let (row, generation) = (&ROWS[self as usize], generation as u8);
        if generation < row.first as u8 || generation > row.last as u8 {
            None
        } else if generation >= Generation::Gen12 as u8 {
            Some(row.gen12_number)
        } else {
            Some(row.number)
        }
    }

    /// Whether the target has the opcode.
    #[inline]
    pub const fn exists_on(self, target: Target) -> bool {
        self.number(target.generation()).is_some()
            && match self {
                Self::Madm => target.has_division_macros(),
                Self::Dpas | Self::Dpasw => target.has_matrix_unit(),
                _ => true,
            }
    }

    /// Whether it sends a message.
    #[inline]
    pub const fn is_send(self) -> bool {
        matches!(self, Self::Send | Self::Sendc | Self::Sends | Self::Sendsc)
    }

    /// Whether it can change the instruction pointer or the execution mask.
    #[inline]
    pub const fn is_branch(self) -> bool {
        matches!(self.format(), Format::Branch)
    }

    /// Whether it computes a destination from sources, lane by lane.
    #[inline]
    pub const fn is_alu(self) -> bool {
        matches!(self.format(), Format::Unary | Format::Binary | Format::Ternary)
    }

    /// Whether all that it does is to compute a destination from sources: lane by lane, or as matrices.
    #[inline]
    pub const fn computes(self) -> bool {
        self.is_alu() || matches!(self.format(), Format::Matrix)
    }

    /// Whether it is `not`, `and`, `or` or `xor`.
    #[inline]
    pub const fn is_logic(self) -> bool {
        matches!(self, Self::Not | Self::And | Self::Or | Self::Xor)
    }

    /// Whether it has a first jump offset.
    #[inline]
    pub const fn has_jip(self) -> bool {
        self.is_branch() && !matches!(self, Self::Ret)
    }

    /// Whether it has a second jump offset on the target.
    #[inline]
    pub const fn has_uip(self, target: Target) -> bool {
        match self {
            Self::Else => target.generation() as u8 >= Generation::Gen8 as u8,
            _ => matches!(self, Self::If | Self::Brc | Self::Break | Self::Cont | Self::Halt | Self::Goto),
        }
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

macro_rules! functions {
    ($(#[$doc:meta])* $kind:ident { $($(#[$variant_doc:meta])* $variant:ident $name:literal = $number:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $kind {
            $($(#[$variant_doc])* $variant = $number,)*
        }

        impl $kind {
            /// Every function.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The function with this number in the encoding.
            #[inline]
            pub const fn from_number(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// What follows the mnemonic's dot.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

functions! {
    /// What `math` computes.
    MathFn {
        /// `1 / x`.
        Inv "inv" = 1,
        /// The base-2 logarithm.
        Log "log" = 2,
        /// 2 to the power.
        Exp "exp" = 3,
        /// The square root.
        Sqrt "sqt" = 4,
        /// The reciprocal square root.
        Rsqrt "rsqt" = 5,
        /// The sine.
        Sin "sin" = 6,
        /// The cosine.
        Cos "cos" = 7,
        /// Float division, up to Gen11.
        Fdiv "fdiv" = 9,
        /// `src0` to the power `src1`, up to Gen11.
        Pow "pow" = 10,
        /// The integer quotient, and the remainder in the next register.
        IntDivRem "idiv" = 11,
        /// The integer quotient.
        IntQuotient "iqot" = 12,
        /// The integer remainder.
        IntRemainder "irem" = 13,
        /// The first step of correctly rounded division, from Gen8.
        Invm "invm" = 14,
        /// The first step of the correctly rounded square root, from Gen8.
        Rsqrtm "rsqtm" = 15,
    }
}

impl MathFn {
    /// How many sources it takes.
    #[inline]
    pub const fn source_count(self) -> usize {
        if self.is_integer() || matches!(self, Self::Fdiv | Self::Pow | Self::Invm) { 2 } else { 1 }
    }

    /// Whether it divides integers.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::IntDivRem | Self::IntQuotient | Self::IntRemainder)
    }

    /// Whether its operands are extended by `mme` accumulators.
    #[inline]
    pub const fn is_macro(self) -> bool {
        matches!(self, Self::Invm | Self::Rsqrtm)
    }

    /// Whether the target has the function.
    #[inline]
    pub const fn exists_on(self, target: Target) -> bool {
        match self {
            Self::Invm | Self::Rsqrtm => target.generation() as u8 >= Generation::Gen8 as u8,
            Self::Fdiv | Self::Pow => (target.generation() as u8) < Generation::Gen12 as u8,
            _ => !self.is_integer() || target.has_integer_division(),
        }
    }
}

functions! {
    /// What `sync` waits for, besides its own scoreboard annotation.
    SyncFn {
        /// Nothing more.
        Nop "nop" = 0,
        /// The source reads of the tokens in the immediate's bits, or of all tokens.
        AllRead "allrd" = 2,
        /// The completion of the tokens in the immediate's bits, or of all tokens.
        AllWrite "allwr" = 3,
        /// From Xe2, the flush of the instruction cache.
        Flush "flush" = 12,
        /// From Xe2, the thread's fences.
        Fence "fence" = 13,
        /// The work group's barrier.
        Barrier "bar" = 14,
        /// A notification from the host.
        Host "host" = 15,
    }
}

impl SyncFn {
    /// Whether the target has the function, if it has `sync`.
    pub const fn exists_on(self, target: Target) -> bool {
        !matches!(self, Self::Flush | Self::Fence) || target.generation() as u8 >= Generation::Xe2 as u8
    }
}
