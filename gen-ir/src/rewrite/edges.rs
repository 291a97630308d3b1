//! The edges of the new function whose targets do not exist yet, and the phi operands that they carry.

use alloc::vec::Vec;
use core::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};

use super::writer::Writer;
use crate::analysis::Cfg;
use crate::{Block, Function, Id, Incoming, Terminator};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct EdgeId(u32);
entity_impl!(EdgeId, "edge");

#[derive(Clone, Copy, Debug)]
struct Edge {
    /// A block of the new function, and which of its successors this is.
    from: Block,
    slot: u8,
    /// Where in `carried` its values start: two for each phi of the target.
    values: u32,
    /// The previous edge to the same target.
    previous: PackedOption<EdgeId>,
}

/// A block of the old function.
#[derive(Clone, Copy, Debug)]
struct OldBlock {
    phis: u32,
    /// Where the operands start that each of its edges sends.
    operand_starts: [u32; 2],
    /// The last edge that waits for it.
    waiting: PackedOption<EdgeId>,
}

#[derive(Debug, Default)]
pub(super) struct Edges {
    old: PrimaryMap<Block, OldBlock>,
    /// The old function's phi operands as (phi, value), edge by edge.
    operands: Vec<(Id, Id)>,
    edges: PrimaryMap<EdgeId, Edge>,
    carried: Vec<Id>,
    taken: Vec<Edge>,
    /// The first edge that was made after a loop last ended.
    last_loop_end: EdgeId,
}

impl Edges {
    pub(super) fn reset(&mut self, old: &Function, cfg: &Cfg) {
        self.old.clear();
        self.old.extend(old.blocks().map(|block| OldBlock {
            phis: old.phis(block).len() as u32,
            operand_starts: [0; 2],
            waiting: None.into(),
        }));
        self.operands.clear();
        for &to in cfg.order() {
            let phis = &old.insts(to)[..self.old[to].phis as usize];
            for &from in cfg.preds(to).iter().filter(|_| !phis.is_empty()) {
                self.old[from].operand_starts[slot_of(old, from, to)] = self.operands.len() as u32;
                self.operands.extend(phis.iter().map(|&phi| (phi, Id::NONE)));
            }
            for (n, &phi) in phis.iter().enumerate() {
                for incoming in old.incoming(phi).iter().filter(|incoming| cfg.is_reachable(incoming.from)) {
                    let start = self.sent(old, incoming.from, to).start;
                    self.operands[start + n].1 = incoming.value;
                }
            }
        }
        self.edges.clear();
        self.edges.reserve(2 * old.blocks.len());
        self.carried.clear();
        self.carried.reserve(2 * self.operands.len());
        self.last_loop_end = EdgeId(0);
    }

    /// The numbers, for [`Edges::operand`], of what an old edge sends to the phis of its target.
    #[inline]
    pub(super) fn sent(&self, old: &Function, from: Block, to: Block) -> Range<usize> {
        let phis = self.old[to].phis as usize;
        let start = if phis == 0 { 0 } else { self.old[from].operand_starts[slot_of(old, from, to)] as usize };
        start..start + phis
    }

    #[inline]
    pub(super) fn operand(&self, number: usize) -> (Id, Id) {
        self.operands[number]
    }

    /// Starts an edge from a new block to whatever the old block `to` will become.
    #[inline]
    pub(super) fn depart(&mut self, from: Block, slot: usize, to: Block) {
        let previous = core::mem::replace(&mut self.old[to].waiting, self.edges.next_key().into());
        self.edges.push(Edge { from, slot: slot as u8, values: self.carried.len() as u32, previous });
    }

    /// Adds the values for one phi to the edge last started.
    #[inline]
    pub(super) fn carry(&mut self, values: [Id; 2]) {
        self.carried.extend(values);
    }

    #[inline]
    pub(super) fn is_awaited(&self, old: Block) -> bool {
        self.old[old].waiting.is_some()
    }

    #[inline]
    fn take(&mut self, old: Block) {
        self.taken.clear();
        let mut next = self.old[old].waiting.take();
        while let Some(edge) = next.map(|id| self.edges[id]) {
            self.taken.push(edge);
            next = edge.previous.expand();
        }
        self.taken.reverse();
    }

    /// Makes `out` write where the edges that wait for `old` meet, and leaves what they carry in `values`.
    /// Tells whether there were any.
    pub(super) fn arrive(&mut self, out: &mut Writer, old: Block, values: &mut Vec<Id>) -> bool {
        self.take(old);
        match self.taken[..] {
            [] => return false,
            [only] if matches!(out.function.terminator(only.from), Terminator::Jump(_)) => out.resume(only.from),
            _ => self.join(out),
        }
        self.merge(out, old, values);
        true
    }

    /// Leads the edges that wait for `old` to `header` over one back edge, and gives that edge's source, which
    /// lies in no inner loop.
    pub(super) fn return_to(
        &mut self,
        out: &mut Writer,
        old: Block,
        header: Block,
        values: &mut Vec<Id>,
    ) -> Option<Block> {
        let inner_end = core::mem::replace(&mut self.last_loop_end, self.edges.next_key());
        let leaves_inner_loop = self.old[old].waiting.expand().is_some_and(|edge| edge < inner_end);
        self.take(old);
        if self.taken.len() > 1 || leaves_inner_loop {
            self.join(out);
            self.merge(out, old, values);
            out.terminate(Terminator::Jump(header));
            return Some(out.current());
        }
        let edge = *self.taken.first()?;
        self.merge(out, old, values);
        out.function.blocks[edge.from].terminator.successors_mut()[edge.slot as usize] = header;
        Some(edge.from)
    }

    fn join(&mut self, out: &mut Writer) {
        let block = out.start_block(self.taken.iter().map(|edge| edge.from));
        for edge in &self.taken {
            out.function.blocks[edge.from].terminator.successors_mut()[edge.slot as usize] = block;
        }
    }

    fn merge(&mut self, out: &mut Writer, old: Block, values: &mut Vec<Id>) {
        values.clear();
        if let [only] = self.taken[..] {
            return values.extend(&self.carried[only.values as usize..][..2 * self.old[old].phis as usize]);
        }
        for n in 0..2 * self.old[old].phis as usize {
            let incoming = self
                .taken
                .iter()
                .map(|edge| Incoming { from: edge.from, value: self.carried[edge.values as usize + n] });
            // Few phis have a second part.
            let is_lacking = self.carried[self.taken[0].values as usize + n] == Id::NONE;
            values.push(if is_lacking { Id::NONE } else { out.merge(incoming) });
        }
    }
}

/// Which of the successors of `from` is `to`.
#[inline]
fn slot_of(function: &Function, from: Block, to: Block) -> usize {
    usize::from(function.terminator(from).successors().first() != Some(&to))
}
