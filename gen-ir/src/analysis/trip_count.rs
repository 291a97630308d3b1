//! Trip counts, found by running the arithmetic that decides a loop's exit. Any recurrence will do, a shift as well as
//! a sum.

use smallvec::SmallVec;

use super::cfg::Cfg;
use super::def_use::DefBlocks;
use super::loops::Loop;
use crate::eval::evaluate;
use crate::{Block, Function, Id, Op, Terminator};

/// The most instructions in a [`Slice`].
const MAX_SLICE: usize = 16;

type Ids = SmallVec<[Id; 8]>;

/// What a value depends on within a loop, when that is a little arithmetic on the header's phis.
pub(crate) struct Slice {
    /// The header's phis, then the other instructions, operands first.
    insts: Ids,
    /// The values from loops around this one that it reads. They may become constants if those are unrolled.
    pub(crate) inputs: Ids,
}

impl Slice {
    /// The function must be as the rewriter leaves it.
    pub(crate) fn new(function: &Function, cfg: &Cfg, defs: &DefBlocks, of: &Loop, value: Id) -> Option<Self> {
        let (mut insts, mut inputs, mut work) = (Ids::new(), Ids::new(), Ids::from_slice(&[value]));
        while let Some(id) = work.pop() {
            let (def_block, op) = (defs[id], function[id].op);
            if matches!(op, Op::Const(_)) || insts.contains(&id) {
                continue;
            }
            if !cfg.is_in(def_block, of) {
                cfg.loop_of(def_block)?;
                inputs.push(id);
            } else if insts.len() < MAX_SLICE && (op.is_pure() || matches!(op, Op::Phi(_)) && def_block == of.header())
            {
                insts.push(id);
                function.for_each_operand(id, |operand| work.push(operand));
            } else {
                return None;
            }
        }
        // The rewriter numbers a loop's phis first, and operands before their users.
        insts.sort_unstable();
        Some(Self { insts, inputs })
    }
}

/// A branch that every iteration reaches, that can leave the loop, and whose condition has a [`Slice`].
pub(crate) struct CountedExit {
    pub(crate) condition: Id,
    leaves_if: bool,
    pub(crate) slice: Slice,
}

impl CountedExit {
    /// The branch of `exiting`, if it is such an exit from `of`.
    pub(crate) fn new(function: &Function, cfg: &Cfg, defs: &DefBlocks, of: &Loop, exiting: Block) -> Option<Self> {
        let Terminator::Branch(condition, to) = *function.terminator(exiting) else { return None };
        let leaves_if = to.iter().position(|&to| !cfg.is_in(to, of))? == 0;
        if cfg.loop_of(exiting) != Some(of) || !cfg.dominates(exiting, cfg.latch(of)) {
            return None;
        }
        Some(Self { condition, leaves_if, slice: Slice::new(function, cfg, defs, of, condition)? })
    }

    /// How many times the header runs if no other exit is taken, unless that is more than `limit`.
    ///
    /// `known` may give the constants that the slice's inputs have become, and those with which its phis start.
    pub(crate) fn trip_count(
        &self,
        function: &Function,
        cfg: &Cfg,
        of: &Loop,
        limit: usize,
        known: impl Fn(Id) -> Option<u64>,
    ) -> Option<usize> {
        let insts = &self.slice.insts;
        let phis = &insts[..insts.iter().take_while(|&&id| matches!(function[id].op, Op::Phi(_))).count()];
        let operand = |phi: Id, from_latch: bool| {
            Some(function.incoming(phi).iter().find(|incoming| cfg.is_in(incoming.from, of) == from_latch)?.value)
        };
        let value = |values: &[Option<u64>], id: Id| match insts.iter().position(|&inst| inst == id) {
            Some(n) => values[n],
            None => function.constant(id).or_else(|| known(id)),
        };
        let mut values = [None; MAX_SLICE];
        for (start, &phi) in values.iter_mut().zip(phis) {
            *start = known(phi).or_else(|| function.constant(operand(phi, false)?));
        }
        for trips in 1..=limit {
            for (n, &id) in insts.iter().enumerate().skip(phis.len()) {
                let (inst, mut operands) = (&function[id], [0; 3]);
                for (bits, &arg) in operands.iter_mut().zip(inst.args()) {
                    *bits = value(&values, arg)?;
                }
                values[n] = evaluate(inst.op, inst.ty, function[*inst.args().first()?].ty, operands);
            }
            if (value(&values, self.condition)? != 0) == self.leaves_if {
                return Some(trips);
            }
            let previous = values;
            for (next, &phi) in values.iter_mut().zip(phis) {
                *next = value(&previous, operand(phi, true)?);
            }
        }
        None
    }
}
