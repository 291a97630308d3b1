//! Gen12's software scoreboard: a pass that fills it in, and a separate checker.
//!
//! The hardware no longer tracks the general registers. Most instructions run in order, and a later one names the
//! distance back to the one that it must wait for. Sends and `math` take a token instead, and a later instruction
//! waits until the token's sources have been read or its result written. Flags and accumulators are still
//! tracked. As IGC's code shows, a jump outlasts the in-order pipe, and each receiver reads its messages in order.
//!
//! An instruction that has no lane enabled is dropped together with its waits (Wa_1407528679). So a wait on a masked
//! instruction serves only those later ones that cannot run without it, and a wait on a predicated one serves no other.
//!
//! Sources: Mesa's `brw_fs_scoreboard.cpp`, IGC's `SWSB_G4IR.cpp` and IGA's `SWSBSetter.cpp`.

use alloc::vec::Vec;

use gen_isa::{Instruction, Opcode, Options, Target};

use crate::program::{has_offsets, targets};
pub use crate::swsb::{Hazard, check};
use crate::{AtOffset, DecodeError, Decoder, Encoder};

/// Why [`fill`] gives no code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FillError {
    /// The code does not decode.
    #[error(transparent)]
    Decode(#[from] AtOffset<DecodeError>),
    /// The branch at this offset does not lead to an instruction, or jumps by a distance that inserted waits would
    /// make wrong.
    #[error("at offset {0:#x}: the branch cannot be followed")]
    Branch(usize),
    /// An instruction is illegal.
    #[error(transparent)]
    Encode(#[from] crate::Error),
}

/// The same program with its scoreboard annotations worked out anew, and `sync` instructions where those need them.
/// Other targets' code is returned as it is. An [`Encoder`] does this as it goes.
///
/// # Errors
/// The code does not decode, or a branch leads to no instruction or no longer reaches.
pub fn fill(target: Target, code: &[u8]) -> Result<Vec<u8>, FillError> {
    if !target.has_software_scoreboard() {
        return Ok(code.to_vec());
    }
    let program = Decoder::new(target, code).collect::<Result<Vec<_>, _>>()?;
    let mut encoder = Encoder::new(target).compaction(false).strict(false);
    let mut labels = alloc::vec![None; program.len() + 1];
    let index_of = |offset| {
        program.binary_search_by_key(&offset, |entry| entry.0).ok().or((offset == code.len()).then_some(program.len()))
    };
    let mut branches = Vec::new();
    for (offset, instruction) in program.iter().filter(|(_, instruction)| has_offsets(instruction)) {
        let [jip, uip] = targets(target, instruction, *offset);
        let uip = if instruction.opcode.has_uip(target) { uip } else { jip };
        let indices = jip.and_then(index_of).zip(uip.and_then(index_of)).ok_or(FillError::Branch(*offset))?;
        branches.push([indices.0, indices.1].map(|index| *labels[index].get_or_insert_with(|| encoder.label())));
    }
    let mut branches = branches.into_iter();
    for (&(offset, instruction), label) in program.iter().zip(&labels) {
        label.iter().for_each(|&label| encoder.bind(label));
        let is_computed = instruction.opcode.has_jip() && instruction.opcode != Opcode::Calla;
        match has_offsets(&instruction).then(|| branches.next()).flatten() {
            Some([jip, uip]) => encoder.branch(instruction, jip, uip),
            None if is_computed || instruction.dst.is_arf(gen_isa::Arf::IP) => return Err(FillError::Branch(offset)),
            None if is_scoreboard_wait(&instruction) && !instruction.options.has(Options::BREAKPOINT) => {}
            None => encoder.emit(instruction),
        }
    }
    labels[program.len()].iter().for_each(|&label| encoder.bind(label));
    Ok(encoder.finish()?.to_vec())
}

fn is_scoreboard_wait(instruction: &Instruction) -> bool {
    use gen_isa::SyncFn::{AllRead, AllWrite, Nop};
    matches!(instruction.sync_function(), Some(Nop | AllRead | AllWrite))
}
