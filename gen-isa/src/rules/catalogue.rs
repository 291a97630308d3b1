//! Every rule's name, statement and source. "IVB ISA" is the Ivy Bridge PRM, volume 4 part 3.

/// What follows from breaking a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The instruction is illegal at any width.
    Form,
    /// The instruction is illegal, but its halves may not be.
    Width,
    /// A reference compiler avoids the form at any width, but some shipping code has it, or no manual forbids it.
    FormErratum,
    /// The same, where the halves may be free of it.
    WidthErratum,
}

macro_rules! rules {
    ($($name:ident ($kind:ident) $statement:literal $source:literal;)*) => {
        /// A restriction of the hardware on one instruction: a rule proper, or an [erratum](Rule::is_erratum).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = concat!($statement, "\n\nSource: ", $source, ".")] $name,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &'static [Self] = &[$(Self::$name),*];
        }

        const ROWS: &[(&str, Kind, &str, &str)] = &[$((stringify!($name), Kind::$kind, $statement, $source)),*];
    };
}

impl Rule {
    /// The name of the variant.
    pub const fn name(self) -> &'static str {
        ROWS[self as usize].0
    }

    /// What the rule demands, as a sentence.
    pub const fn statement(self) -> &'static str {
        ROWS[self as usize].2
    }

    /// Where it comes from.
    pub const fn source(self) -> &'static str {
        ROWS[self as usize].3
    }

    /// Whether fewer lanes can satisfy it.
    pub const fn limits_width(self) -> bool {
        matches!(ROWS[self as usize].1, Kind::Width | Kind::WidthErratum)
    }

    /// Whether it is a precaution that some shipping code omits, rather than something that the hardware cannot do.
    pub const fn is_erratum(self) -> bool {
        matches!(ROWS[self as usize].1, Kind::FormErratum | Kind::WidthErratum)
    }
}

rules! {
    OpcodeExists (Form)
        "The target has the opcode and its function."
        "Mesa, brw_eu.c; IGC, HWCaps.inc";
    ExecutionWidth (Form)
        "The width is a power of two up to 32."
        "IVB ISA, \"Execution Size\"";
    ChannelOffset (Form)
        "The channel offset is a multiple of 4 and of the width, and the lanes end by 32."
        "Mesa, brw_eu_validate.c (invalid_values)";
    NibbleOffset (Form)
        "Before Gen8, only doubles take a channel offset that is no multiple of 8, and from Xe2 nothing does."
        "IVB ISA, \"NibCtrl\"; IGC, HWCaps.inc (hasNibCtrl)";
    TokenExists (Form)
        "The thread has the token: on Xe2, those from $16 come with 256 registers."
        "IGC, G4_Kernel.cpp (GRFMode)";
    FlagBits (Form)
        "The lanes' bits lie within one flag register."
        "IVB ISA, \"Flag Register\"";
    Align16Exists (Form)
        "From Gen11 there is no Align16."
        "Mesa, brw_eu_validate.c (alignment_supported)";
    Simd32 (Width)
        "Before Gen8, 32 lanes need NoMask, and no flag or condition."
        "IVB ISA, \"Register Region Restrictions\"; Mesa, brw_fs.cpp (get_fpu_lowered_simd_width)";
    TypeExists (Form)
        "The target has the types of the operands. Only immediates are packed vectors, and none is a byte."
        "Mesa, brw_eu_validate.c (operand types)";
    RegisterBounds (Form)
        "An operand ends within the register file, or within its architecture register."
        "IVB ISA, \"Register Region Restrictions\"";
    ElementAlignment (Form)
        "An operand starts at a multiple of its element's size."
        "IVB ISA, \"Register Region Restrictions\"";
    NullSource (Form)
        "No source of an arithmetic instruction is null."
        "Mesa, brw_eu_validate.c (sources_not_null)";
    ImmediatePosition (Form)
        "Of one or two sources only the last is an immediate, and a 64-bit one is the only source."
        "IVB ISA, \"Immediate\"; Mesa, brw_eu_emit.c";
    ArfPosition (Form)
        "Of two sources only the first is an architecture register, unless the second is an accumulator from Gen11."
        "IVB ISA, \"ARF Registers\"; IGC, HWConformity.cpp";
    AddressRegisters (Width)
        "An indirect operand's addresses lie within `a0`."
        "IVB ISA, \"Register-Indirect Register Addressing\"";
    AddressedRows (Form)
        "Only an indirect first source has an address for each row."
        "IVB ISA, \"Register Region Restrictions\"";
    IndirectPredicate (FormErratum)
        "On Gen12, an instruction that reads indirectly into a direct destination has no predicate."
        "Wa_16012061344; IGC, HWConformity.cpp (fixPredicateIndirectInst)";
    IndirectAccumulator (FormErratum)
        "On Gen12, an instruction that reads indirectly does not write an accumulator."
        "Tiger Lake PRM vol. 14; IGC, HWCaps.inc (avoidAccDstWithIndirectSource)";
    ChannelEnables (FormErratum)
        "On Gen11, `ce` is not read, as it may be another thread's."
        "Wa_1406950495, Ice Lake PRM vol. 14";
    ControlSwitch (Form)
        "Before Gen12, an instruction that writes `cr0` has `{Switch}`."
        "IVB ISA, \"Control Register\"";
    ByteSource1 (Form)
        "From Gen11, no source but the first is a byte."
        "Mesa, brw_eu_validate.c (operand types)";
    IntegerFloatMix (Form)
        "Sources are all integers or all floats, and doubles meet no other float."
        "IVB ISA, \"Execution Data Type\"";
    TwoRegisters (Width)
        "An operand lies within two adjacent registers."
        "Mesa, brw_eu_validate.c (region_alignment_rules)";
    ExecutionBytes (Width)
        "The lanes fill at most two registers in the execution type."
        "IVB ISA, \"Register Region Restrictions\"";
    DestinationStride (Form)
        "A destination's stride is 1, 2 or 4."
        "Mesa, brw_eu_validate.c (region parameters)";
    RowWidth (Form)
        "A region's row has no more lanes than the instruction."
        "Mesa, brw_eu_validate.c (region parameters)";
    FullRowStride (Form)
        "Where one row has all lanes and a horizontal stride, the vertical stride is their product."
        "Mesa, brw_eu_validate.c (region parameters)";
    SingleColumn (Form)
        "A region of width 1 has horizontal stride 0."
        "Mesa, brw_eu_validate.c (region parameters)";
    ScalarRegion (Form)
        "A region with both strides 0 has width 1."
        "Mesa, brw_eu_validate.c (region parameters)";
    RowInRegister (Form)
        "A row does not cross a register's end."
        "Mesa, brw_eu_validate.c (region parameters)";
    DoublePairs (Form)
        "Ivy Bridge counts a double as two elements, which the width and the regions keep together."
        "IVB ISA, \"Special Requirements for Handling Double Precision Data Types\"";
    Align16Stride (Form)
        "In Align16 the vertical stride is 0 or 4, or from Gen7.5 also 2."
        "Mesa, brw_eu_validate.c (region parameters)";
    OwordSplit (Width)
        "Up to Gen8, a result in one register from a source in two lies in one half of it, or evenly in both."
        "Mesa, brw_eu_validate.c (region_alignment_rules)";
    EvenSplit (Width)
        "Up to Gen8, and for `math`, a result in two registers has half its lanes in each."
        "Mesa, brw_eu_validate.c (region_alignment_rules)";
    SourceSplit (Width)
        "Before Gen8, a result in two registers takes each from one register of a source, at one offset."
        "Mesa, brw_eu_validate.c (region_alignment_rules)";
    SourceSpan (Width)
        "Before Gen8, a result in two registers needs sources in two, scalars, or packed words for packed dwords."
        "Mesa, brw_eu_validate.c (region_alignment_rules)";
    WordSource1 (WidthErratum)
        "Before Gen8, a second source of packed words fails to advance when the first eight lanes are off."
        "Mesa, brw_eu_validate.c (region_alignment_rules)";
    MaskedHalves (WidthErratum)
        "Before Gen8, the mask of a result in two registers is right only with 8 lanes in each, or on Haswell 4 \
         of doubles."
        "Mesa, brw_fs.cpp (get_fpu_lowered_simd_width)";
    ByteMix (WidthErratum)
        "Before Gen8, 16 lanes of bytes stay whole only where each source is a scalar or has the result's type size \
         and stride."
        "Beignet, gen_encoder.cpp (needToSplitAlu2)";
    OverlappingHalves (WidthErratum)
        "An instruction on two registers runs as two halves, so the first must not write what the second reads."
        "Mesa, brw_fs.cpp (has_source_and_destination_hazard)";
    PackedBytes (Form)
        "Only a raw `mov` writes packed bytes."
        "Mesa, brw_eu_validate.c (operand types)";
    NarrowingStride (Form)
        "A result narrower than the execution type keeps that type's pitch; bytes may have a wider one."
        "Mesa, brw_eu_validate.c (operand types)";
    NarrowingAlignment (Form)
        "A result narrower than the execution type is aligned to that type; a byte may be one further."
        "Mesa, brw_eu_validate.c (operand types)";
    DirectConversion (Form)
        "There is no direct conversion between a 64-bit type and a byte or a half."
        "Mesa, brw_eu_validate.c (operand types)";
    HalfIntegerStride (Form)
        "The result of a conversion between an integer and a half is aligned and strided by dwords."
        "Mesa, brw_eu_validate.c (operand types)";
    VectorImmediate (Form)
        "The result of a packed vector is aligned to 16 bytes, at the pitch of the unpacked elements."
        "Mesa, brw_eu_validate.c (vector_immediate_restrictions)";
    VectorImmediatePitch (FormErratum)
        "A packed vector's result has no wider pitch than its elements, or some of those are skipped."
        "Mesa, brw_eu_validate.c (vector_immediate_restrictions)";
    MixedFloatExists (Form)
        "On Broadwell and from Xe-HPG, only `mov` mixes singles and halves."
        "Mesa, brw_eu_validate.c (operand types); IGC, HWCaps.inc";
    MixedFloatIndirect (Form)
        "Where singles and halves mix, no source is indirect."
        "Mesa, brw_eu_validate.c (mixed float mode)";
    MixedFloatWidth (Width)
        "Past Broadwell, where singles and halves mix, a result of singles or of packed halves has at most 8 lanes, \
         unless it is widened by `mov` or the only halves are immediates among three sources."
        "Mesa, gen_validate.cpp (special_restrictions_for_mixed_float_mode)";
    MixedFloatWidening (WidthErratum)
        "Past Broadwell and before Gen12, even those two forms have at most 8 lanes."
        "Mesa, brw_eu_validate.c (mixed float mode), which quotes the Skylake PRM";
    MixedFloatSelect (FormErratum)
        "Where singles and halves mix, `sel` does not write halves."
        "WaMixModeSelInstDstNotPacked; IGC, HWConformity.cpp";
    MixedFloatDestination (Form)
        "Where singles and halves mix, a result of halves has stride 2, or is packed and aligned to 16 bytes."
        "Mesa, brw_eu_validate.c (mixed float mode)";
    LowPowerPitch (Form)
        "On low-power parts, the vectors of a 64-bit operation or dword multiply share one pitch, a multiple of 8 \
         bytes, and one offset."
        "Broxton PRM vol. 6, \"Register Region Restrictions\"; Mesa, brw_eu_validate.c";
    LowPowerIndirect (Form)
        "On low-power parts, a 64-bit operation or dword multiply has no indirect operand."
        "Broxton PRM vol. 6, \"Register Region Restrictions\"; Mesa, brw_eu_validate.c";
    LowPowerArf (Form)
        "On low-power parts, a 64-bit operation or dword multiply uses no architecture register and no dependency \
         control."
        "Broxton PRM vol. 6, \"Register Region Restrictions\"; Mesa, brw_eu_validate.c";
    AlignedRegions (Form)
        "From Xe-HPG, the vectors of an operation with a float result or a 64-bit operand have the result's pitch and \
         offset. Halves and bfloats that meet singles may be packed instead, in the matching half of a register."
        "Mesa, brw_eu_validate.c (special requirements); IGC, HWConformity.cpp (fixUnalignedRegions)";
    AlignedArf (Form)
        "From Xe-HPG, such an operation names no architecture register but null and the accumulators."
        "Mesa, brw_eu_validate.c (special requirements)";
    FloatAddressedRows (Form)
        "From Xe-HPG, floats and qwords do not have an address for each row."
        "Mesa, brw_eu_validate.c (special requirements)";
    ScalarByteToFloat (FormErratum)
        "From Xe-HPG, a scalar byte is not converted to a float."
        "IGC, HWCaps.inc (noScalarByteToFloat)";
    NarrowPacking (Form)
        "From Xe2, where integer results are under 4 bytes apart, a source of bytes or words that is spread more widely \
         starts at the result's offset times the ratio of their pitches."
        "Mesa, brw_inst.cpp (has_subdword_integer_region_restriction); IGC, HWConformity.cpp (fixByteXBarRestriction)";
    SelectAlignment (FormErratum)
        "On Xe2, a `sel` from dwords to words writes at a multiple of 8 bytes."
        "Wa_18027439769; IGC, HWConformity.cpp";
    ByteResultSource1 (FormErratum)
        "On Xe2, the second source of a result of bytes is no odd word where those are 4 apart, and no spread word \
         where they are 2 apart."
        "Wa_14017715663 and Wa_16012383669; IGC, HWConformity.cpp";
    OperandTypes (Form)
        "The operands have types that the opcode takes."
        "IVB ISA, chapter 6; IGA's models";
    SourceModifier (Form)
        "The opcode takes the source's modifier: bit counts, bit fields, carries and integer division take none, \
         from Xe2 nor does `lzd`, and logic takes no `abs`."
        "IVB ISA, chapter 6; Mesa, brw_shader.cpp (can_do_source_mods); IGA";
    RotateNegation (FormErratum)
        "The count of a rotate is not negated. IGC does that on Gen11, but Intel's assembler drops the bit."
        "IGA's models";
    Saturation (Form)
        "The opcode can saturate: logic, rotates, compares, `addc`, `frc`, bit counts and bit fields cannot."
        "IVB ISA, chapter 6";
    Condition (Form)
        "A compare and `csel` have a condition; `sel` a condition or a predicate; `csel` no predicate; bit fields, \
         and from Xe2 `madm`, no condition."
        "Mesa, brw_eu_validate.c (instruction_restrictions); IGA";
    CompareSwitch (FormErratum)
        "Before Gen8, a compare into null has `{Switch}`."
        "WaCMPInstNullDstForcesThreadSwitch; Mesa, brw_eu_emit.c";
    CompareNullType (FormErratum)
        "On Ivy Bridge, a compare of 16 lanes into null has the type `d` there."
        "WaCMPInstFlagDepClearedEarly; Mesa, brw_fs_generator.cpp";
    CompareWidth (WidthErratum)
        "On Ivy Bridge, a compare of dwords or floats into a register has at most 8 lanes."
        "Mesa, brw_fs.cpp (get_lowered_simd_width)";
    MultiplyOrder (Form)
        "Of a dword and a narrower factor, the dword is the first."
        "Mesa, brw_eu_validate.c (instruction_restrictions)";
    MultiplyDwords (Form)
        "From Gen11, `mul` does not take two dwords."
        "Mesa, intel_device_info.c; IGC, HWCaps.inc";
    MultiplyLowWord (FormErratum)
        "Before Gen8, `mul` ignores the high word of its second source, so only the step before `mach` has one."
        "IVB ISA, \"EU Changes by Processor Generation\"";
    MultiplyControls (Form)
        "A `mul` of a dword to an integer has no saturation and no condition, and from Gen12 no modifier on a \
         narrower factor."
        "Mesa, brw_eu_validate.c (instruction_restrictions)";
    MultiplyAccumulator (Form)
        "`mul` reads no integer accumulator, and before Gen8 none at all."
        "Mesa, brw_eu_validate.c (instruction_restrictions)";
    MathOperands (Form)
        "`math` works on direct general registers, and from Gen8 immediates."
        "IVB ISA, \"math\"; Mesa, brw_eu_emit.c (gfx6_math)";
    MathWidth (Width)
        "`math` has at most the lanes of two registers of singles, and integer division at most 8."
        "IVB ISA, \"math\"; Mesa, brw_fs.cpp (get_lowered_simd_width)";
    QuotientAndRemainder (FormErratum)
        "On Gen8, one `math` does not give both a quotient and a remainder."
        "Broadwell PRM vol. 15";
    HalfMathWidth (WidthErratum)
        "`math` on halves has at most 8 lanes, or from Xe2 16."
        "Mesa, brw_fs.cpp (get_lowered_simd_width)";
    HalfMathScalar (FormErratum)
        "From Xe2, `math` on several lanes has no scalar half as a source."
        "Wa_22016140776; IGC, HWConformity.cpp";
    BitFieldWidth (Width)
        "On Haswell, `bfi1` and `bfi2` have at most 8 lanes."
        "Mesa, brw_fs.cpp (get_lowered_simd_width)";
    TernaryOperands (Form)
        "Three sources are direct. Up to Gen9 all are general registers; from Gen11 the first and third may be 16-bit \
         immediates."
        "IVB ISA, \"Three-Source Instructions\"; Mesa, brw_eu_emit.c (brw_alu3)";
    TernaryRegions (Form)
        "Up to Gen9, the vectors of a three-source instruction are packed and aligned to 16 bytes, and \
         before Gen9 its scalars to 4. From Gen11 its \
         result has stride 1 or 2, and up to Xe-LP is aligned to 8."
        "IVB ISA, \"Three-Source Instructions\"; IGC, HWConformity.cpp";
    TernaryLane (Form)
        "Up to Gen9, width 1 of three sources runs in its result's lane of a group, so past the first it needs \
         scalars, NoMask and no flag. `madm` has no such width."
        "IGA, Encoder.cpp (encodeTernaryDestinationAlign16)";
    TernaryWidth (Width)
        "On Ivy Bridge, a three-source instruction writes one register. Up to Gen11, it has at most 16 lanes with a \
         condition."
        "Mesa, brw_fs.cpp (get_fpu_lowered_simd_width)";
    MatrixShape (Form)
        "`dpas` has 1 to 8 rows, a lane for each dword of a register, and no predicate."
        "IGC, DPAS.md; Mesa, brw_eu_validate.c";
    MatrixOperands (Form)
        "The matrices of `dpas` lie in general registers, each from the start of a row, and have no modifier."
        "IGC, DPAS.md; Mesa, brw_eu_validate.c";
    MatrixTypes (Form)
        "`dpas` sums integers of up to 8 bits into dwords, or one type of float into singles, or from Xe2 into that type."
        "IGC, DPAS.md and HWCaps.inc (hasBFDstforDPAS)";
    SendOperands (Form)
        "A payload is in the general registers, as is any response but an atomic's, each from a register's start."
        "Mesa, brw_eu_validate.c (send_restrictions)";
    SendLengths (Form)
        "A payload has a register or more, a response at most 16 or from the load/store cache 32, and both end within the register file."
        "IVB ISA, \"send\"";
    MessageLengths (Form)
        "The lengths in a descriptor are those of its message."
        "IGA, MessageDecoderHDC.cpp";
    MessageWidth (Form)
        "A send has no more lanes than its message has addresses."
        "IGA, MessageDecoderHDC.cpp";
    StatelessHeader (FormErratum)
        "Before Gen9, a message with 32-bit stateless addresses has a header."
        "IGC, isMessageHeaderOptional; Mesa, brw_lower_logical_sends.cpp";
    StatelessBytes (FormErratum)
        "Before Gen9, no byte scattered message has 32-bit stateless addresses."
        "WaNoA32ByteScatteredStatelessMessages, Broadwell PRM vol. 15";
    SendPreemption (FormErratum)
        "On Gen11, a send from r2, or one whose response overlaps its payload, has `{NoPreempt}`."
        "Wa_2201039848, Ice Lake PRM vol. 14; IGC, HWCaps.inc (needsNoPreemptR2ForSend)";
    PayloadOverlap (Form)
        "Up to Xe-LP, the two payloads of a split send do not overlap."
        "Mesa, brw_eu_validate.c (send_restrictions); IGC, HWCaps.inc (noSrc0Src1OverlapSend)";
    ResponseOverlap (FormErratum)
        "On Meteor Lake, a response does not overlap its payload."
        "IGC, HWCaps.inc (WaDisableSendSrcDstOverlap)";
    DescriptorBits (FormErratum)
        "On Xe2, bits 15:12 of an immediate extended descriptor are not 0xB."
        "Wa_14020375314; IGC, TranslateSendRaw.cpp";
    FenceDiscard (FormErratum)
        "On Xe2, no fence discards."
        "Wa_22017182272; IGC, HWCaps.inc (needLSCFenceDiscardWA)";
    LastRegisterResponse (Form)
        "From Gen8, a response that overlaps its payload does not reach the last register."
        "Mesa, brw_eu_validate.c (send_restrictions)";
    EndOfThread (Form)
        "A thread ends with no response, and up to Xe-HPG with a payload in the last 16 registers."
        "Mesa, brw_eu_validate.c (send_restrictions)";
    EndOfThreadRegisters (FormErratum)
        "On Xe2 too, the payload that ends a thread lies in the last 16 registers."
        "IGC, HWCaps.inc (hasEOTGRFBinding); IGT's copy kernel omits it";
    JumpWidth (Form)
        "`jmpi` has width 1."
        "IVB ISA, \"jmpi\"";
    BranchPredicate (Form)
        "`else` and `endif` have no predicate."
        "IVB ISA, \"else\" and \"endif\"";
}
