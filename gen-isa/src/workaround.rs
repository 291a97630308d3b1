//! The published faults of production parts that compute code must work around.

/// What a program must do on the targets that [need](crate::Target::needs) it. A demand on one instruction alone is a
/// [rule](crate::rules::Rule) instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Workaround {
    /// `math.pow` and `math.fdiv` must not be followed by a result in two registers (Broadwell PRM vol. 7, "Register
    /// Region Restrictions", as quoted in Mesa's `brw_fs_generator.cpp`; IGC, `hasFdivPowWA`).
    SeparateFromLongMath,
    /// A thread must not end while a write to a flag is outstanding, so it reads the flag
    /// (`WaClearArfDependenciesBeforeEot`; IGC, `clearARFDependencies`).
    ReadFlagsAtEnd,
    /// The addresses of disabled lanes must lie within the registers too, so `a0` starts as zero (IGC,
    /// `needResetA0forVxHA0`).
    ResetAddresses,
    /// A source that the EU keeps from an earlier read can go stale across a divergent branch or a predicated load. A
    /// three-source instruction that changes nothing drops it (`Wa_16012061344` and `Wa_16012292205`; IGC,
    /// `insertDummyMovForHWRSWA`).
    DropKeptSources,
    /// A thread's writes must be complete before it ends (`Wa_1807084924`; IGC, `insertFenceBeforeEOT`).
    FenceAtEnd,
    /// A thread that used the accumulator clears it before it ends (`Wa_14010017096`; Mesa, `brw_fs_generator.cpp`).
    ClearAccumulatorAtEnd,
    /// Byte scattered messages do not work with 32-bit stateless addresses (`WaNoA32ByteScatteredStatelessMessages`,
    /// Broadwell PRM vol. 15 and Cherry View PRM vol. 16). No compiler sends them on Gen7 either.
    NoStatelessByteMessages,
    /// A message with 32-bit stateless addresses has a header (IGC, `isMessageHeaderOptional`; Mesa,
    /// `brw_lower_logical_sends.cpp`).
    StatelessHeader,
    /// Memory is reached through surfaces wherever the object is known, since no other compiler sends untyped
    /// messages stateless (Beignet, `BTI_PRIVATE` and `BTI_CONSTANT`).
    PreferSurfaces,
    /// A compare of 16 lanes into null has the type `d` there, or is split (`WaCMPInstFlagDepClearedEarly`; Mesa,
    /// `brw_fs_generator.cpp`).
    DwordNullInWideCompare,
    /// `mov n0.0 0 {Switch}` comes before a barrier message (`WaResetN0BeforeGatewayMessage`; IGC, `iskl_wa.c`).
    ResetNotification,
    /// An instruction with no lane enabled is dropped with its scoreboard waits. So the wait for a NoMask producer is
    /// on a NoMask instruction (`Wa_1407528679`; Mesa, `brw_fs_scoreboard.cpp`).
    UnmaskedWaits,
    /// The send that ends the thread waits for the instruction before it, with `@1` (`Wa_14013672992`; Mesa,
    /// `brw_fs_generator.cpp`).
    WaitBeforeEnd,
    /// A valid instruction follows the send that ends the thread (`Wa_16013338947`; IGC, `itgl_lp_hw_wa.c`).
    InstructionAfterEnd,
    /// The instruction after one with an indirect source has `@1` (`Wa_16012061344`; IGC,
    /// `hasFollowDistOneIndirectReg`).
    WaitAfterIndirect,
    /// Two sources in one register wait for a write to any part of it (`Wa_14018126777`; IGC,
    /// `hasIntraReadSuppression`).
    WaitForSharedRegister,
    /// A kernel's first instruction has a lane enabled (`Wa_14015360517`; Mesa, `emit_dummy_mov_instruction`).
    StartWithLanes,
    /// The enabled lanes of an A64 message agree in bits 47:32 of their addresses (`Wa_14010595310`; IGC,
    /// `idg1_hw_wa.c`). DG1 has the fault, as have Tiger Lake and Rocket Lake before stepping C0 and Alder Lake before
    /// B0. A PCI device id does not tell the stepping, so only Raptor Lake is spared.
    SameHighAddress,
    /// A write to a flag, an accumulator or `a0` waits for the other pipes' uses of it, and a write of bytes for its
    /// own pipe's writes to the same words (IGC, `SWSB_G4IR.cpp`, `needA0WAR`).
    OrderStateAcrossPipes,
    /// After an atomic with no result, or a store that L1 does not keep, the thread fences before it ends
    /// (`Wa_22013689345`; IGC, `insertFenceBeforeEOT`).
    FenceUncachedWrites,
    /// A kernel that works between a barrier's message and its wait never writes r0 (`Wa_14017131883`; IGC,
    /// `VISAKernelImpl.cpp`).
    KeepHeaderAtSplitBarrier,
    /// A write to `a0` waits with `A@1` (IGC, `hasA0WARHWissue`).
    WaitBeforeAddressWrite,
    /// A store to local memory, or a fence of it, waits for the results of earlier loads from it (IGC,
    /// `hasSLMWARIssue`).
    LocalLoadsFirst,
    /// With 256 registers, an idle `csel` comes before the send that ends the thread (`Wa_14016880151`; IGC,
    /// `SWWA.cpp`).
    IdleBeforeLargeEnd,
    /// A send's response does not overlap its payload (IGC, `WaDisableSendSrcDstOverlap`).
    SeparateResponse,
    /// A send's response counts as written in all lanes, enabled or not (`Wa_14019028097`; IGC, `GraphColor.cpp`).
    ResponseInAllLanes,
    /// An integer multiply does not read whole the second source that the integer pipe's last instruction read in
    /// another way (`Wa_18035690555`; IGC, `mulMacRSWA`).
    SeparateMultiplies,
    /// `math` on several lanes has no scalar half as a source (`Wa_22016140776`; IGC, `HWConformity.cpp`).
    NoScalarHalfMath,
    /// Bits 15:12 of an immediate extended descriptor are not 0xB, and no fence discards (`Wa_14020375314` and
    /// `Wa_22017182272`; IGC, `TranslateSendLdStLsc.cpp`).
    AvoidDescriptorBits,
    /// A `sel` from dwords to words writes at a multiple of 8 bytes, and a result of bytes takes no odd or spread word
    /// as its second source (`Wa_18027439769`, `Wa_14017715663` and `Wa_16012383669`; IGC, `HWConformity.cpp`).
    AlignNarrowResults,
    /// `dpas` of 8 rows may get the right factor that the last one kept from the same registers. Where that may be, an
    /// idle one on other registers comes first (`Wa_18023229625`; IGC, `createADummyDpasRSWAInst`).
    DropKeptMatrix,
}

impl Workaround {
    /// A bit for each of `members`.
    #[inline]
    pub(crate) const fn set(mut members: &[Self]) -> u64 {
        let mut bits = 0;
        while let [first, rest @ ..] = members {
            (bits, members) = (bits | 1 << *first as u32, rest);
        }
        bits
    }
}
