//! Each part's capabilities, limits and workarounds, derived from those of the one before it.
//!
//! Sources: Mesa's `intel_device_info.c` and `brw_fs_nir.cpp`, and IGC's `HWCaps.inc`.

use super::capabilities::*;
use super::{Generation, IdField};
use crate::Arf;
use crate::Workaround::{self, *};

/// A size of the register file, and what comes with it (IGC, `GRFMode` in `G4_Kernel.cpp`).
#[derive(Clone, Copy)]
pub(super) struct RegisterFile {
    pub registers: u16,
    pub threads_per_eu: u8,
    pub tokens: u8,
}

const fn file(registers: u16, threads_per_eu: u8, tokens: u8) -> RegisterFile {
    RegisterFile { registers, threads_per_eu, tokens }
}

const fn id(register: Arf, shift: u32, bits: u32, weight: u32) -> IdField {
    IdField { register, shift, bits, weight }
}

pub(super) struct Row {
    pub name: &'static str,
    /// What selects this row, where it is a variant of the one that `name` selects.
    pub variant: Option<&'static str>,
    pub code_name: &'static str,
    pub generation: Generation,
    pub capabilities: u64,
    pub register_bytes: u32,
    /// The sizes that a kernel can choose for its register file, smallest first.
    pub register_files: &'static [RegisterFile],
    /// How many EUs share a work group.
    pub eus_per_subslice: u8,
    pub bank_bits: u32,
    pub flag_count: u32,
    /// How many of the last registers may hold the payload that ends a thread.
    pub end_of_thread_registers: u32,
    pub address_registers: u32,
    pub max_scratch_bytes: u32,
    pub max_scratch_block: u32,
    pub max_slm_bytes: u32,
    pub max_threads_per_group: u8,
    pub barrier_id_mask: u32,
    pub thread_id_mask: u32,
    pub thread_id_fields: &'static [IdField],
    pub workarounds: u64,
}

pub(super) const IVB: Row = Row {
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
pub(super) const HSW: Row = Row {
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
pub(super) const BDW: Row = Row {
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
pub(super) const CHV: Row = Row {
    name: "chv",
    code_name: "Cherry View",
    capabilities: BDW.capabilities & !DWORD_MULTIPLY | STRICT_64BIT | MIXED_FLOAT,
    ..BDW
};
/// What Broadwell and Cherry View both run.
pub(super) const GEN8: Row = Row { variant: Some("gen8"), capabilities: CHV.capabilities & !MIXED_FLOAT, ..CHV };
pub(super) const SKL: Row = Row {
    name: "skl",
    code_name: "Skylake",
    generation: Generation::Gen9,
    capabilities: BDW.capabilities & !TYPED_HEADER
        | (SPLIT_SEND | A64_SIMD16 | FLOAT_ATOMICS | HALF_MATH | MIXED_FLOAT | LEVEL_ZERO_LOOKUPS),
    barrier_id_mask: 0x8f00_0000,
    workarounds: Workaround::set(&[SeparateFromLongMath, ReadFlagsAtEnd, ResetNotification]),
    ..BDW
};
pub(super) const BXT: Row = Row {
    name: "bxt",
    code_name: "Broxton",
    capabilities: SKL.capabilities & !DWORD_MULTIPLY | STRICT_64BIT,
    max_threads_per_group: 36,
    ..SKL
};
pub(super) const ICL: Row = Row {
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
pub(super) const TGL: Row = Row {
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
pub(super) const RPL: Row =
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
pub(super) const DG2: Row = Row {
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
pub(super) const MTL: Row = Row {
    name: "mtl",
    code_name: "Meteor Lake",
    capabilities: DG2.capabilities & !(MATRIX_UNIT | BFLOAT) | FP64 | DOUBLES_IN_MATH,
    workarounds: XE_HPG | Workaround::set(&[SeparateResponse, ResponseInAllLanes]),
    ..DG2
};
/// What both of them run.
pub(super) const XE_HPG_AND_LPG: Row = Row {
    variant: Some("gen12.5"),
    capabilities: MTL.capabilities & !FP64,
    workarounds: DG2.workarounds | MTL.workarounds,
    ..MTL
};
pub(super) const LNL: Row = Row {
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
pub(super) const BMG: Row = Row { name: "bmg", code_name: "Battlemage", ..LNL };
const PTL_WORKAROUNDS: u64 = FROM_XE_HPG | Workaround::set(&[SeparateMultiplies, NoScalarHalfMath]);
pub(super) const PTL: Row = Row {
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

pub(super) const ALL: [&Row; 16] =
    [&IVB, &HSW, &BDW, &CHV, &GEN8, &SKL, &BXT, &ICL, &TGL, &RPL, &DG2, &MTL, &XE_HPG_AND_LPG, &LNL, &BMG, &PTL];

impl Row {
    /// The name that selects it.
    pub(super) const fn own_name(&self) -> &'static str {
        if let Some(variant) = self.variant { variant } else { self.name }
    }

    /// Where it is in [`ALL`]. A target whose row is not listed there does not compile.
    pub(super) const fn index(&self) -> u8 {
        let mut at = 0;
        while !ALL[at].own_name().eq_ignore_ascii_case(self.own_name()) {
            at += 1;
        }
        at as u8
    }
}
