//! Running passes by name on one function.

use super::limits::{MAX_LOOP_DEPTH, too_deep};
use super::tables::FoldTables;
use super::unroll::Budget;
use super::{
    Unit, barriers, bypass, convergence, dead_stores, flatten, hoist_loads, inline, licm, promote, ranges, reducible,
    refills, rotate, select_elements, sink, sink_stores, split_pointers, strength, thread, unroll, unswitch,
};
use crate::analysis::Cfg;
use crate::rewrite::Rewriter;
use crate::{Error, Function, FunctionId, Module};

/// How many times a promotion may uncover another, as when a pointer to a variable lies in a variable.
const MAX_PROMOTIONS: usize = 8;

macro_rules! passes {
    ($($pass:ident $name:literal)*) => {
        #[derive(Clone, Copy)]
        pub(super) enum Pass {
            $($pass,)*
        }

        impl Pass {
            #[cfg(test)]
            pub(super) const ALL: &[Self] = &[$(Self::$pass),*];

            pub(super) fn name(self) -> &'static str {
                match self {
                    $(Self::$pass => $name,)*
                }
            }
        }
    };
}

passes! {
    MakeReducible "make-reducible"
    Anchor "anchor"
    Promote "promote"
    Simplify "simplify"
    ThreadJumps "thread-jumps"
    Flatten "flatten"
    Rotate "rotate"
    Unroll "unroll"
    SplitPointers "split-pointers"
    SelectElements "select-elements"
    ShareRefills "share-refills"
    PropagateRanges "propagate-ranges"
    Unswitch "unswitch"
    UnrollPartially "unroll-partially"
    RemoveDeadStores "remove-dead-stores"
    RemoveBarriers "remove-barriers"
    Licm "licm"
    HoistLoads "hoist-loads"
    Sink "sink"
    SinkStores "sink-stores"
    ReduceStrength "reduce-strength"
    Bypass "bypass"
}

type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);

/// A function on its way through the passes.
pub(super) struct Pipeline<'a> {
    module: &'a Module,
    unit: &'a mut Unit,
    budget: Budget,
    observe: Observer<'a>,
}

impl<'a> Pipeline<'a> {
    pub(super) fn new(module: &'a Module, unit: &'a mut Unit, observe: Observer<'a>) -> Self {
        Self { module, unit, budget: Budget::FULL, observe }
    }

    /// Starts with a copy of a function whose calls are inlined.
    pub(super) fn inline(&mut self, id: FunctionId) -> Result<(), Error> {
        let Unit { function, cfg, rewriter, arena } = self.unit;
        rewriter.copy(&self.module.functions[id], function);
        inline::inline_calls(function, self.module, id, arena.reset())?;
        cfg.update(function);
        (self.observe)("inline", function);
        Ok(())
    }

    /// Runs one pass, and tells whether it changed anything.
    pub(super) fn run(&mut self, pass: Pass) -> Result<bool, Error> {
        let Self { module, unit: Unit { function, cfg, rewriter, arena }, budget, observe } = self;
        let arena = arena.reset();
        let changed = match pass {
            Pass::MakeReducible => reducible::make_reducible(function, cfg, arena)?,
            Pass::Anchor => convergence::anchor_subgroup_operations(function, cfg, arena),
            Pass::Promote => promote::promote(function, cfg, arena, |_| true),
            Pass::Simplify => simplify(module, function, cfg, rewriter),
            Pass::ThreadJumps => thread::thread_jumps(function, cfg, arena),
            Pass::Flatten => flatten::flatten_branches(function, cfg, arena),
            Pass::Rotate => rotate::rotate_loops(function, cfg, arena),
            Pass::Unroll => unroll::unroll_fully(module, function, cfg, rewriter, budget, arena),
            Pass::SplitPointers => split_pointers::split_pointers(function, cfg, arena),
            Pass::SelectElements => select_elements::select_elements(function, cfg, arena),
            Pass::ShareRefills => refills::share_refills(function, cfg, arena),
            Pass::PropagateRanges => ranges::propagate_ranges(function, cfg, arena),
            Pass::Unswitch => unswitch::unswitch_loops(function, cfg, budget, arena),
            Pass::UnrollPartially => unroll::unroll_partially(function, cfg, budget, arena),
            Pass::RemoveDeadStores => dead_stores::remove_dead_stores(function, arena),
            Pass::RemoveBarriers => barriers::remove_redundant_barriers(function, cfg, arena),
            Pass::Licm => licm::hoist_invariants(function, cfg, arena),
            Pass::HoistLoads => hoist_loads::hoist_loads(function, cfg, arena),
            Pass::Sink => sink::sink(function, cfg, arena),
            Pass::SinkStores => sink_stores::sink_stores(function, cfg, arena),
            Pass::ReduceStrength => strength::reduce_strength(function, cfg, rewriter, arena),
            Pass::Bypass => bypass::bypass_empty_blocks(function, cfg),
        };
        if changed {
            observe(pass.name(), function);
        }
        Ok(changed)
    }

    /// As [`Pipeline::run`], and then leaves the function as the rewriter shapes it, with nothing more to promote.
    pub(super) fn run_and_clean_up(&mut self, pass: Pass) -> Result<bool, Error> {
        let changed = self.run(pass)?;
        if changed {
            if matches!(pass, Pass::SplitPointers | Pass::SelectElements | Pass::ShareRefills) {
                self.run(Pass::Promote)?;
            }
            self.run(Pass::Simplify)?;
            self.promote_all()?;
        }
        Ok(changed)
    }

    /// Promotes and simplifies in turns, since each can give the other more to do.
    pub(super) fn promote_all(&mut self) -> Result<(), Error> {
        for _ in 0..MAX_PROMOTIONS {
            if !self.run(Pass::Promote)? {
                break;
            }
            self.run(Pass::Simplify)?;
        }
        Ok(())
    }

    pub(super) fn check_loop_depth(&self) -> Result<(), Error> {
        let Unit { function, cfg, .. } = &*self.unit;
        let is_too_deep = cfg.loops().iter().any(|each| cfg.loop_depth(each.header()) > MAX_LOOP_DEPTH);
        if is_too_deep { Err(too_deep(function)) } else { Ok(()) }
    }
}

/// The rewriter, with constant tables folded. It does not track changes, so it always reports one.
fn simplify(module: &Module, function: &mut Function, cfg: &mut Cfg, rewriter: &mut Rewriter) -> bool {
    let new = rewriter.rewrite(function, cfg, &mut FoldTables(module));
    rewriter.replace(function, cfg, new);
    true
}
