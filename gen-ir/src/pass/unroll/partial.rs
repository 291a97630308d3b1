//! Partial unrolling, of loops whose trip count need not be known until they run.
//!
//! A *main loop* of several copies of the body runs as many whole rounds as there are, and tests its counter once a
//! round. The original loop follows, for the remainder. A loop is unrolled if the source asks for it, or if the loads of
//! consecutive iterations are neighbours, which the back end can then merge.

use alloc::vec::Vec;
use core::cell::LazyCell;

use cranelift_entity::EntitySet;

use super::budget::{Budget, Motive};
use crate::analysis::{
    BasicInduction, Cfg, Counter, DefBlocks, Location, Loop, Uniformity, def_blocks, estimate_strides,
};
use crate::arena::Arena;
use crate::pass::ssa::SsaUpdater;
use crate::{Block, Function, Id, IntCond, Op, Terminator, Unroll};

/// The copies in the main loop, unless the source gives a number.
const COPIES: u64 = 4;
/// The most bytes that one merged load brings a work-item, and that it brings all of them from a uniform address.
const MERGED_BYTES: u64 = 16;
const MERGED_UNIFORM_BYTES: u64 = 64;
/// A longer body gains too little from merged loads to pay for its copies: for each such load, and in all.
const BODY_FOR_EACH_LOAD: usize = 40;
const MAX_MERGING_BODY: usize = 160;

struct Plan<'a> {
    which: &'a Loop,
    counter: Counter,
    step: i64,
    copies: u64,
}

/// Tells whether any loop was unrolled. The function must be as the rewriter leaves it, with its loops rotated.
pub(crate) fn unroll_partially(function: &mut Function, cfg: &mut Cfg, budget: &mut Budget, arena: &Arena) -> bool {
    if cfg.loops().is_empty() {
        return false;
    }
    let (defs, uniformity) = (def_blocks(function, arena), LazyCell::new(|| Uniformity::new(function, cfg)));
    let is_uniform = |id| uniformity.is_uniform(id);
    // Inner loops come first. A loop around one that is unrolled stays.
    let (mut plans, mut holds_unrolled) = (Vec::new(), EntitySet::<Block>::new());
    for each in cfg.loops() {
        if !holds_unrolled.contains(each.header())
            && let Some(plan) = Plan::new(function, cfg, &defs, each, budget, arena, is_uniform)
        {
            plans.push(plan);
            holds_unrolled.extend(cfg.loops_around(each.header()).map(Loop::header));
        }
    }
    if plans.is_empty() {
        return false;
    }
    let mut updater = SsaUpdater::new(arena);
    plans.iter().for_each(|plan| plan.apply(function, cfg, &mut updater));
    cfg.update(function);
    updater.finish(function, cfg);
    true
}

impl<'a> Plan<'a> {
    fn new(
        function: &Function,
        cfg: &Cfg,
        defs: &DefBlocks,
        which: &'a Loop,
        budget: &mut Budget,
        arena: &Arena,
        is_uniform: impl Fn(Id) -> bool,
    ) -> Option<Self> {
        let (motive, wanted) = match function.unroll_hint(which.header()) {
            Some(Unroll::Never) => return None,
            Some(Unroll::By(copies)) => (Motive::Hint, copies.into()),
            Some(Unroll::Full) => (Motive::Hint, COPIES),
            None => (Motive::Merging, copies_that_merge(function, cfg, defs, which, arena, is_uniform)?),
        };
        let counter =
            Counter::find(function, cfg, defs, which).filter(|counter| counter.exiting == cfg.latch(which))?;
        let ty = function[counter.tested].ty;
        let step = ty.signed(function.constant(counter.variable.step)?);
        let nears_bound = match counter.cond {
            IntCond::LtS | IntCond::LeS | IntCond::LtU | IntCond::LeU => step > 0,
            IntCond::GtS | IntCond::GeS | IntCond::GtU | IntCond::GeU => step < 0,
            cond => cond == IntCond::Ne && step != 0,
        };
        // Work-items with different counts would run one iteration in different loops, and so not together.
        let mut insts = cfg.blocks_of(which).iter().flat_map(|&block| function.insts(block));
        let is_convergent = insts.any(|&id| function[id].op.is_subgroup() || matches!(function[id].op, Op::Barrier(_)));
        let is_constant = function.constant(counter.variable.start).and(function.constant(counter.bound)).is_some();
        let size = cfg.loop_size(function, which);
        let (max_copies, max_size) = motive.limits();
        let copies = wanted.min(max_copies.min(max_size / size) as u64);
        let is_possible = nears_bound
            && (is_constant || !is_convergent)
            && copies > 1
            && step.unsigned_abs().checked_mul(copies).is_some_and(|round| round < ty.sign_bit());
        (is_possible && budget.spend(motive, size * copies as usize)).then_some(Self { which, counter, step, copies })
    }

    fn apply(&self, function: &mut Function, cfg: &Cfg, updater: &mut SsaUpdater) {
        let Self { which, counter: Counter { variable, tested, cond, bound, .. }, .. } = *self;
        let (preheader, header, latch) = (cfg.preheader(which), which.header(), cfg.latch(which));
        let exit = function.terminator(latch).successors().iter().copied().find(|&to| to != header).unwrap_or(header);
        function.blocks[header].unroll = Some(Unroll::Never);

        let first = updater.copy_loop(function, cfg, which);
        let (main_header, mut main_latch) = (first(header), first(latch));
        for _ in 1..self.copies {
            let copy = updater.copy_loop(function, cfg, which);
            function.blocks[main_latch].terminator = Terminator::Jump(copy(header));
            main_latch = copy(latch);
        }

        let end = self.end_of_main_loop(function, preheader);
        let has_round = function.append_op(preheader, Op::ICmp(IntCond::Ne), [end, variable.start]);
        function.blocks[preheader].terminator = Terminator::Branch(has_round, [main_header, header]);

        let after = function.add_block();
        let goes_round = function.append_op(main_latch, Op::ICmp(IntCond::Ne), [variable.next, end]);
        function.blocks[main_latch].terminator = Terminator::Branch(goes_round, [main_header, after]);

        // Naming the counter's last value lets the test for a remainder fold where the count is a constant.
        let last = function.append_op(after, Op::Bitcast, [end]);
        updater.add_definition(function, variable.next, last);
        updater.stand_in(after, latch);
        let has_remainder = function.append_op(after, Op::ICmp(cond), [tested, bound]);
        function.blocks[after].terminator = Terminator::Branch(has_remainder, [header, exit]);
    }

    /// Computes the counter's value after the last whole round. Where a sum wraps, that only gives fewer rounds.
    fn end_of_main_loop(&self, function: &mut Function, preheader: Block) -> Id {
        let Counter { variable: BasicInduction { start, .. }, cond, bound, .. } = self.counter;
        let (stride, is_rising) = (self.step.unsigned_abs(), self.step > 0);
        let distance = function.append_op(preheader, Op::Sub, if is_rising { [bound, start] } else { [start, bound] });
        let includes_bound = matches!(cond, IntCond::LeS | IntCond::LeU | IntCond::GeS | IntCond::GeU);
        let distance = function.append_with(preheader, Op::Add, distance, stride - u64::from(!includes_bound));
        let rounds = function.append_with(preheader, Op::DivU, distance, stride * self.copies);
        let covered = function.append_with(preheader, Op::Mul, rounds, stride * self.copies);
        let end = function.append_op(preheader, if is_rising { Op::Add } else { Op::Sub }, [start, covered]);
        // The body runs once even if the counter starts beyond its bound.
        let starts_inside = function.append_op(preheader, Op::ICmp(cond), [start, bound]);
        function.append_op(preheader, Op::Select, [starts_inside, end, start])
    }
}

/// How many iterations of a small loop of one block to put together, so that some load merges with its own copies.
fn copies_that_merge(
    function: &Function,
    cfg: &Cfg,
    defs: &DefBlocks,
    which: &Loop,
    arena: &Arena,
    is_uniform: impl Fn(Id) -> bool,
) -> Option<u64> {
    let body = function.insts(which.header());
    if which.span().len() > 1 || body.len() > MAX_MERGING_BODY {
        return None;
    }
    let strides = estimate_strides(function, cfg, defs, which, arena);
    let located = |wanted: fn(Op) -> bool| {
        body.iter()
            .filter(move |&&id| wanted(function[id].op))
            .filter_map(|&id| Some((id, Location::of(function, id)?)))
    };
    let is_sent = |op| matches!(op, Op::Load(access) if !access.volatile && access.space != crate::Space::Private);
    // The copies that suit a load, and the bytes that they then merge.
    let copies = |(load, at): (Id, Location)| {
        let stride = strides.get(&function[load].args[0])?.unsigned_abs();
        let is_near = |other: &Location| other.base == at.base && other.offset.abs_diff(at.offset) < stride;
        let bytes: u32 = located(is_sent).filter(|(_, other)| is_near(other)).map(|(_, other)| other.bytes).sum();
        let is_crossed = located(Op::has_effect).any(|(_, write)| write.may_share_object(&at) && write.base != at.base);
        if stride == 0 || stride != bytes.into() || is_crossed {
            return None;
        }
        let most = match is_uniform(load) {
            // Where work-items take different numbers of trips, the thread would run both loops for little gain.
            true if !function.terminator_operands(which.header()).iter().all(|&it| is_uniform(it)) => return None,
            true => MERGED_UNIFORM_BYTES,
            false => MERGED_BYTES,
        };
        Some((most / stride).min(COPIES)).filter(|&copies| copies > 1)
    };
    let (merging, most) = located(is_sent).filter_map(copies).fold((0, 1), |(n, most), it| (n + 1, it.max(most)));
    (body.len() <= merging * BODY_FOR_EACH_LOAD).then_some(most)
}
