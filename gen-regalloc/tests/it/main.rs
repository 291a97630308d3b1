//! The allocator through its public interface, on a machine of four lanes that no one has built.

mod banks;
mod checker;
mod machine;
mod misuse;
mod programs;
mod properties;
mod spilling;

use gen_regalloc::{Allocation, EditKind, File, Listing, allocate, check};

const REGISTER: u32 = 8;

/// An allocation that has passed the checker.
fn checked(code: &Listing, registers: u32) -> Allocation {
    let file = File::new(registers, REGISTER);
    let allocation = allocate(code, &file).unwrap();
    check(code, &file, &allocation).unwrap();
    allocation
}

/// Each edit's kind, and the instruction that it goes before.
fn edits(allocation: &Allocation) -> Vec<(&'static str, usize)> {
    let name = |kind| match kind {
        EditKind::Spill { .. } => "spill",
        EditKind::Fill { .. } => "fill",
        EditKind::Move { .. } => "move",
        EditKind::Rematerialise { .. } => "rematerialise",
        EditKind::Copy { .. } => "copy",
    };
    allocation.edits().iter().map(|edit| (name(edit.kind), edit.before)).collect()
}
