//! The words of the syntax that `gen-isa` does not already name.

use gen_isa::{Arf, Opcode, Target};

use crate::binary::layout::LAYOUTS;

/// What follows `send.` from Gen12, by the receiver's number. IGA has no names for the reserved ones.
pub(super) fn receivers(target: Target) -> &'static [&'static str; 16] {
    static DATA_PORT: [&str; 16] = [
        "null", "sfid1", "smpl", "gtwy", "dc2", "rc", "urb", "ts", "vme", "dcro", "dc0", "pixi", "dc1", "cre",
        "sfid14", "sfid15",
    ];
    static LOAD_STORE_CACHE: [&str; 16] = [
        "null", "ugml", "smpl", "gtwy", "dc2", "rc", "urb", "btd", "rta", "dcro", "dc0", "pixi", "dc1", "tgm", "slm",
        "ugm",
    ];
    if target.has_load_store_cache() { &LOAD_STORE_CACHE } else { &DATA_PORT }
}

/// Whether a dot and more can follow the mnemonic.
#[inline(always)]
pub(super) fn may_have_function(opcode: Opcode) -> bool {
    !opcode.is_alu() || matches!(opcode, Opcode::Math | Opcode::Bfn)
}

pub(super) const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

/// By the high four bits of the number: the name, and whether an index follows it.
static ARCHITECTURE_REGISTERS: [(&str, bool); 16] = [
    ("null", false),
    ("a", true),
    ("acc", true),
    ("f", true),
    ("ce", false),
    ("msg", true),
    ("sp", false),
    ("sr", true),
    ("cr", true),
    ("n", true),
    ("ip", false),
    ("tdr", true),
    ("tm", true),
    ("fc", true),
    ("reserved", true),
    ("dbg", true),
];

fn first_mme(target: Target) -> u8 {
    LAYOUTS[target.generation() as usize].first_mme
}

/// An architecture register's name, and the index that follows it.
pub(super) fn arf_name(target: Target, register: Arf) -> (&'static str, Option<u8>) {
    let (name, indexed) = ARCHITECTURE_REGISTERS[usize::from(register.number() >> 4)];
    match register.index().checked_sub(first_mme(target)) {
        _ if register == Arf::S0 && target.has_gather_send() => ("s", Some(0)),
        Some(index) if register.kind() == Arf::ACC0 => ("mme", Some(index)),
        _ => (name, (indexed || register.index() != 0).then_some(register.index())),
    }
}

/// The architecture register with a name and an index.
pub(super) fn arf_named(target: Target, name: &[u8], index: u32) -> Option<Arf> {
    if name == b"s" && index == 0 && target.has_gather_send() {
        return Some(Arf::S0);
    }
    let (name, index) =
        if name == b"mme" { (&b"acc"[..], index.checked_add(first_mme(target).into())?) } else { (name, index) };
    let kind = ARCHITECTURE_REGISTERS.iter().position(|(known, _)| known.as_bytes() == name)?;
    (index < 16).then(|| Arf::from_number((kind as u8) << 4 | index as u8))
}
