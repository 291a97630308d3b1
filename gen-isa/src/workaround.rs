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
    /// A thread must not be preempted at a send from r2 (IGC, `needsNoPreemptR2ForSend`).
    NoPreemptionAtR2,
    /// A source that the EU keeps from an earlier read can go stale across a divergent branch or a predicated load. A
    /// three-source instruction that changes nothing drops it (`Wa_16012061344` and `Wa_16012292205`; IGC,
    /// `insertDummyMovForHWRSWA`).
    DropKeptSources,
    /// A thread's writes must be complete before it ends (IGC, `insertFenceBeforeEOT`).
    FenceAtEnd,
    /// A thread that used the accumulator clears it before it ends (`Wa_14010017096`; Mesa, `brw_fs_generator.cpp`).
    ClearAccumulatorAtEnd,
}

impl Workaround {
    /// A bit for each of `members`.
    #[inline]
    pub(crate) const fn set(mut members: &[Self]) -> u32 {
        let mut bits = 0;
        while let [first, rest @ ..] = members {
            (bits, members) = (bits | 1 << *first as u32, rest);
        }
        bits
    }
}
