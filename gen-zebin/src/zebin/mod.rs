//! Intel's container: an ELF file with a section of code for each kernel, and YAML that describes them.
//!
//! The format is specified in IGC, `IGC/ZEBinWriter/zebin/spec/`. We write `.ze_info` version 1.15, and use only what
//! Intel's runtime 22.43 knows, or from Xe-HPG on what 26.27 does.

#[cfg(feature = "read")]
mod read_elf;
#[cfg(feature = "read")]
mod read_info;
mod write_elf;
mod write_info;
#[cfg(feature = "read")]
mod yaml;

use gen_isa::Target;

use crate::{AccessQualifier, Addressing, Content, ImageType, RelocationKind, SegmentId};

const VERSION: &str = "1.15";
const MACHINE_INTEL_GT: u16 = 205;
const SECTION_TYPE_SPIRV: u32 = 0xff00_0009;
const SECTION_TYPE_MISC: u32 = 0xff00_0014;
const SECTION_TYPE_ZE_INFO: u32 = 0xff00_0011;

const TEXT_PREFIX: &str = ".text.";
const DATA_SECTIONS: [(SegmentId, &str); 3] = [
    (SegmentId::Constants, ".data.const"),
    (SegmentId::Globals, ".data.global"),
    (SegmentId::Strings, ".data.const.string"),
];
/// Zeros that follow a segment's data.
#[cfg(feature = "read")]
const ZERO_SECTIONS: [(SegmentId, &str); 2] =
    [(SegmentId::Constants, ".bss.const"), (SegmentId::Globals, ".bss.global")];
const SPIRV: &str = ".spv";
const BUILD_OPTIONS: &str = ".misc.buildOptions";
const NOTES: &str = ".note.intelgt.compat";

const NOTE_OWNER: &[u8; 8] = b"IntelGT\0";
const NOTE_PRODUCT: u32 = 1;
const NOTE_CORE: u32 = 2;
const NOTE_METADATA: u32 = 3;
/// Metadata that admits revisions 4 to 31. The runtime takes Raptor Lake for Alder Lake, but its revisions start at 4
/// (Linux, `intel_step.c`), and every Gen12 stepping with the A64 erratum has a lower one.
const FROM_REVISION_4: u32 = 4 << 8 | 1 << 13 | 31 << 16;

const RELOCATION_TYPES: [(RelocationKind, u32); 3] =
    [(RelocationKind::Address64, 1), (RelocationKind::Low32, 2), (RelocationKind::High32, 3)];

/// The `arg_type` of each field that belongs to no argument.
const IMPLICIT_FIELDS: [(Content, &str); 10] = [
    (Content::GlobalOffset, "global_id_offset"),
    (Content::GlobalSize, "global_size"),
    (Content::LocalSize, "local_size"),
    (Content::EnqueuedLocalSize, "enqueued_local_size"),
    (Content::GroupCount, "group_count"),
    (Content::Dimensions, "work_dimensions"),
    (Content::PrivateBase, "private_base_stateless"),
    (Content::PrintfBuffer, "printf_buffer"),
    (Content::ConstantsBase, "const_base"),
    (Content::GlobalsBase, "global_base"),
];

const IMAGE_TYPES: [(ImageType, &str); 8] = [
    (ImageType::Image1d, "image_1d"),
    (ImageType::Image1dArray, "image_1d_array"),
    (ImageType::Image1dBuffer, "image_buffer"),
    (ImageType::Image2d, "image_2d"),
    (ImageType::Image2dArray, "image_2d_array"),
    (ImageType::Image2dDepth, "image_2d_depth"),
    (ImageType::Image2dArrayDepth, "image_2d_array_depth"),
    (ImageType::Image3d, "image_3d"),
];

const ACCESS_TYPES: [(AccessQualifier, &str); 3] = [
    (AccessQualifier::ReadOnly, "readonly"),
    (AccessQualifier::WriteOnly, "writeonly"),
    (AccessQualifier::ReadWrite, "readwrite"),
];

const ADDRESS_MODES: [(Addressing, &str); 5] = [
    (Addressing::None, "none"),
    (Addressing::Clamp, "clamp_border"),
    (Addressing::ClampToEdge, "clamp_edge"),
    (Addressing::Repeat, "repeat"),
    (Addressing::MirroredRepeat, "mirror"),
];

/// The word for `value` in one of these tables.
fn word_for<T: PartialEq>(table: &[(T, &'static str)], value: T) -> &'static str {
    table.iter().find(|row| row.0 == value).map_or("", |row| row.1)
}

/// Whether a quoted string of YAML cannot hold the character as it is.
pub(crate) fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '"' | '\\' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// The `GFXCORE_FAMILY` number of each target (IGC, `inc/common/igfxfmid.h`).
const CORES: [(&str, u32); 13] = [
    ("ivb", 9),
    ("hsw", 10),
    ("bdw", 11),
    ("chv", 11),
    ("skl", 12),
    ("bxt", 12),
    ("icl", 15),
    ("tgl", 18),
    ("dg2", 3079),
    ("mtl", 3079),
    ("bmg", 3081),
    ("lnl", 3081),
    ("ptl", 7680),
];

/// The `PRODUCT_FAMILY` numbers of the same file, each with a name of its target.
const PRODUCTS: [(&str, u32); 22] = [
    ("Broadwell", 16),
    ("Cherry View", 17),
    ("Skylake", 18),
    ("Kaby Lake", 19),
    ("Coffee Lake", 20),
    ("Broxton", 22),
    ("Gemini Lake", 23),
    ("Ice Lake", 26),
    ("icl", 27),
    ("Elkhart Lake", 28),
    ("Tiger Lake", 29),
    ("Rocket Lake", 30),
    ("Alder Lake", 31),
    ("Alder Lake", 32),
    ("Alder Lake", 33),
    ("DG1", 1210),
    ("Alchemist", 1270),
    ("Meteor Lake", 1272),
    ("Arrow Lake", 1273),
    ("Battlemage", 1274),
    ("Lunar Lake", 1275),
    ("Panther Lake", 1300),
];

/// The notes by which the runtime decides whether a file suits a GPU. They name one core family, and may narrow that
/// to one product or to a range of revisions.
fn compatibility(target: Target) -> [(u32, u32); 3] {
    let number = |table: &[(&str, u32)], name| table.iter().find(|row| row.0 == name).map_or(0, |row| row.1);
    let core = number(&CORES, target.name());
    let mut relatives = Target::ALL.iter().filter(|other| other.generation() == target.generation());
    let (product, revisions) = if relatives.all(|&other| target.runs_on(other)) {
        (0, 0)
    } else if target.product().is_some_and(|product| product.name() == "Raptor Lake") {
        (0, FROM_REVISION_4)
    } else {
        // No note can name Skylake, Kaby Lake and Coffee Lake together, so a bare `skl` stays with its core family.
        // Meteor Lake's code would break Alchemist, which shares its core family, so a bare `mtl` names its first product.
        let is_ambiguous = target.products().nth(1).is_some() && !target.has_load_store_cache();
        let only = target.product().or(target.products().next().filter(|_| !is_ambiguous));
        (only.map_or(0, |product| number(&PRODUCTS, product.name())), 0)
    };
    [(NOTE_PRODUCT, product), (NOTE_CORE, core), (NOTE_METADATA, revisions)]
}
