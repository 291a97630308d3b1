//! Which values are the same in all active work-items of a sub-group.
//!
//! The analysis assumes that a sub-group runs blocks in [`Cfg::order`], and that work-items which have branched ahead
//! wait for the others. A divergent branch is then *open* from its block up to the first block that no edge from in
//! between jumps over. A phi varies if a branch below its block's dominator is still open there. A loop in which a
//! branch stays open to the end is left in different iterations, so its values vary for those who read them after it.

use alloc::vec::Vec;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::cfg::Cfg;
use super::loops::{Loop, LoopId};
use crate::lowered::{Memory, Provided};
use crate::{Axis, Block, Builtin, Function, Id, Op, Space, Terminator};

/// How widely a value is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// In the whole work-group.
    Group,
    /// In the active work-items of each sub-group.
    Subgroup,
    /// Not at all: it may vary.
    None,
}

/// Which values and branches are the same in all active work-items of a sub-group.
#[derive(Clone, Debug, Default)]
pub struct Uniformity {
    sharing: PrimaryMap<Id, Sharing>,
    defs: SecondaryMap<Id, Block>,
    divergent_branches: SecondaryMap<Block, bool>,
    /// For each block, the position of the last divergent branch that is open there.
    last_open: SecondaryMap<Block, Option<u32>>,
    divergent_loops: SecondaryMap<LoopId, bool>,
    /// The [`closing_positions`].
    ends: Vec<usize>,
}

/// A divergent branch, by the positions in [`Cfg::order`] of its block and of the last one at which it is open.
#[derive(Clone, Copy)]
struct OpenBranch {
    start: usize,
    end: usize,
}

/// Takes branches off the top of `open` while they are over.
fn close(open: &mut SmallVec<[OpenBranch; 16]>, is_over: impl Fn(&OpenBranch) -> bool) {
    open.truncate(open.iter().rposition(|branch| !is_over(branch)).map_or(0, |last| last + 1));
}

impl Uniformity {
    /// Analyses a function, whose control flow is `cfg`. If that is irreducible, every phi is taken to vary.
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        Self::for_sharing(function, cfg, Sharing::Subgroup, |_| false)
    }

    /// Analyses a function for a back end. A branch is uniform if its condition is shared as widely as `branches`.
    ///
    /// `is_shared` is asked about each private pointer that is read: whether its object is the same in all work-items.
    pub fn for_sharing(function: &Function, cfg: &Cfg, branches: Sharing, is_shared: impl Fn(Id) -> bool) -> Self {
        let mut this = Self::default();
        this.update(function, cfg, branches, is_shared);
        this
    }

    /// As [`Uniformity::for_sharing`], in the memory of an earlier analysis.
    pub fn update(&mut self, function: &Function, cfg: &Cfg, branches: Sharing, is_shared: impl Fn(Id) -> bool) {
        self.sharing.clear();
        self.sharing.extend(function.insts.values().map(|inst| leaf_sharing(function, inst.op)));
        self.defs.clear();
        self.defs.resize(function.insts.len());
        function.definitions().for_each(|(id, block)| self.defs[id] = block);
        self.divergent_branches.clear();
        self.last_open.clear();
        self.divergent_loops.clear();
        closing_positions(function, cfg, &mut self.ends);
        // The latest is on top.
        let mut open = SmallVec::<[OpenBranch; 16]>::new();
        let mut position = 0;
        'blocks: while let Some(&block) = cfg.order().get(position) {
            close(&mut open, |branch| branch.end < position);
            self.last_open[block] = open.last().map(|branch| branch.start as u32);
            let is_join = cfg.preds(block).len() > 1 && cfg.loop_at(block).is_none();
            let mixes = is_join && open.last().is_some_and(|branch| branch.start >= cfg.position(cfg.idom(block)));
            for &id in function.insts(block) {
                let sharing = match function[id].op {
                    Op::Phi(_) if mixes || !cfg.is_reducible() => Sharing::None,
                    _ => self.derive(function, cfg, id, &is_shared),
                };
                self.sharing[id] = sharing.max(self.sharing[id]);
            }
            if let Terminator::Branch(condition, _) = *function.terminator(block)
                && self.sharing_at(cfg, condition, block) > branches
            {
                self.divergent_branches[block] = true;
                open.push(OpenBranch { start: position, end: self.ends[position] });
            }
            for ending in cfg.loops_around(block).take_while(|around| around.span().end == position + 1) {
                let start = ending.span().start;
                if self.widen_header(function, cfg, ending, &is_shared) {
                    close(&mut open, |branch| branch.start >= start);
                    position = start;
                    continue 'blocks;
                }
                close(&mut open, |branch| branch.end <= position);
                if let Some(&OpenBranch { end, .. }) = open.last().filter(|branch| branch.start >= start) {
                    self.divergent_loops[ending.id] = true;
                    open.push(OpenBranch { start: position, end });
                }
            }
            position += 1;
        }
    }

    /// Takes what comes over a loop's back edges into its phis. Tells whether any changed.
    fn widen_header(&mut self, function: &Function, cfg: &Cfg, of: &Loop, is_shared: &impl Fn(Id) -> bool) -> bool {
        let ways_in = cfg.preds(of.header()).len();
        let mut changed = false;
        for &phi in function.phis(of.header()) {
            // With several entries or back edges, work-items may come by different ones.
            let sharing = if ways_in > 2 { Sharing::None } else { self.derive(function, cfg, phi, is_shared) };
            changed |= sharing > self.sharing[phi];
            self.sharing[phi] = sharing.max(self.sharing[phi]);
        }
        changed
    }

    #[inline(always)]
    fn derive(&self, function: &Function, cfg: &Cfg, id: Id, is_shared: &impl Fn(Id) -> bool) -> Sharing {
        let (inst, block) = (&function[id], self.defs[id]);
        let mut widest = match inst.op {
            Op::Any | Op::All | Op::Ballot | Op::BroadcastFirst | Op::Reduce(_) => return Sharing::Subgroup,
            Op::Shuffle => return self.sharing_at(cfg, inst.args[1], block).max(Sharing::Subgroup),
            Op::Load(access) => match access.space {
                Space::Private if is_shared(inst.args[0]) => Sharing::Subgroup,
                Space::Lowered(Memory::UniformArray(_)) => Sharing::Subgroup,
                Space::Private | Space::Generic => Sharing::None,
                space if space.memory().is_shared() => Sharing::Group,
                _ => Sharing::None,
            },
            Op::Phi(_) | Op::Store(_) | Op::Fence(_) | Op::Barrier(_) => Sharing::Group,
            op if op.is_pure() => Sharing::Group,
            _ => return Sharing::None,
        };
        function.for_each_operand(id, |operand| widest = widest.max(self.sharing_at(cfg, operand, block)));
        widest
    }

    /// Whether all work-items that run `from` run `block` together, or none does. `from` must lie in no loop, and
    /// dominate `block`.
    pub fn stays_together(&self, cfg: &Cfg, from: Block, block: Block) -> bool {
        self.last_open[block].is_none_or(|start| (start as usize) < cfg.position(from))
            && !cfg.loops_around(block).any(|around| self.is_divergent_loop(around))
    }

    #[inline(always)]
    fn sharing_at(&self, cfg: &Cfg, value: Id, reader: Block) -> Sharing {
        match self.sharing[value] {
            sharing if sharing == Sharing::None || !self.outlives_its_loop(cfg, value, reader) => sharing,
            _ => Sharing::None,
        }
    }

    /// The block that defines a value, which this analysis has found on the way. Leaves count as the entry's.
    #[inline]
    pub fn def_block(&self, value: Id) -> Block {
        self.defs[value]
    }

    /// Whether `reader` lies beyond a loop that defines `value` and that work-items leave in different iterations.
    #[inline]
    pub fn outlives_its_loop(&self, cfg: &Cfg, value: Id, reader: Block) -> bool {
        let def_block = self.defs[value];
        def_block != reader
            && !self.divergent_loops.is_empty()
            && cfg
                .loops_around(def_block)
                .take_while(|around| !cfg.is_in(reader, around))
                .any(|left| self.is_divergent_loop(left))
    }

    /// Whether a value is the same in all active work-items of a sub-group, where it is defined.
    #[inline]
    pub fn is_uniform(&self, value: Id) -> bool {
        self.sharing[value] != Sharing::None
    }

    /// Whether a value is the same in all active work-items of a sub-group, when `reader` reads it.
    #[inline]
    pub fn is_uniform_at(&self, cfg: &Cfg, value: Id, reader: Block) -> bool {
        self.sharing_at(cfg, value, reader) != Sharing::None
    }

    /// Whether the work-items that end `block` may go different ways.
    #[inline]
    pub fn is_divergent_branch(&self, block: Block) -> bool {
        self.divergent_branches[block]
    }

    /// Whether work-items may leave a loop in different iterations.
    #[inline]
    pub fn is_divergent_loop(&self, which: &Loop) -> bool {
        self.divergent_loops[which.id]
    }
}

fn leaf_sharing(function: &Function, op: Op) -> Sharing {
    match op {
        Op::Builtin(Builtin::LocalId(axis)) => {
            // Rows of whole sub-groups, at any width, keep Y and Z the same in each.
            let size = function.kernel().filter(|kernel| !kernel.partial_groups).and_then(|kernel| kernel.group_size);
            let whole_rows = axis != Axis::X && size.is_some_and(|size| size[0] % 32 == 0);
            if whole_rows { Sharing::Subgroup } else { Sharing::None }
        }
        Op::Builtin(Builtin::Lane) => Sharing::None,
        Op::Builtin(Builtin::SubgroupId) | Op::Lowered(Provided::FirstLocalId(_)) => Sharing::Subgroup,
        Op::Param(_) if function.kernel.is_none() => Sharing::None,
        _ => Sharing::Group,
    }
}

/// For each position, the first later one that no edge from in between jumps over.
///
/// A return counts as an edge past the end, and a back edge as one to the farthest target of its loop's exits.
fn closing_positions(function: &Function, cfg: &Cfg, ends: &mut Vec<usize>) {
    let count = cfg.order().len();
    let farthest = |&block: &Block| {
        let targets = function.terminator(block).successors().iter().map(|&to| cfg.position(to));
        targets.max().unwrap_or(count)
    };
    ends.clear();
    ends.extend(cfg.order().iter().map(farthest));
    for each in cfg.loops() {
        ends[each.span().end - 1] = ends[each.span()].iter().copied().max().unwrap_or(count);
    }
    for position in (0..count).rev() {
        let (mut next, mut end) = (position + 1, ends[position].max(position + 1));
        while next < end {
            next = ends[next];
            end = end.max(next);
        }
        ends[position] = end;
    }
}
