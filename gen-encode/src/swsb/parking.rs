//! Follows the lanes for which a send or `math` writes, to tell when all of them are disabled.
//!
//! The other arm of a branch may then read its own lanes' part of the register without waiting, as IGC's code does
//! (`SWSB_G4IR.cpp` follows reads after writes along the lanes' control flow only).

use alloc::{vec, vec::Vec};

use gen_isa::{Instruction, Opcode, Target};

use super::When;
use super::access::reads_own_lanes;
use super::graph::Node;

/// Past this many writers or places the lanes are taken to be anywhere, which bounds the checker's work.
const MAX_TRACKED: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Parking {
    /// The instructions that may hold the token.
    writers: Vec<usize>,
    /// Where their lanes may wait.
    places: Vec<usize>,
    /// Whether any of those lanes may be enabled.
    is_running: bool,
    is_lost: bool,
}

/// Returns whether that is news.
fn insert(set: &mut Vec<usize>, member: usize) -> bool {
    set.binary_search(&member).map_err(|at| set.insert(at, member)).is_err()
}

impl Parking {
    /// The lanes of the instruction at `index`, just after it.
    pub fn new(index: usize, writer: &Node<'_>) -> Self {
        let is_lost = writer.instruction.state.no_mask || writer.access.writes.is_empty();
        Self { writers: vec![index], places: Vec::new(), is_running: true, is_lost }
    }

    /// Allows for another path. Returns whether that is news.
    pub fn merge(&mut self, other: &Self) -> bool {
        if self.is_lost {
            return false;
        }
        let mut grew = other.is_lost || other.is_running && !self.is_running;
        other.writers.iter().for_each(|&writer| grew |= insert(&mut self.writers, writer));
        other.places.iter().for_each(|&place| grew |= insert(&mut self.places, place));
        self.is_running |= other.is_running;
        self.is_lost = other.is_lost || self.writers.len().max(self.places.len()) > MAX_TRACKED;
        grew
    }

    pub fn arrive(&mut self, index: usize) {
        if let Ok(at) = self.places.binary_search(&index) {
            self.places.remove(at);
            self.is_running = true;
        }
    }

    pub fn pass(&mut self, nodes: &[Node<'_>], index: usize) {
        let branch = nodes[index].instruction;
        let Some(place) = nodes[index].parks_at.filter(|_| self.is_running && !self.is_lost) else { return };
        insert(&mut self.places, place);
        self.is_lost = self.places.len() > MAX_TRACKED;
        let takes = |&writer: &usize| When::may_run(nodes[writer].instruction).implies(When::must_run(branch));
        let leaves = matches!(branch.opcode, Opcode::Else | Opcode::Goto) && branch.jip() > 0 && branch.uip() >= 0;
        self.is_running = !(leaves && self.writers.iter().all(takes));
    }

    /// Whether `reader` cannot touch what is being written.
    pub fn spares(&self, target: Target, nodes: &[Node<'_>], reader: &Instruction) -> bool {
        let is_apart = |&writer: &usize| reads_own_lanes(target, reader, nodes[writer].instruction);
        !self.is_lost && !self.is_running && self.writers.iter().all(is_apart)
    }
}
