//! Intel's container: an ELF file with a section of code for each kernel, and YAML that describes them.
//!
//! The format is specified in IGC, `IGC/ZEBinWriter/zebin/spec/`. We write `.ze_info` version 1.15, and use only what
//! Intel's runtime 22.43 knows.

#[cfg(feature = "read")]
mod read_elf;
#[cfg(feature = "read")]
mod read_info;
mod write_elf;
mod write_info;
#[cfg(feature = "read")]
mod yaml;

use gen_isa::Target;

use crate::{Content, RelocationKind};

const VERSION: &str = "1.15";
const MACHINE_INTEL_GT: u16 = 205;
const SECTION_TYPE_ZE_INFO: u32 = 0xff00_0011;

const TEXT_PREFIX: &str = ".text.";
const CONSTANTS: &str = ".data.const";
const GLOBALS: &str = ".data.global";
const NOTES: &str = ".note.intelgt.compat";

const NOTE_OWNER: &[u8; 8] = b"IntelGT\0";
const NOTE_PRODUCT: u32 = 1;
const NOTE_CORE: u32 = 2;

const RELOCATION_TYPES: [(RelocationKind, u32); 3] =
    [(RelocationKind::Address64, 1), (RelocationKind::Low32, 2), (RelocationKind::High32, 3)];

/// The `arg_type` of each field that belongs to no argument.
const IMPLICIT_FIELDS: [(Content, &str); 7] = [
    (Content::GlobalOffset, "global_id_offset"),
    (Content::GlobalSize, "global_size"),
    (Content::LocalSize, "local_size"),
    (Content::EnqueuedLocalSize, "enqueued_local_size"),
    (Content::GroupCount, "group_count"),
    (Content::Dimensions, "work_dimensions"),
    (Content::PrivateBase, "private_base_stateless"),
];

/// A target's name, with its `GFXCORE_FAMILY` and its `PRODUCT_FAMILY` numbers (IGC, `inc/common/igfxfmid.h`).
const FAMILIES: [(&str, u32, &[u32]); 8] = [
    ("ivb", 9, &[]),
    ("hsw", 10, &[]),
    ("bdw", 11, &[16]),
    ("chv", 11, &[17]),
    ("skl", 12, &[18, 19, 20]),
    ("bxt", 12, &[22, 23]),
    ("icl", 15, &[26, 27, 28]),
    ("tgl", 18, &[29, 30, 31, 32, 33, 1210]),
];

fn core_family(target: Target) -> u32 {
    FAMILIES.iter().find(|(name, ..)| *name == target.name()).map_or(0, |&(_, core, _)| core)
}
