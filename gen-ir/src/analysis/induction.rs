//! Induction variables: values that change by the same amount in each iteration of a loop.
//!
//! The terms are those of Cooper, Simpson and Vick, "Operator Strength Reduction". A *basic* induction variable is a phi
//! of the header that gets its own value plus a loop-invariant step. A *derived* one is a linear function of another.
//! Each loop must have a preheader and one latch, as the rewriter leaves it, and a value counts as loop-invariant only
//! if it is defined outside the loop.

use super::cfg::Cfg;
use super::def_use::DefBlocks;
use super::loops::Loop;
use crate::arena::{Arena, ArenaMap, Table};
use crate::{Block, Function, Id, IntCond, Op, Terminator, Type};

/// A phi that starts as `start`, and comes round as `next`, which is the phi plus `step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BasicInduction {
    pub(crate) phi: Id,
    pub(crate) start: Id,
    pub(crate) step: Id,
    pub(crate) next: Id,
}

impl BasicInduction {
    /// `phi`, if it is a basic induction variable of `of`.
    pub(crate) fn new(function: &Function, cfg: &Cfg, defs: &DefBlocks, of: &Loop, phi: Id) -> Option<Self> {
        let (start, next) = match *function.incoming(phi) {
            _ if defs[phi] != of.header() => return None,
            [entry, back] | [back, entry] if !cfg.is_in(entry.from, of) => (entry.value, back.value),
            _ => return None,
        };
        match (function[next].op, function[next].args()) {
            (Op::Add | Op::PtrAdd, &[own, step] | &[step, own]) if own == phi && !cfg.is_in(defs[step], of) => {
                Some(Self { phi, start, step, next })
            }
            _ => None,
        }
    }
}

/// A basic induction variable that ends its loop: the loop goes round only while `tested cond bound` holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    pub(crate) variable: BasicInduction,
    /// The variable's phi, or its next value.
    pub(crate) tested: Id,
    pub(crate) cond: IntCond,
    /// It is loop-invariant.
    pub(crate) bound: Id,
    /// The block that ends in the test. Every iteration that goes round passes it.
    pub(crate) exiting: Block,
}

impl Counter {
    /// The counter that `of` tests last.
    pub(crate) fn find(function: &Function, cfg: &Cfg, defs: &DefBlocks, of: &Loop) -> Option<Self> {
        let above = |&block: &Block| (block != of.header()).then(|| cfg.idom(block));
        core::iter::successors(Some(cfg.latch(of)), above)
            .filter(|&block| cfg.loop_of(block) == Some(of))
            .find_map(|exiting| Self::at(function, cfg, defs, of, exiting))
    }

    fn at(function: &Function, cfg: &Cfg, defs: &DefBlocks, of: &Loop, exiting: Block) -> Option<Self> {
        let Terminator::Branch(condition, to) = *function.terminator(exiting) else { return None };
        let (Op::ICmp(cond), &[a, b]) = (function[condition].op, function[condition].args()) else { return None };
        let cond = match to.map(|to| cfg.is_in(to, of)) {
            [true, false] => cond,
            [false, true] => cond.negated(),
            _ => return None,
        };
        let (tested, cond, bound) = if cfg.is_in(defs[b], of) { (b, cond.swapped(), a) } else { (a, cond, b) };
        let mut phis = [tested].into_iter().chain(function[tested].args().iter().copied());
        let variable = phis.find_map(|phi| BasicInduction::new(function, cfg, defs, of, phi))?;
        let is_counter = function[tested].ty.is_int() && [variable.phi, variable.next].contains(&tested);
        (is_counter && !cfg.is_in(defs[bound], of)).then_some(Self { variable, tested, cond, bound, exiting })
    }
}

/// How an integer comes to be an induction variable of the innermost loop around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Induction {
    Basic(BasicInduction),
    /// A sum, difference, product or left shift of the induction variable `from` and a loop-invariant value.
    Derived {
        from: Id,
    },
}

/// The integer induction variables of a function.
pub(crate) struct Inductions<'a>(Table<'a, Id, Option<Induction>>);

impl<'a> Inductions<'a> {
    pub(crate) fn new(function: &Function, cfg: &Cfg, defs: &DefBlocks, arena: &'a Arena) -> Self {
        let mut found = arena.value_table(function, None::<Induction>);
        for &block in cfg.order() {
            let Some(around) = cfg.loop_of(block) else { continue };
            for &id in function.insts(block).iter().filter(|&&id| function[id].ty.is_int()) {
                let follows = |from: Id, other: Id| {
                    let is_ours = found[from].is_some() && cfg.loop_of(defs[from]) == Some(around);
                    (is_ours && !cfg.is_in(defs[other], around)).then_some(Induction::Derived { from })
                };
                found[id] = match (function[id].op, function[id].args()) {
                    (Op::Phi(_), _) => BasicInduction::new(function, cfg, defs, around, id).map(Induction::Basic),
                    (Op::Add | Op::Sub | Op::Mul, &[a, b]) => follows(a, b).or_else(|| follows(b, a)),
                    (Op::Shl, &[a, b]) => follows(a, b),
                    _ => None,
                };
            }
        }
        Self(found)
    }

    pub(crate) fn get(&self, id: Id) -> Option<Induction> {
        self.0[id]
    }

    /// The induction variable that `id` is derived from, if it is a derived one.
    pub(crate) fn source(&self, id: Id) -> Option<Id> {
        match self.0[id]? {
            Induction::Derived { from } => Some(from),
            Induction::Basic(_) => None,
        }
    }
}

/// By how much the values of a loop of one block change in an iteration, where that is a constant.
///
/// Unlike [`Inductions`], it follows pointers and looks through conversions, with no regard for overflow. So it may
/// guide a choice, but cannot justify a transform.
pub(crate) fn estimate_strides<'a>(
    function: &Function,
    cfg: &Cfg,
    defs: &DefBlocks,
    which: &Loop,
    arena: &'a Arena,
) -> ArenaMap<'a, Id, i64> {
    let mut strides = arena.map();
    let constant = |id: Id| function.constant(id).map(|bits| function[id].ty.signed(bits));
    for &id in function.insts(which.header()).iter().filter(|&&id| function[id].ty != Type::Void) {
        let inst = &function[id];
        let of = |id: Id| if defs[id] == which.header() { strides.get(&id).copied() } else { Some(0_i64) };
        let stride = || match (inst.op, inst.args()) {
            (Op::Phi(_), _) => constant(BasicInduction::new(function, cfg, defs, which, id)?.step),
            (op, _) if op.is_pure() && function.operands(id).iter().all(|&arg| of(arg) == Some(0)) => Some(0),
            (Op::Add | Op::PtrAdd, &[a, b]) => of(a)?.checked_add(of(b)?),
            (Op::Sub, &[a, b]) => of(a)?.checked_sub(of(b)?),
            (Op::Mul, &[a, b]) => of(a)?.checked_mul(constant(b)?),
            (Op::Shl, &[a, b]) => of(a)?.checked_shl(constant(b)? as u32),
            (Op::ZExt | Op::SExt | Op::Trunc, &[a]) => of(a),
            _ => None,
        };
        strides.extend(stride().map(|stride| (id, stride)));
    }
    strides
}
