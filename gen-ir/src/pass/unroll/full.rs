//! Full unrolling, of loops with a constant trip count. This chooses the loops, and the rewriter does the copying.
//!
//! How large a loop may become depends on its [`Motive`], and a
//! [`Budget`] bounds the growth of the whole function. The rewriter meets outer loops first, so a count may also be one
//! that only becomes constant in each copy of an outer loop.

use core::mem;

use super::budget::{Budget, Motive};
use crate::analysis::{Cfg, CountedExit, DefBlocks, Loop, Slice, def_blocks};
use crate::arena::{Arena, ArenaVec, Table};
use crate::pass::lcssa::close_loops;
use crate::pass::tables::FoldTables;
use crate::rewrite::{Rewriter, Rule, Writer};
use crate::{Block, Function, Id, Inst, Module, Op, Space, Type, Unroll};

/// A loop with more exits stays, since each needs a phi for every value that outlives the loop.
const MAX_EXITS: usize = 64;

/// Unrolls the loops that are worth it, in a function as the rewriter leaves it. Tells whether there were any.
pub(crate) fn unroll_fully(
    module: &Module,
    function: &mut Function,
    cfg: &mut Cfg,
    rewriter: &mut Rewriter,
    budget: &mut Budget,
    arena: &Arena,
) -> bool {
    let Some(candidates) = find_candidates(function, cfg, *budget, arena) else { return false };
    let has_side_exits = |which: &Loop| candidates[which.index()].as_ref().is_some_and(|found| found.has_side_exits);
    if cfg.loops().iter().any(has_side_exits) {
        close_loops(function, cfg, arena, has_side_exits);
    }
    let new = rewriter.rewrite(
        function,
        cfg,
        &mut Unroller { function, cfg, candidates, budget, tables: FoldTables(module) },
    );
    rewriter.replace(function, cfg, new);
    true
}

/// A loop that may have a constant trip count.
struct Candidate {
    exit: CountedExit,
    has_side_exits: bool,
    motive: Motive,
    size: Size,
}

/// About how many machine instructions an instruction becomes.
fn weight(inst: &Inst) -> usize {
    match (inst.op, inst.ty) {
        (Op::Phi(_), _) => 0,
        (Op::DivS | Op::DivU | Op::RemS | Op::RemU, Type::I64) => 80,
        (Op::FDiv | Op::Sqrt, Type::F64) => 30,
        _ => 1,
    }
}

/// The size of one iteration.
#[derive(Clone, Copy, Default)]
struct Size {
    /// Its instructions, by their [`weight`].
    insts: usize,
    /// All that the rewriter must copy: instructions, phis and terminators.
    work: usize,
    /// The instructions that unrolling the loops inside it will add.
    inner_growth: usize,
    /// The instructions of the inner loops whose trip counts follow its counter.
    dependent: usize,
}

impl Size {
    /// The instructions in `copies` iterations. A dependent loop is taken to run half as often as this one.
    fn times(self, copies: usize) -> usize {
        let inner = self.inner_growth.saturating_add(self.dependent.saturating_mul(copies / 2));
        self.insts.saturating_add(inner).saturating_mul(copies)
    }
}

impl Candidate {
    /// The loop's trip count, if it is to be unrolled. It pays for the copies from `budget`; the loops inside it must
    /// fit too, but pay for themselves.
    fn plan(
        &self,
        function: &Function,
        cfg: &Cfg,
        which: &Loop,
        budget: &mut Budget,
        known: impl Fn(Id) -> Option<u64>,
    ) -> Option<usize> {
        let (max_trips, max_size) = self.motive.limits();
        let allowed = match function.unroll_hint(which.header()) {
            Some(Unroll::Never) => 1,
            Some(Unroll::By(factor)) => max_trips.min(factor as usize),
            Some(Unroll::Full) | None => max_trips,
        };
        let max_copies = allowed.min(max_size / self.size.times(1).max(1)).max(1);
        let trips = self.exit.trip_count(function, cfg, which, max_copies, known)?;
        let cost = self.size.work.saturating_mul(trips - 1);
        let inner_cost = self.size.times(trips) - self.size.insts * trips;
        let fits =
            self.size.times(trips) <= max_size && cost.saturating_add(inner_cost) <= *budget.account(self.motive);
        (trips == 1 || fits && budget.spend(self.motive, cost)).then_some(trips)
    }
}

/// The candidate for each of [`Cfg::loops`], or `None` if no loop would be unrolled.
fn find_candidates<'a>(
    function: &Function,
    cfg: &Cfg,
    budget: Budget,
    arena: &'a Arena,
) -> Option<ArenaVec<'a, Option<Candidate>>> {
    if cfg.loops().is_empty() {
        return None;
    }
    let defs = def_blocks(function, arena);
    let exits = arena.collect(cfg.loops().iter().map(|each| counted_exit(function, cfg, &defs, each)));
    if exits.iter().all(Option::is_none) {
        return None;
    }
    let indexing = loops_that_index(function, cfg, &defs, &exits, arena);
    let mut sizes = arena.table(cfg.loops().len(), Size::default());
    for &block in cfg.order() {
        if let Some(around) = cfg.loop_of(block) {
            sizes[around.id].insts += function.insts(block).iter().map(|&id| weight(&function[id])).sum::<usize>();
            sizes[around.id].work += function.insts(block).len() + 1;
        }
    }
    let (mut candidates, mut is_any_unrolled) = (arena.vec(exits.len()), false);
    let mut holds_indexing = arena.block_table(function, false);
    // Inner loops come first, and add their sizes to their parents'.
    for (each, exit) in cfg.loops().iter().zip(exits) {
        let size = sizes[each.id];
        let motive = match function.unroll_hint(each.header()) {
            Some(_) => Motive::Hint,
            None if indexing[each.header()] => Motive::PrivateIndex,
            None if size.dependent > 0 || holds_indexing[each.header()] => Motive::Nest,
            None => Motive::Overhead,
        };
        let candidate = exit.map(|(exit, has_side_exits)| Candidate { exit, has_side_exits, motive, size });
        let plan = candidate.as_ref().and_then(|it| it.plan(function, cfg, each, &mut { budget }, |_| None));
        is_any_unrolled |= plan.is_some();
        if let Some(parent) = cfg.loops_around(each.header()).nth(1) {
            if indexing[each.header()] {
                holds_indexing[parent.header()] = true;
            }
            let follows_parent = |&input: &Id| Slice::new(function, cfg, &defs, parent, input).is_some();
            let inputs = candidate.as_ref().map_or(&[][..], |it| &it.exit.slice.inputs);
            let outer = &mut sizes[parent.id];
            outer.insts += size.insts;
            outer.work += size.work;
            let growth = plan.map_or(size.inner_growth, |trips| size.times(trips) - size.insts);
            outer.inner_growth = outer.inner_growth.saturating_add(growth);
            if inputs.iter().any(|&input| cfg.is_in(defs[input], parent)) && inputs.iter().all(follows_parent) {
                outer.dependent = outer.dependent.saturating_add(size.times(1));
            }
        }
        candidates.push(candidate);
    }
    is_any_unrolled.then_some(candidates)
}

/// The last counted exit of a loop, and whether it has other exits.
fn counted_exit(function: &Function, cfg: &Cfg, defs: &DefBlocks, of: &Loop) -> Option<(CountedExit, bool)> {
    let count = cfg.exiting_blocks(function, of).count();
    if count > MAX_EXITS {
        return None;
    }
    let exit =
        cfg.exiting_blocks(function, of).rev().find_map(|block| CountedExit::new(function, cfg, defs, of, block))?;
    Some((exit, count > 1))
}

/// The headers of the loops that must be unrolled for the addresses of private memory to become constants: those whose
/// phis such an address depends on, or the trip count of another such loop.
fn loops_that_index<'a>(
    function: &Function,
    cfg: &Cfg,
    defs: &DefBlocks,
    exits: &[Option<(CountedExit, bool)>],
    arena: &'a Arena,
) -> Table<'a, Block, bool> {
    let mut work = indexed_pointers(function, cfg, arena);
    let (mut seen, mut headers) = (arena.table(0, false), arena.table(0, false));
    while let Some(id) = work.pop() {
        let def_block = defs[id];
        let Some(around) = cfg.loop_of(def_block).filter(|_| !mem::replace(&mut seen[id], true)) else { continue };
        match function[id].op {
            Op::Phi(_) if def_block == around.header() => {
                headers[def_block] = true;
                work.extend(exits[around.index()].as_ref().map(|(exit, _)| exit.condition));
            }
            // What other memory holds is not known, wherever it is read.
            Op::Load(access) if !matches!(access.space, Space::Private | Space::Constant) => continue,
            _ => {}
        }
        function.for_each_operand(id, |operand| work.push(operand));
    }
    headers
}

/// The pointers into private memory whose offsets are not constant.
fn indexed_pointers<'a>(function: &Function, cfg: &Cfg, arena: &'a Arena) -> ArenaVec<'a, Id> {
    let mut is_derived = arena.table(0, false);
    let mut indexed = arena.vec(0);
    for &id in cfg.order().iter().flat_map(|&block| function.insts(block)) {
        let inst = &function[id];
        if inst.ty != Type::Ptr || matches!(inst.op, Op::Load(_)) {
            continue;
        }
        let mut is_private = false;
        function.for_each_operand(id, |from| {
            is_private |= is_derived[from] || matches!(function[from].op, Op::SlotAddr(_))
        });
        if is_private {
            is_derived[id] = true;
            indexed.extend(inst.args().get(1).is_none_or(|&by| function.constant(by).is_none()).then_some(id));
        }
    }
    indexed
}

struct Unroller<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    candidates: ArenaVec<'a, Option<Candidate>>,
    budget: &'a mut Budget,
    tables: FoldTables<'a>,
}

impl Rule for Unroller<'_> {
    #[inline]
    fn inst(&mut self, out: &mut Writer, old: Id, inst: &Inst, args: &[Id]) -> Id {
        self.tables.inst(out, old, inst, args)
    }

    fn unroll(&mut self, old: &Loop, known: impl Fn(Id) -> Option<u64>) -> bool {
        let candidate = self.candidates[old.index()].as_ref();
        candidate.and_then(|candidate| candidate.plan(self.function, self.cfg, old, self.budget, known)).is_some()
    }
}
