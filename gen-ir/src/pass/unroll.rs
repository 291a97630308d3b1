//! Choosing the loops to unroll completely. The rewriter does the copying.

use alloc::vec;
use alloc::vec::Vec;

use crate::analysis::{Cfg, Loop};
use crate::eval::evaluate;
use crate::{Block, Function, Id, Op, Terminator, Type};

const MAX_TRIPS: usize = 64;
/// The most instructions that a loop may become.
const MAX_SIZE: usize = 400;
/// The same for a loop that indexes private memory, which unrolling may turn into registers.
const MAX_SIZE_INDEXING: usize = 8000;
/// The most instructions that unrolling may add to a function.
const BUDGET: usize = 16_000;

/// What is known of a loop before the values that enter it are.
#[derive(Clone, Default)]
struct Candidate {
    /// The branch that every iteration passes and that leaves the loop, with the condition's value when it does.
    exit: Option<(Id, bool)>,
    /// The loop's instructions that decide that condition, in order.
    slice: Vec<Id>,
    size: usize,
    indexes: bool,
}

pub(crate) struct Unroller {
    candidates: Vec<Candidate>,
    homes: Vec<Block>,
    values: Vec<Option<u64>>,
    budget: usize,
    pub(crate) unrolled: bool,
}

impl Unroller {
    /// `None` if no loop can have a constant trip count. Sends what a loop with several exits leaves behind through
    /// private memory, since each copy of an exit will leave its own.
    pub(crate) fn new(function: &mut Function, cfg: &Cfg) -> Option<Self> {
        let homes = crate::analysis::homes(function);
        let mut this =
            Self { candidates: Vec::new(), values: vec![None; homes.len()], homes, budget: BUDGET, unrolled: false };
        let indexed = indexed_pointers(function, cfg);
        let mut several_exits = vec![false; cfg.loops().len()];
        // What unrolling the loops inside each block's loop would add.
        let mut growth = vec![0; function.blocks.len()];
        for each in cfg.loops() {
            let blocks = &cfg.order()[each.span()];
            let mut candidate = Candidate::default();
            let mut exits = 0;
            for &block in blocks {
                candidate.size += function.insts(block).len() - function.phis(block).len() + growth[block.index()];
                let varies = |&id: &Id| indexed[id.index()] && cfg.is_in(this.homes[id.index()], each);
                candidate.indexes |= function.insts(block).iter().any(varies);
                if let Terminator::Branch(condition, to) = *function.terminator(block)
                    && let Some(leaving) = to.iter().position(|&to| !cfg.is_in(to, each))
                {
                    exits += 1;
                    let always = cfg.loop_of(block) == Some(each) && cfg.dominates(block, blocks[blocks.len() - 1]);
                    if let Some(slice) = this.slice(function, cfg, each, condition).filter(|_| always) {
                        (candidate.exit, candidate.slice) = (Some((condition, leaving == 0)), slice);
                    }
                }
            }
            several_exits[each.index()] = exits > 1 && candidate.exit.is_some();
            let size = candidate.size;
            this.candidates.push(candidate);
            if let Some(trips) = this.worthwhile_trips(function, cfg, each, |_| None) {
                growth[each.header().index()] = size * (trips - 1);
            }
        }
        if several_exits.contains(&true) {
            let leaves = |home, reader| {
                cfg.loops_around(home)
                    .take_while(|around| !cfg.is_in(reader, around))
                    .any(|left| several_exits[left.index()])
            };
            function.demote(|_| false, leaves);
            this.homes = crate::analysis::homes(function);
            this.values.resize(this.homes.len(), None);
        }
        this.candidates.iter().any(|candidate| candidate.exit.is_some()).then_some(this)
    }

    /// What `condition` depends on within the loop, if that is a little arithmetic on the header's phis.
    fn slice(&self, function: &Function, cfg: &Cfg, of: &Loop, condition: Id) -> Option<Vec<Id>> {
        let (mut slice, mut work) = (Vec::new(), vec![condition]);
        while let Some(id) = work.pop() {
            let (home, op) = (self.homes[id.index()], function[id].op);
            if !cfg.is_in(home, of) {
                // A value from outside can only turn out constant if an outer loop is unrolled.
                if matches!(op, Op::Const(_)) || cfg.loop_depth(home) > 0 {
                    continue;
                }
                return None;
            }
            if slice.len() == 16 || !(op.is_pure() || matches!(op, Op::Phi(_)) && home == of.header()) {
                return None;
            }
            if !slice.contains(&id) {
                slice.push(id);
                function.for_each_operand(id, |operand| work.push(operand));
            }
        }
        // The rewriter numbers a loop's phis first, and operands before their users.
        slice.sort_unstable();
        Some(slice)
    }

    /// Whether to unroll a loop, given what `known` says that the header's phis and outer values have become.
    pub(crate) fn accepts(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        which: &Loop,
        known: impl Fn(Id) -> Option<Op>,
    ) -> bool {
        let Some(trips) = self.worthwhile_trips(function, cfg, which, known) else { return false };
        let Some(left) = self.budget.checked_sub(self.candidates[which.index()].size * (trips - 1)) else {
            return false;
        };
        (self.budget, self.unrolled) = (left, true);
        true
    }

    /// Runs the loop's slice, for as many iterations as would be worth unrolling.
    fn worthwhile_trips(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        of: &Loop,
        known: impl Fn(Id) -> Option<Op>,
    ) -> Option<usize> {
        let Candidate { exit, slice, size, indexes } = &self.candidates[of.index()];
        let (condition, leaves_if) = (*exit)?;
        let limit = MAX_TRIPS.min(if *indexes { MAX_SIZE_INDEXING } else { MAX_SIZE } / size.max(&1)).max(1);
        let outer =
            |id: Id| function.constant(id).or(if let Some(Op::Const(bits)) = known(id) { Some(bits) } else { None });
        let operand =
            |id: Id, inside: bool| function.incoming(id).iter().find(|incoming| cfg.is_in(incoming.from, of) == inside);
        let homes = &self.homes;
        let value = |values: &[Option<u64>], id: Id| {
            if cfg.is_in(homes[id.index()], of) { values[id.index()] } else { outer(id) }
        };
        let phis = slice.iter().take_while(|&&id| matches!(function[id].op, Op::Phi(_))).count();
        let mut next: Vec<Option<u64>> = slice[..phis]
            .iter()
            .map(|&phi| outer(phi).or_else(|| function.constant(operand(phi, false)?.value)))
            .collect();
        for trips in 1..=limit {
            slice.iter().zip(&next).for_each(|(phi, &bits)| self.values[phi.index()] = bits);
            for &id in &slice[phis..] {
                let (inst, mut operands) = (&function[id], [0; 3]);
                for (bits, &arg) in operands.iter_mut().zip(inst.args()) {
                    *bits = value(&self.values, arg)?;
                }
                self.values[id.index()] = evaluate(inst.op, inst.ty, function[*inst.args().first()?].ty, operands);
            }
            if (value(&self.values, condition)? != 0) == leaves_if {
                return Some(trips);
            }
            for (bits, &phi) in next.iter_mut().zip(slice) {
                *bits = value(&self.values, operand(phi, true)?.value);
            }
        }
        None
    }
}

/// The pointers into private memory whose offsets are not constant.
fn indexed_pointers(function: &Function, cfg: &Cfg) -> Vec<bool> {
    let mut private: Vec<bool> = function.insts.values().map(|inst| matches!(inst.op, Op::SlotAddr(_))).collect();
    let mut indexed = vec![false; private.len()];
    for &id in cfg.order().iter().flat_map(|&block| function.insts(block)).filter(|&&id| function[id].ty == Type::Ptr) {
        if !matches!(function[id].op, Op::Load(_)) {
            function.for_each_operand(id, |operand| private[id.index()] |= private[operand.index()]);
            indexed[id.index()] =
                private[id.index()] && function[id].args().get(1).is_none_or(|&by| function.constant(by).is_none());
        }
    }
    indexed
}
